# SPDX-License-Identifier: GPL-2.0
"""Parses the reader's formats, and checks the rules that each must always obey."""

import json
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any

MS = 1_000_000
SECOND = 1000 * MS

Line = dict[str, Any]


@dataclass(frozen=True)
class Wait:
    """A `wait` line of the json format. Stacks are names, leaf first."""

    time_ns: int
    pid: int
    tid: int
    comm: str
    cpu: int
    state: str
    duration_ns: int
    weight_ns: int
    sleep_ns: int
    runq_ns: int
    sampled: bool
    open: bool
    kernel: list[str]
    user: list[str]
    line: Line = field(repr=False)

    @classmethod
    def parse(cls, line: Line) -> "Wait":
        values = {name: line[name] for name in cls.__annotations__ if name != "line"}
        for side in ("kernel", "user"):
            values[side] = [frame["name"] for frame in line[side]]
        return cls(**values, line=line)

    @property
    def begin_ns(self) -> int:
        return self.time_ns - self.duration_ns

    def in_kernel(self, part_of_name: str) -> bool:
        # Before 4.17 a system call is SyS_NAME.
        return any(part_of_name in name.replace("SyS_", "sys_") for name in self.kernel)


@dataclass(frozen=True)
class Sample:
    """A `cpu` line of the json format. Stacks are names, leaf first."""

    time_ns: int
    pid: int
    tid: int
    comm: str
    cpu: int
    weight_ns: int
    truncated: bool
    kernel: list[str]
    user: list[str]
    line: Line = field(repr=False)

    @classmethod
    def parse(cls, line: Line) -> "Sample":
        values = {name: line[name] for name in cls.__annotations__ if name != "line"}
        for side in ("kernel", "user"):
            values[side] = names(line[side])
        return cls(**values, line=line)


def names(frames: Iterable[Line]) -> list[str]:
    return [frame["name"] for frame in frames]


def weight(records: Iterable[Wait | Sample]) -> int:
    return sum(record.weight_ns for record in records)


def has_run(frames: Sequence[str], *names: str) -> bool:
    """Whether the names follow one another somewhere in a stack."""
    return any(tuple(frames[i:i + len(names)]) == names for i in range(len(frames)))


class Profile:
    """A json trace. Making one checks that its time adds up."""

    def __init__(self, text: str, stderr: str = "") -> None:
        lines: list[Line] = [json.loads(line) for line in text.encode().splitlines()]
        self.stderr, self._lines = stderr, lines
        self.start, self.summary = lines[0], lines[-1]
        self.waits = [Wait.parse(line) for line in lines if line["type"] == "wait"]
        self.samples = [Sample.parse(line) for line in lines if line["type"] == "cpu"]
        self.threads = [line for line in lines if line["type"] == "thread"]
        assert (self.start["type"], self.summary["type"]) == ("start", "summary")
        times = [line["time_ns"] for line in lines if line["type"] in ("wait", "cpu")]
        assert times == sorted(times), "time goes back"
        self._check_waits()
        self._check_samples()
        self._check_time_adds_up()
        self._check_parts_add_up()

    def _check_waits(self) -> None:
        begin, length = self.start["time_ns"], self.summary["duration_ns"]
        assert self.summary["records"] == len(self.waits) + len(self.samples)
        for wait in self.waits:
            assert wait.tid != 0, "an idle task"
            assert min(wait.sleep_ns, wait.runq_ns, wait.duration_ns) >= 0, wait
            assert wait.state != "R" or not wait.sleep_ns, wait
            assert wait.sampled or wait.weight_ns == wait.duration_ns, wait
            assert begin <= wait.time_ns - wait.duration_ns, wait
            assert wait.time_ns <= begin + length, wait
            # Only readers and hotplug wait inside the module. The newest kernels preempt probes.
            probes = ("on_exec", "on_new_task") if wait.state == "R" else ()
            own = [f["dso"] == "[offcpu]" and f["name"] not in probes for f in wait.line["kernel"]]
            # Whichever thread of a killed reader exits last closes the device.
            entries = {"cpuhp_invoke_callback", "offcpu_release"}
            inside = wait.comm == "offcpu-read" or entries & set(wait.kernel)
            assert not any(own[:1] if inside else own), wait

    def _check_samples(self) -> None:
        for sample in self.samples:
            assert sample.tid != 0, "an idle task"
            assert self.start["time_ns"] <= sample.time_ns <= self.end_ns, sample
            assert sample.weight_ns > 0, sample

    def _check_time_adds_up(self) -> None:
        unexplained: Counter[int] = Counter()
        for thread in self.threads:
            waited = thread["sleep_ns"] + thread["runq_ns"]
            assert min(thread["oncpu_ns"], thread["sleep_ns"], thread["runq_ns"]) >= 0, thread
            # This can fail only in a live trace: for a recording, the reader computes traced_ns.
            assert thread["oncpu_ns"] + waited == thread["traced_ns"], thread
            assert thread["traced_ns"] <= self.summary["duration_ns"], thread
            unexplained[thread["tid"]] += waited - thread["filtered_ns"] - thread["lost_ns"]
        for wait in self.waits:
            assert wait.tid in unexplained, f"no thread line for {wait}"
            unexplained[wait.tid] -= wait.weight_ns
        # A thread that executes a program takes over its leader's TID.
        holders = Counter(thread["tid"] for thread in self.threads)
        for tid, ns in unexplained.items():
            assert abs(ns) <= holders[tid] * self.summary["max_threshold_ns"], f"{ns} ns of {tid}"

    def _check_parts_add_up(self) -> None:
        """The module counts a thread's totals apart from its records, so they are a witness."""
        for part in ("sleep_ns", "runq_ns"):
            left: Counter[int] = Counter()
            for thread in self.threads:
                left[thread["tid"]] += thread[part]
            for wait in self.waits:
                left[wait.tid] -= 0 if wait.sampled else wait.line[part]
                assert left[wait.tid] >= 0, f"more {part} than its thread has: {wait}"

    def check_order(self) -> None:
        """Of one trace, in which a thread can be in only one wait at a time. The reader moves a
        late record's time forward to keep the order, and must count each in `reordered`."""
        holders = Counter(thread["tid"] for thread in self.threads)
        ends: dict[int, int] = {}
        overlapping = []
        for wait in self.waits:
            if not wait.sampled and holders[wait.tid] == 1:
                overlapping += [wait] * (wait.begin_ns < ends.get(wait.tid, 0))
                ends[wait.tid] = wait.time_ns
        assert len(overlapping) <= self.summary.get("reordered", 0), overlapping

    @property
    def end_ns(self) -> int:
        return int(self.start["time_ns"] + self.summary["duration_ns"])

    @property
    def tids(self) -> set[int]:
        return {thread["tid"] for thread in self.threads}

    def thread(self, tid: int) -> Line:
        [found] = [thread for thread in self.threads if thread["tid"] == tid]
        return found

    def lines(self, kind: str) -> list[Line]:
        return [line for line in self._lines if line["type"] == kind]

    def under(self, function: str) -> list[Wait]:
        return [wait for wait in self.waits if function in wait.user]


