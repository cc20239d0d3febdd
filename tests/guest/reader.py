# SPDX-License-Identifier: GPL-2.0
"""Runs offcpu-read in a guest."""

import itertools
import shlex
import signal

from vm.guest import Guest, Job

from .outputs import Profile

_serial = itertools.count()


def as_user(user: str, command: str) -> str:
    """A simple command that keeps its PID."""
    return command if user == "root" else f"su {user} -c {shlex.quote(f'exec {command}')}"


def start(guest: Guest, arguments: str, user: str = "root") -> Job:
    """Starts the reader, and returns once its probes are live."""
    job = guest.start("exec " + as_user(user, f"offcpu-read {arguments}"))
    job.wait_for("Tracing")
    return job


class Trace:
    """A running json trace. COMMAND's standard output is its job's."""

    def __init__(self, guest: Guest, arguments: str = "", user: str = "root") -> None:
        self._guest = guest
        self._file = f"trace{next(_serial)}.jsonl"
        self.job = start(guest, f"-o {self._file} {arguments}", user)

    def finish(self, status: int = 0) -> Profile:
        """Waits for the trace to end by itself."""
        stderr = self.job.wait(status).stderr
        profile = Profile(self._guest.read(self._file).decode(), stderr)
        # A record can come late only if the reader runs while another CPU is still writing it.
        assert self._guest.machine.cpus > 1 or "reordered" not in profile.summary
        profile.check_order()
        return profile

    def stop(self, number: int = signal.SIGINT) -> Profile:
        self.job.signal(number)
        return self.finish()


def refusal(guest: Guest, arguments: str, status: int, user: str = "root") -> str:
    """The message of a reader that must end with this status and no profile."""
    result = guest.run(as_user(user, f"offcpu-read {arguments}"), status)
    assert result.stdout == ""
    assert result.stderr.startswith("offcpu-read: ")
    return result.stderr
