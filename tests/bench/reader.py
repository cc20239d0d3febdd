# SPDX-License-Identifier: GPL-2.0
"""The reader alone, on this machine: its speed and memory, and how they grow."""

from vm import build, host

PROGRAM = "build/bench/replay_rings"
# Records, threads and stacks.
BASE = (1_000_000, 100, 100)
RUNS = 3


def _show(what: str, sizes: tuple[int, ...], *options: str) -> None:
    command = (str(host.TOP / PROGRAM), *map(str, sizes), *options, "-o", "/dev/null")
    seconds, kilobytes = min(
        tuple(map(float, host.run(*command).split())) for _ in range(RUNS)
    )
    print(
        f"  {what:30}{seconds:7.2f} s{sizes[0] / seconds:12,.0f} records a second"
        f"{kilobytes / 1024:6.0f} MB", flush=True,
    )


def scale_up() -> None:
    build.make(PROGRAM)
    print("\nThe reader alone, on {:,} records of {} threads with {} stacks".format(*BASE))
    for name in ("script", "json", "raw", "folded", "report", "flame", "pprof"):
        _show(name, BASE, "--format", name)
    for index, name in enumerate(("records", "threads", "stacks")):
        sizes = tuple(size * 10 if i == index else size for i, size in enumerate(BASE))
        _show(f"folded, ten times the {name}", sizes, "-f")
