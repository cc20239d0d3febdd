# SPDX-License-Identifier: GPL-2.0
"""Runs the tools that the reader is compared with: eu-stack and libbpf-tools' offcputime."""

import re
import signal

from vm.guest import Guest

KERNEL_START = 1 << 63


def _addresses(frames: str) -> list[int]:
    return [int(address, 16) for address in re.findall(r"^ *#\d+ +0x([0-9a-f]+)", frames, re.M)]


def eu_stack(guest: Guest, pid: int) -> dict[int, list[int]]:
    """Each thread's frames, leaf first. It fails on some threads, and still shows the others."""
    result = guest.run(f"eu-stack -q -n 0 -p {pid}", status=None)
    threads = re.findall(r"^TID (\d+):\n((?:#.*\n)+)", result.stdout, re.M)
    assert threads, result
    return {int(tid): _addresses(frames) for tid, frames in threads}


class Offcputime:
    """A running offcputime, on all user threads."""

    def __init__(self, guest: Guest) -> None:
        guest.run("grep -q debugfs /proc/mounts || mount -t debugfs none /sys/kernel/debug")
        self._job = guest.start("exec /usr/sbin/offcputime -v -u --stack-storage-size 16384")
        # It says nothing when it is ready.
        guest.run(f"until ls -l /proc/{self._job.pid}/fd | grep -q bpf.link; do sleep 0.2; done")

    def stop(self) -> list[tuple[int, list[int], int]]:
        """The thread, the user frames and the microseconds of each stack."""
        self._job.signal(signal.SIGINT)
        text = self._job.wait(timeout=600).stdout
        return [
            (int(tid), [at for at in _addresses(frames) if at < KERNEL_START], int(us))
            for frames, tid, us in re.findall(r"((?: +#.*\n)+) +- .*\((\d+)\)\n +(\d+)\n", text)
        ]