@dataclass(frozen=True)
class ScriptRecord:
    comm: str
    pid: int
    tid: int
    cpu: int
    time_us: int
    weight_ns: int
    frames: list[str]


SCRIPT_HEADER = re.compile(
    r"([^#\x00-\x20;\x7f][^\x00-\x20;\x7f]+) (\d+)/(\d+) \[(\d{3,})\] (\d+)\.(\d{6}): "
    r"(\d+) (\S+):"
)
SCRIPT_FRAME = re.compile(r"\t *[0-9a-f]+ ([^(\s].*?)(?:\+0x[0-9a-f]+)? \((\S+)\)")


def parse_script(text: str, event: str = "offcpu-time") -> list[ScriptRecord]:
    """As strict as the strictest reader of `perf script` text."""
    *blocks, rest = text.encode().decode().split("\n\n")
    assert rest == "", "the last record lacks its empty line"
    records = []
    for block in blocks:
        first, *lines = block.split("\n")
        header = SCRIPT_HEADER.fullmatch(first)
        assert header and lines and header[8] == event, block
        frames = [frame[1] for frame in map(SCRIPT_FRAME.fullmatch, lines) if frame]
        assert len(frames) == len(lines), block
        pid, tid, cpu, seconds, microseconds, weight_ns = map(int, header.groups()[1:7])
        time_us = seconds * 1_000_000 + microseconds
        records.append(ScriptRecord(header[1], pid, tid, cpu, time_us, weight_ns, frames))
    times = [record.time_us for record in records]
    assert times == sorted(times), "time goes back"
    return records


def parse_folded(text: str) -> dict[tuple[str, ...], int]:
    """Microseconds for each stack: its comm, and then its frames from the root."""
    stacks = {}
    for line in text.encode().decode().split("\n")[:-1]:
        stack, _, microseconds = line.rpartition(" ")
        frames = tuple(stack.split(";"))
        assert all(frames) and frames not in stacks, line
        assert not re.search(r"[\x00-\x1f]| \d+$", stack), line
        stacks[frames] = int(microseconds)
    return stacks


def folded_under(stacks: dict[tuple[str, ...], int], function: str) -> int:
    return sum(number for frames, number in stacks.items() if function in frames[1:])
