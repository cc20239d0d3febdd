# SPDX-License-Identifier: GPL-2.0
"""What each profiler adds to a context switch.

All the time in which the guest's one CPU is not idle counts, whoever uses it. A workload has a
short run and a long one, and their difference leaves out what starting and ending cost.
"""

import itertools
import re
from dataclasses import dataclass

from guest.programs import put
from guest.workloads import measurements
from vm.guest import Guest

from . import cases
from .cases import Profiler, Work

TIMEOUT_S = 1800

# One script, because an idle guest's time races ahead, and the profiler's timers with it.
SCRIPT = """set -e
mark() {{
    sleep 1
    toggle_counts
    echo mark $(awk '/^now at|_sleeptime/ {{ print $(NF - 1) }}' /proc/timer_list) \\
        $(awk '/^ctxt/ {{ print $2 }}' /proc/stat) $(stat -c %s out) \\
        $(cat /proc/${{profiler:-1}}/task/*/schedstat | awk '{{ ns += $1 }} END {{ print ns }}')
}}
: >said; : >out
{work.before}
{profiler.start}
mark
for amount in {amounts}; do
    {command} >>measured
    mark
done
cat /proc/${{profiler:-1}}/maps >maps
{profiler.stop}
{work.after}
"""


@dataclass(frozen=True)
class Cost:
    """Of one unit of work."""

    busy_ns: float
    elapsed_ns: float
    switches: float
    written: float
    reader_ns: float  # of busy_ns


def provide(guest: Guest, work: Work) -> None:
    guest.install(*work.packages)
    for name in work.programs:
        put(guest, name, f"/opt/{name}")


def runs(guest: Guest, work: Work, profiler: Profiler, *amounts: int) -> list[list[int]]:
    """The fields of Cost for each run, all under one start of the profiler."""
    guest.reset()
    said = guest.run(SCRIPT.format(
        work=work, profiler=profiler, amounts=" ".join(map(str, amounts)),
        command=work.command.format("$amount"),
    ), timeout=TIMEOUT_S).stdout
    marks = []
    for line in re.findall(r"(?m)^mark (.*)$", said):
        now, idle, iowait, switches, size, reader = map(int, line.split())
        marks.append((now - idle - iowait, now, switches, size, reader))
    reports = guest.read("measured").decode()
    profiler.check(
        guest.read("said").decode(), guest.read("out"),
        measurements(reports) if "measured" in reports else [], marks[-1][2] - marks[0][2],
    )
    return [[b - a for a, b in zip(*pair)] for pair in itertools.pairwise(marks)]


def measure(guest: Guest, work: Work, profiler: Profiler, repeats: int = 1) -> Cost:
    """Periodic work, the kernel's or the profiler's, only adds. So the cheapest repeat counts."""
    short, long = work.amounts(profiler)
    if work.is_idle:
        costs = runs(guest, work, profiler, short) + runs(guest, work, profiler, long)
    else:
        costs = runs(guest, work, profiler, short, *[short, long] * repeats)
        costs = [min(costs[1::2]), min(costs[2::2])]
    return Cost(*((b - a) / (long - short) for a, b in zip(*costs)))


def compare(guest: Guest, work: Work, profilers: list[Profiler]) -> None:
    base = measure(guest, work, cases.NONE)
    print(
        f"{work.name}: a switch takes {base.busy_ns / base.switches:,.0f}, and the CPU is"
        f" {base.busy_ns / base.elapsed_ns:.0%} busy", flush=True,
    )
    for profiler in profilers:
        try:
            cost = measure(guest, work, profiler)
        except cases.DoesNotCount as error:
            if profiler not in cases.PEERS:
                raise
            print(f"  {profiler.name:45}{' '.join(str(error).split())}", flush=True)
            continue
        line = f"  {profiler.name:45}{round((cost.busy_ns - base.busy_ns) / base.switches):+10,}"
        line += f"{cost.busy_ns / base.busy_ns - 1:+9.1%}"
        if isinstance(profiler, cases.Offcpu):
            line += f"{cost.reader_ns / base.switches:8,.0f} in the reader"
        if work.is_idle and cost.written and profiler not in cases.PEERS:
            line += f"{cost.written / cost.elapsed_ns * 3.6e6:12,.0f} MB an hour"
        if work.shows_throughput:
            line += f"{1 - base.elapsed_ns / cost.elapsed_ns:12.2%} of the throughput is lost"
        print(line, flush=True)
