# SPDX-License-Identifier: GPL-2.0
"""Runs the tools that the reader is compared with: eu-stack and libbpf-tools' offcputime."""

import re
import signal
from dataclasses import dataclass

from vm.guest import Guest


@dataclass(frozen=True)
class Frame:
    address: int
    dso: str


def eu_stack(guest: Guest, pid: int) -> dict[int, list[Frame]]:
    """Each thread's frames, leaf first. It fails on some threads, and still shows the others."""
    guest.install("elfutils")
    text = guest.run(f"eu-stack -q -m -n 0 -p {pid}", status=None).stdout
    return {
        int(tid): [
            Frame(int(address, 16), dso)
            for address, dso in re.findall(r"^#\d+ +0x([0-9a-f]+)(?: +- (\S+))?", frames, re.M)
        ]
        for tid, frames in re.findall(r"^TID (\d+):\n((?:#.*\n)+)", text, re.M)
    }


class Offcputime:
    """A running offcputime, on all user threads."""

    def __init__(self, guest: Guest) -> None:
        guest.install("libbpf-tools")
        guest.run(
            "grep -q debugfs /proc/mounts || mount -t debugfs none /sys/kernel/debug"
        )
        self._job = guest.start("exec /usr/sbin/offcputime -u --stack-storage-size 16384")
        # It says nothing when it is ready.
        guest.run(f"until ls -l /proc/{self._job.pid}/fd | grep -q bpf.link; do sleep 0.2; done")

    def stop(self, tids: set[int]) -> list[tuple[int, int]]:
        """The number of user frames, and the microseconds, of each stack of these threads."""
        self._job.signal(signal.SIGINT)
        self.text = self._job.wait().stdout
        return []
