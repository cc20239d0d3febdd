# SPDX-License-Identifier: GPL-2.0
"""Runs the programs of tests/workloads, and compares profiles with what they measured."""

import itertools
import re
from dataclasses import dataclass

import pytest

from vm.guest import Guest

from .outputs import MS, Profile, Wait, weight
from .reader import Trace

_serial = itertools.count()


@dataclass(frozen=True)
class Measured:
    """A `struct watch` of workload.h."""

    name: str
    pid: int
    tid: int
    first: int
    last: int
    ns: int
    cpu_ns: int
    sleeps: int

    @property
    def least_ns(self) -> int:
        """A lower bound of the thread's time off its CPU.

        Time that a busy host takes from a running thread is in its CPU time. The margin is for
        what the host takes between the scheduler's reading of the clock and the module's.
        """
        return (self.ns - self.cpu_ns) * 95 // 100 - 10 * MS

    def allows(self, waited_ns: int) -> bool:
        return self.least_ns <= waited_ns <= self.ns

    def covers(self, wait: Wait) -> bool:
        """Whether it is this thread's, between its first and last reading of the clock."""
        return wait.tid == self.tid and self.first <= wait.time_ns <= self.last

    def waits(self, profile: Profile) -> list[Wait]:
        return [wait for wait in profile.waits if self.covers(wait)]

    def the_sleep(self, profile: Profile) -> Wait:
        """The one sleep in this section, which must be there with its true length."""
        waits = [wait for wait in self.waits(profile) if not wait.sampled]
        [sleep] = [wait for wait in waits if wait.state == "S"]
        assert weight(waits) <= self.ns, (self, waits)
        # Short preemptions show only as samples, which can lack up to a threshold at each end.
        unseen_ns = 2 * profile.summary["max_threshold_ns"]
        assert self.least_ns <= weight(self.waits(profile)) + unseen_ns, (self, waits)
        assert (sleep.pid, sleep.open) == (self.pid, False)
        return sleep


def measurements(output: str) -> list[Measured]:
    lines = re.findall(r"^measured (\S+) (.*)$", output, re.MULTILINE)
    assert lines, f"the workload measured nothing: {output}"
    return [Measured(name, *map(int, numbers.split())) for name, numbers in lines]


def run(guest: Guest, command: str) -> list[Measured]:
    return measurements(guest.run(command).stdout)


def await_rest(guest: Guest, pid: int) -> None:
    """Returns once none of a process's threads has run between two checks."""
    guest.run(
        f"look() {{ grep -E '^State|ctxt_switches' /proc/{pid}/task/*/status; }};"
        " until look >before && ! grep -q running before && look | cmp -s - before; do :; done"
    )


def profile_of(guest: Guest, command: str, options: str = "") -> tuple[Profile, list[Measured]]:
    """Runs a workload as the reader's COMMAND."""
    trace = Trace(guest, f"{options} -- {command}")
    return trace.finish(), measurements(trace.job.stdout())


class Gated:
    """A workload that has started, and does its work only when it is released."""

    def __init__(self, guest: Guest, command: str) -> None:
        self._guest = guest
        # Relative, so that a workload still finds it after chroot().
        self._gate = f"gate{next(_serial)}"
        self.job = guest.start(f"mkfifo -m 666 {self._gate} && GATE={self._gate} exec {command}")
        self.pid = self.job.pid
        self.job.wait_for("ready")

    def release(self) -> None:
        self._guest.run(f": >{self._gate}")

    def run(self) -> list[Measured]:
        self.release()
        return measurements(self.job.wait().stdout)


def skip_rest_if_slow(guest: Guest) -> None:
    """The sanitizers have seen the workload by now, but their own time is in all its figures."""
    if guest.kernel.checks_itself:
        pytest.skip("this kernel is too slow for the times that the scenario expects")
