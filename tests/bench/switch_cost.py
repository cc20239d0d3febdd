# SPDX-License-Identifier: GPL-2.0
"""Counts the instructions that offcpu adds to each context switch of a pipe ping-pong.

Under QEMU's -icount a nanosecond of CPU time is one instruction. Each case runs twice, short and
long, and the difference leaves out what starting and ending cost.
"""

import argparse
import re

from vm import host, initramfs, kernels
from vm.guest import Guest, boot
from vm.qemu import Machine

ROUNDS = (10_000, 60_000)
SETTLE_S = 8
TIMEOUT_S = 900

# A case's name, and the reader's options if there is a trace.
LOADED_CASES = (
    ("loaded, no trace", None),
    ("traced, outside the filter", "-p $idle"),
    ("the defaults", ""),
    ("--threshold 0 -f", "--threshold 0 -f"),
)

# One script, because an idle guest's time races ahead, and the reader's timers with it.
TRACED = """
set -e
sleep 1000000 & idle=$!
rm -f said; mkfifo said
cputime offcpu-read {options} >/dev/null 2>said & reader=$!
exec 3<said
while read -r line <&3 && [ "${{line#Tracing}}" = "$line" ]; do :; done
cputime pingpong {rounds}
kill -TERM $(pidof offcpu-read) $idle
cat <&3 >&2
wait $reader
"""


def run_once(guest: Guest, options: str | None, rounds: int) -> tuple[int, int]:
    """The instructions of the workload and the reader, and the workload's switches."""
    script = f"cputime pingpong {rounds}"
    if options is not None:
        script = TRACED.format(options=options, rounds=rounds)
    said = guest.run(script, timeout=TIMEOUT_S).stderr
    if "--buffer-size" in said:
        raise host.HarnessError(f"a run that lost records does not count:\n{said}")
    used = re.findall(r"^cputime (\S+) (\d+) (\d+)$", said, re.MULTILINE)
    [switches] = [int(count) for name, _, count in used if name == "pingpong"]
    return sum(int(ns) for _, ns, _ in used), switches


def per_switch(guest: Guest, options: str | None) -> float:
    short, long = (run_once(guest, options, rounds) for rounds in ROUNDS)
    return (long[0] - short[0]) / (long[1] - short[1])


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kernel", default="")
    kernel = kernels.find(parser.parse_args().kernel or "6.12")
    with host.scratch() as folder:
        root = initramfs.create(kernel, folder / "root")
        with boot(kernel, root, Machine(cpus=1, count_instructions=True)) as guest:
            release = guest.run(f"sleep {SETTLE_S}; uname -r").stdout.strip()
            print(f"Instructions for each switch of a ping-pong 16 frames deep, on {release}\n")
            print(f"{'case':28}{'total':>8}{'added':>8}")
            base = per_switch(guest, None)
            print(f"{'no module':28}{base:8.0f}", flush=True)
            guest.run("insmod /offcpu.ko")
            for name, options in LOADED_CASES:
                cost = per_switch(guest, options)
                print(f"{name:28}{cost:8.0f}{round(cost - base):8}", flush=True)
    return 0


if __name__ == "__main__":
    host.exit_with(main)
