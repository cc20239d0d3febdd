# SPDX-License-Identifier: GPL-2.0
"""Parses the formats that add a profile up, and the timeline."""

import json
import re
from collections import defaultdict
from dataclasses import dataclass
from decimal import Decimal
from typing import Any

from .outputs import MS, SECOND

UNITS = {"ns": 1, "us": 1000, "ms": MS, "s": SECOND}
TIME = r"[\d.]+ (?:ns|us|ms|s)"


def parse_time(text: str) -> float:
    number, unit = text.replace("-", "0 s").split()
    return float(number) * UNITS[unit]


def first_screen(report: str) -> str:
    """The first 24 lines, as one line with single spaces."""
    return " ".join(" ".join(report.split("\n")[:24]).split())


def without_ids(text: str) -> str:
    """Leaves out the first finding's number, and each PID with what follows it in its brackets."""
    return re.sub(r"^1\. | \(\d+(/\d+)?(, [^)]*)?\)", "", text)


@dataclass(frozen=True)
class Row:
    """A row of one of the report's tables. What it does not have is 0."""

    total_ns: float
    count: float
    typical_ns: float
    max_ns: float
    label: str
    p50_ns: float = 0
    p99_ns: float = 0


@dataclass(frozen=True)
class LongWait:
    ns: float
    began: str
    label: str


class Report:
    """Made of a report that is wide enough for no line to wrap."""

    def __init__(self, text: str) -> None:
        self.finding, *sections = text.strip("\n").removeprefix("1. ").split("\n\n")
        self.sections: dict[str, list[str]] = {}
        for section in sections:
            heading, *lines = re.sub(r"\n {16}(?=[^ ])", ": ", section).split("\n")
            name = re.search(r"[A-Z][A-Z ]*[A-Z]", heading)
            self.sections[name[0] if name else heading] = lines

    def rows(self, section: str) -> list[Row]:
        pattern = (
            rf" *({TIME}) +[\d.]+% (?= *[\d,]+ +{TIME}| {{25}})( *[\d,]*)((?: +{TIME})*) +(.*)"
        )
        rows = []
        for line in self.sections[section]:
            if row := re.fullmatch(pattern, line):
                *middle, longest = [parse_time(t) for t in re.findall(TIME, row[3])] or [0, 0]
                typical, *percentiles = middle if len(middle) == 1 else [0, *middle]
                count = float(row[2].replace(",", "").strip() or 0)
                rows.append(Row(parse_time(row[1]), count, typical, longest, row[4], *percentiles))
        return rows

    def row(self, section: str, part: str) -> Row:
        [found] = [row for row in self.rows(section) if part in row.label]
        return found

    def set_apart(self) -> dict[str, float]:
        """The time that the lists leave out, by the first word of its reason."""
        pattern = (
            rf"^ *({TIME}) +(?:[\d.]+%)?  (idle|unclear|dormant|filtered|lost)\b(?: \(|:| out)"
        )
        found = re.findall(pattern, "\n".join(self.sections["CAUSE"]), re.MULTILINE)
        return {reason: parse_time(time) for time, reason in found}

    def longest(self) -> list[LongWait]:
        text = "\n".join(self.sections["LONGEST WAITS"])
        return [
            LongWait(parse_time(time), began, label)
            for time, began, label in re.findall(
                rf"^ *({TIME})  ([\d:.]+)  (.*)$", text, re.MULTILINE
            )
        ]


@dataclass(frozen=True)
class Paragraph:
    frames: list[str]
    comm: str
    tid: int
    microseconds: int


def parse_bcc(text: str) -> list[Paragraph]:
    pattern = r"((?:    (?!- {16}).*\n)*)    - {16}(.*) \((\d+)\)\n {8}(\d+)\n\n"
    assert re.sub(pattern, "", text) == ""
    return [
        Paragraph([line[4:] for line in frames.split("\n")[:-1]], comm, int(tid), int(number))
        for frames, comm, tid, number in re.findall(pattern, text)
    ]


def parse_prom(text: str) -> dict[str, Decimal]:
    series = [line.rpartition(" ") for line in text.split("\n")[:-1] if not line.startswith("#")]
    assert len({name for name, _, _ in series}) == len(series)
    return {name: Decimal(value) for name, _, value in series}


def prom_cause_ns(text: str) -> int:
    values = parse_prom(text).items()
    return int(SECOND * sum(v for name, v in values if name.startswith("offcpu_cause_seconds")))


def parse_trace(text: str) -> list[dict[str, Any]]:
    """Checks that no slices overlap in part, and that each arrow ends in one at both ends."""
    entries: list[dict[str, Any]] = json.loads(text, parse_float=Decimal)["traceEvents"]
    slices = defaultdict(list)
    for entry in entries:
        if entry["ph"] == "X":
            slices[entry["tid"]].append((entry["ts"], entry["ts"] + entry["dur"]))
    for track in slices.values():
        open_ends: list[Decimal] = []
        for begin, end in sorted(track, key=lambda span: (span[0], -span[1])):
            open_ends = [other for other in open_ends if other > begin]
            assert not open_ends or end <= open_ends[-1], (begin, end)
            open_ends.append(end)
    starts = {entry["id"]: entry for entry in entries if entry["ph"] == "s"}
    finishes = {entry["id"]: entry for entry in entries if entry["ph"] == "f"}
    assert starts.keys() == finishes.keys()
    for entry in [*starts.values(), *finishes.values()]:
        assert any(begin <= entry["ts"] < end for begin, end in slices[entry["tid"]]), entry
        assert starts[entry["id"]]["ts"] <= finishes[entry["id"]]["ts"]
    named = {entry["tid"] for entry in entries if entry["name"] == "thread_name"}
    assert named >= slices.keys()
    return entries


def flame_data(page: str) -> dict[str, Any]:
    [text] = re.findall(r'id="profile">(.*?)</script>', page, re.DOTALL)
    data: dict[str, Any] = json.loads(text)
    return data


def flame_total(page: str) -> int:
    """The weight of the waits' rows. A column whose numbers are all the same is that number."""
    data = flame_data(page)
    weights, count = data["rows"]["weight"], data["parts"][0]["rowCount"]
    return int(sum(weights[:count]) if isinstance(weights, list) else weights * count)


def parse_histograms(text: str) -> dict[str, dict[str, tuple[float, float]]]:
    """For each histogram, the waits and the time of each class in use, by its least length."""
    found = {}
    for section in text.split("\n\n"):
        if heading := re.match(rf"(.*): {TIME} in [\d,]+ waits?;", section):
            rows = re.findall(rf"(?m)^ *({TIME}) +{TIME} +([\d,]+) +({TIME}) +[\d.]+% \|", section)
            found[heading[1]] = {
                least: (float(count.replace(",", "")), parse_time(total))
                for least, count, total in rows if parse_time(total)
            }
    return found
