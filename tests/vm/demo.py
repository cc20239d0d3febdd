# SPDX-License-Identifier: GPL-2.0
"""Profiles sqlite3 committing to a slow disk in a guest, and shows where it waited."""

import argparse
import textwrap
from collections import Counter

from . import host, initramfs, kernels
from .guest import boot
from .qemu import Machine

IOPS = 200
COMMITS = 60
COMMAND = "offcpu-read -f -d -- sqlite3 /mnt/shop.db <orders.sql"
SHOWN = 4


def show(folded: str) -> None:
    stacks: Counter[str] = Counter()
    for line in folded.splitlines():
        stack, _, microseconds = line.rpartition(" ")
        stacks[stack] += int(microseconds)
    total = stacks.total()
    print(f"sqlite3 waited {total / 1e6:.2f} s in {len(stacks)} places. The longest:")
    for stack, weight in stacks.most_common(SHOWN):
        print(f"\n{weight / total:6.1%}  {weight / 1000:.0f} ms")
        user, _, kernel = stack.partition(";")[2].rpartition(";-;")
        for side, frames in (("user", user), ("kernel", kernel)):
            print(textwrap.fill(
                frames.replace(";", " > "), width=100,
                initial_indent=f"  {side:8}", subsequent_indent=" " * 10,
            ))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kernel", default="")
    kernel = kernels.find(parser.parse_args().kernel or "6.1")
    orders = "CREATE TABLE orders (item);\n" + "INSERT INTO orders VALUES ('tea');\n" * COMMITS
    with host.scratch() as folder:
        root = initramfs.create(kernel, folder / "root")
        print(f"Booting Linux {kernel.name} in QEMU, with a disk of {IOPS} requests a second.")
        with boot(kernel, root, Machine(disk_iops=IOPS)) as guest:
            guest.install("sqlite3")
            guest.write("orders.sql", orders.encode())
            print(f"sqlite3 commits {COMMITS} rows there, one at a time.\n")
            for command in ("insmod /offcpu.ko", COMMAND):
                print(f"guest# {command}", flush=True)
                result = guest.run(command)
    print(result.stderr)
    show(result.stdout)
    saved = host.BUILD / "demo.folded"
    saved.write_text(result.stdout)
    print(f"\nThe whole profile is in {saved.relative_to(host.TOP)}, for flamegraph.pl.")
    return 0


if __name__ == "__main__":
    host.exit_with(main)
