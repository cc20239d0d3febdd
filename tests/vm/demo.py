# SPDX-License-Identifier: GPL-2.0
"""Profiles sqlite3 committing to a slow disk in a guest, and shows where it waited."""

import argparse
import shutil

from . import host, initramfs, kernels
from .guest import boot
from .qemu import Machine

IOPS = 50
COMMITS = 30
COMMAND = "offcpu-read -o demo.offcpu -o demo.html -- sqlite3 /mnt/shop.db <orders.sql"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kernel", default="")
    kernel = kernels.find(parser.parse_args().kernel or "6.1")
    orders = "CREATE TABLE orders (item);\n" + "INSERT INTO orders VALUES ('tea');\n" * COMMITS
    width = shutil.get_terminal_size((100, 24)).columns
    with host.scratch() as folder:
        root = initramfs.create(kernel, folder / "root")
        print(f"Booting Linux {kernel.name} in QEMU, with a disk of {IOPS} requests a second.")
        with boot(kernel, root, Machine(disk_iops=IOPS)) as guest:
            guest.install("sqlite3")
            guest.write("orders.sql", orders.encode())
            print(f"sqlite3 commits {COMMITS} rows there, one at a time.\n")
            for command in (
                "insmod /offcpu.ko",
                COMMAND,
                "offcpu-read -i demo.offcpu --format report",
            ):
                print(f"guest# {command}", flush=True)
                result = guest.run(f"export COLUMNS={width}; {command}")
                print(result.stdout or result.stderr, end="")
            for name in ("demo.offcpu", "demo.html"):
                (host.BUILD / name).write_bytes(guest.read(name))
    print("The flame graph is build/demo.html, and the recording build/demo.offcpu.")
    return 0


if __name__ == "__main__":
    host.exit_with(main)
