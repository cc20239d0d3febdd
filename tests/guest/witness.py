# SPDX-License-Identifier: GPL-2.0
"""The kernel's own record of each switch, from ftrace, to hold a profile against."""

import re
from collections import defaultdict
from dataclasses import dataclass

import pytest

from vm.guest import Guest

TRACEFS = "/sys/kernel/tracing"
INSTANCE = f"{TRACEFS}/instances/witness"
EVENT = re.compile(r"-(\d+) +\[(\d+)\].* (\d+)\.(\d{6}): (\w+): (.*)")
# ftrace prints microseconds.
ROUNDING_NS = 1000


@dataclass
class Absence:
    """A thread's time from a switch-out, or its birth, to its next switch-in."""

    out_ns: int
    state: str
    successor: int | None  # None at birth
    in_ns: int | None = None
    cpu: int | None = None


class Witness:
    """Start it before the module's probes: it then sees each switch just before they do."""

    def __init__(self, guest: Guest) -> None:
        self._guest = guest
        self.absences: dict[int, list[Absence]] = defaultdict(list)
        self.creators: dict[int, int] = {}
        guest.run(
            f"mount -t tracefs none {TRACEFS} && mkdir {INSTANCE} && cd {INSTANCE}"
            " && echo mono >trace_clock && echo 4096 >buffer_size_kb"
            " && echo sched_switch task_newtask >set_event"
        )

    def stop(self) -> None:
        self._guest.run(
            f"echo 0 >{INSTANCE}/tracing_on && cat {INSTANCE}/trace >witness.txt"
            f" && cat {INSTANCE}/per_cpu/*/stats >witness.stats"
            f" && rmdir {INSTANCE} && umount {TRACEFS}"
        )

    def read(self) -> None:
        text = self._guest.read("witness.txt").decode()
        events = EVENT.findall(text)
        stats = self._guest.read("witness.stats").decode()
        written = re.findall(r"(?m)^(?:entries|overrun): (\d+)$", stats)
        assert sum(map(int, written)) == len(events), "ftrace lost events"
        if re.search(r" prev_pid=0 prev_prio=\d+ prev_state=[^R]", text):
            pytest.skip("this kernel's ftrace prints wrong states: its idle task sleeps")
        for current, cpu, seconds, microseconds, name, rest in events:
            ns = int(seconds + microseconds) * 1000
            fields = dict(re.findall(r"(\w+)=(\S+)", rest))
            if name == "task_newtask":
                self.creators[int(fields["pid"])] = int(current)
                self.absences[int(fields["pid"])].append(Absence(ns, "R", None))
                continue
            leaving, coming = int(fields["prev_pid"]), int(fields["next_pid"])
            self.absences[leaving].append(Absence(ns, fields["prev_state"][0], coming))
            if coming and self.absences[coming]:
                absence = self.absences[coming][-1]
                absence.in_ns, absence.cpu = ns, int(cpu)

    def family(self, tid: int) -> set[int]:
        """A thread, and all that it and they have started."""
        found = {tid}
        for child, creator in self.creators.items():
            if creator in found:
                found.add(child)
        return found
