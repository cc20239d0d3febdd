# SPDX-License-Identifier: GPL-2.0
"""A disk that takes 20 ms by the guest's own clock, for a guest that counts instructions."""

import contextlib

import pytest

CONFIGFS = "/sys/kernel/config"
DEVICE = f"{CONFIGFS}/nullb/nullb0"


@contextlib.contextmanager
def timed_disk(guest, folder):
    if guest.kernel.drivers is None:
        pytest.skip("this kernel has no null_blk to load")
    guest.load_drivers("configfs", "ext4", "crc32c_generic")
    *_, driver = guest.kernel.driver_files("null_blk").values()
    guest.write("null_blk.ko", driver)
    # Before Linux 6.0, only configfs can give it memory.
    guest.run("insmod null_blk.ko nr_devices=0 gb=1 irqmode=2 completion_nsec=20000000"
              f" && mount -t configfs none {CONFIGFS} && mkdir {DEVICE}"
              f" && echo 1 >{DEVICE}/memory_backed && echo 1 >{DEVICE}/power"
              f" && mke2fs -b 4096 /dev/nullb0 2048 && mkdir -p {folder}"
              f" && mount -t ext4 /dev/nullb0 {folder}")
    yield
    guest.run(f"umount -l {folder}")
    guest.reset()
    guest.run(f"rmdir {DEVICE} && umount {CONFIGFS} && rmmod null_blk")
