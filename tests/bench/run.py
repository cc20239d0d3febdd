# SPDX-License-Identifier: GPL-2.0
"""Runs the benchmark, or the parts of it whose names match a pattern."""

import argparse
import contextlib
import re
from collections.abc import Iterator
from dataclasses import replace

from vm import host, initramfs, kernels
from vm.guest import Guest, boot
from vm.kernels import Kernel
from vm.qemu import Machine, kvm_works

from . import cases, hot_path, month, page, perf, profile, reader, start, switches, week

COUNTING = Machine(cpus=1, memory_mb=3072, count_instructions=True)
SETTLE_S = 8
PACKAGES = {
    "sbin/offcputime ": "libbpf-tools", "offcputime-bpfcc": "bpfcc-tools",
    "perf record": "linux-perf",
}

Plan = dict[cases.Work, list[cases.Profiler]]


@contextlib.contextmanager
def settled(kernel: Kernel, machine: Machine, *packages: str) -> Iterator[Guest]:
    with host.scratch() as folder:
        with boot(kernel, initramfs.create(kernel, folder / "root"), machine) as guest:
            guest.install(*packages)
            # What a fork costs depends on how many page tables its parent happens to have.
            guest.run("echo 0 >/proc/sys/kernel/randomize_va_space")
            guest.run(
                "mount -t debugfs none /sys/kernel/debug && mount -t tracefs none"
                f" /sys/kernel/tracing && sleep {SETTLE_S}"
            )
            yield guest


@contextlib.contextmanager
def with_peers(kernel: Kernel, machine: Machine, plan: Plan) -> Iterator[Guest]:
    """A guest with the programs that these cases need."""
    scripts = "".join(profiler.start for profilers in plan.values() for profiler in profilers)
    packages = [package for program, package in PACKAGES.items() if program in scripts]
    with settled(kernel, machine, *packages) as guest:
        for work in plan:
            switches.provide(guest, work)
        if "bpfcc" in scripts:
            start.give_headers(guest)
        if "perf-off-cpu" in scripts:
            guest.write("/usr/bin/perf-off-cpu", perf.program().read_bytes())
        yield guest


def compare(kernel: Kernel, plan: Plan) -> None:
    machines = {"Instructions": COUNTING}
    if kvm_works(kernel.image):
        machines["Nanoseconds under KVM"] = replace(COUNTING, count_instructions=False)
    for unit, machine in machines.items():
        print(f"\n{unit}, added to each switch, on {kernel.release}", flush=True)
        with with_peers(kernel, machine, plan) as guest:
            for work, profilers in plan.items():
                switches.compare(guest, work, profilers)


def show_profiles(kernel: Kernel, plan: Plan) -> None:
    with host.scratch() as folder:
        counts = profile.Counts(folder, with_lines=False)
        with with_peers(kernel, replace(COUNTING, plugin=counts.plugin), plan) as guest:
            for work, profilers in plan.items():
                profile.show(guest, counts, work, profilers)


def show_lines(kernel: Kernel) -> None:
    profilers = [cases.DEFAULTS, cases.WHY, cases.PERF_OFF_CPU]
    with host.scratch() as folder:
        counts = profile.Counts(folder, with_lines=True)
        machine = replace(COUNTING, plugin=counts.plugin)
        with with_peers(kernel, machine, {cases.PING_PONG: profilers}) as guest:
            profile.show_lines(guest, counts, profilers)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kernel", default="")
    parser.add_argument("--pattern", default="")
    parser.add_argument("--profile", action="store_true")
    args = parser.parse_args()
    kernel, wanted = kernels.find(args.kernel or "6.12"), re.compile(args.pattern).search
    plan = {
        work: profilers for work in cases.WORKS
        if (profilers := [p for p in cases.profilers(work) if wanted(f"{work.name}: {p.name}")])
    }
    if args.profile:
        show_profiles(kernel, plan)
        return 0
    if plan:
        compare(kernel, plan)
    if wanted("lines"):
        show_lines(kernel)
    if wanted("start"):
        with settled(kernel, COUNTING, "bpfcc-tools") as guest:
            start.compare(guest)
    if wanted("sections"):
        with settled(kernel, COUNTING) as guest:
            hot_path.longest_sections(guest)
    if wanted("interrupts"):
        with settled(kernel, replace(COUNTING, cpus=2)) as guest:
            hot_path.count_interrupts(guest)
    if wanted("week"):
        with settled(kernel, COUNTING) as guest:
            week.measure(guest)
    if wanted("month"):
        with settled(kernel, COUNTING) as guest:
            month.measure(guest)
    if wanted("reader"):
        reader.scale_up()
    if wanted("page"):
        page.measure()
    return 0


if __name__ == "__main__":
    host.exit_with(main)
