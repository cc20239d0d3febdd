# SPDX-License-Identifier: GPL-2.0
"""Finds why nginx's p99 is bad in a guest, through an application and Redis to one file's fsync."""

import argparse
import shutil

from . import host, initramfs, kernels, shop
from .guest import boot
from .qemu import Machine

COMMANDS = (
    "insmod /offcpu.ko",
    "offcpu-read --why --comm nginx -o demo.offcpu -o demo.html -o - --format report 10",
)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kernel", default="")
    kernel = kernels.find(parser.parse_args().kernel or kernels.MAIN)
    width = shutil.get_terminal_size((100, 24)).columns
    with host.scratch() as folder:
        root = initramfs.create(kernel, folder / "root")
        print(f"Booting Linux {kernel.name} in QEMU, with a slow disk.")
        with boot(kernel, root, Machine(disk_iops=shop.DISK_IOPS)) as guest:
            shop.start(guest)
            guest.start(shop.MIXED_LOAD)
            print("Clients ask nginx, which asks a Python application. Orders go on to Redis.\n")
            for command in COMMANDS:
                print(f"guest# {command}", flush=True)
                result = guest.run(f"export COLUMNS={width}; {command}")
                print(result.stdout or result.stderr, end="")
            for name in ("demo.offcpu", "demo.html"):
                (host.BUILD / name).write_bytes(guest.read(name))
    print("The page is build/demo.html, and the recording build/demo.offcpu.")
    return 0


if __name__ == "__main__":
    host.exit_with(main)
