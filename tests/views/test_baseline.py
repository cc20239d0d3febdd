# SPDX-License-Identifier: GPL-2.0
"""--baseline, in the report and in folded output."""

import random
import re
from pathlib import Path

import pytest

from guest import flamegraph
from guest.outputs import MS, SECOND
from guest.summaries import Report

from . import reader, servers
from .recording import Recording

NOTHING = "Nothing changed by more than noise."


def compare(arguments: str) -> Report:
    return Report(reader.output(arguments, COLUMNS="500"))


def first_line(arguments: str) -> str:
    return compare(arguments).finding.split("\n")[0]


def second_paragraph(arguments: str) -> str:
    """What follows a new finding."""
    new, changes, *_ = reader.output(arguments, COLUMNS="500").split("\n\n")
    assert new.startswith("New finding: db (10) waited")
    return changes


def rows(report: Report, section: str) -> list[str]:
    return [" ".join(line.split()) for line in report.sections.get(section, [])]


def server(name: str, seconds: int, run: int, start_s: int = 0, **ms_each_second: int) -> Path:
    """Every ID, address and suffix of a symbol depends on `run`."""
    kinds = {
        "sync": (f"main commit.isra.{run}", "fsync", "file", f"/data/wal/{run:024X}"),
        "lock": (f"main take::h{run:016x}", "futex", "lock", f"futex 0x7f{run:04x}00"),
        "pipe": (f"main fetch.constprop.{run}.cold", "read", "pipe", f"pipe:[{run}]"),
        "nap": ("main nap", "nanosleep", None, None),
    }
    made = Recording(start_s * SECOND)
    for second in range(start_s, start_s + seconds):
        for i, (kind, ms) in enumerate(ms_each_second.items()):
            stack, call, what, which = kinds[kind]
            made.wait(
                (second + 1) * SECOND, ms * MS, stack, "pipe_read" if kind == "pipe" else "",
                syscall=call, task=(run, run + i, f"worker-{run + i}"), process="db",
                attributes={"kind": what, "object": which} if what and which else None,
            )
    return made.save(name)


def test_worst_change_comes_first_with_what_is_new_and_gone() -> None:
    server("old", 20, 100, sync=10, pipe=50, nap=100)
    server("new", 5, 7000, sync=400, lock=90, nap=900)
    report = compare("-i new --baseline old")
    assert report.finding.split("\n")[:2] == [
        "Worse: db waits for fsync of /data/wal/*: 400 ms each second, and 10.0 ms before,"
        " in main > commit.",
        "Before: 20.0 s on db1, from 2026-03-01 14:00:00 UTC",
    ]
    assert rows(report, "WORSE") == [
        "+390 ms 10.0 ms 400 ms x40.0 db, fsync /data/wal/*, in main > commit",
        "+90.0 ms 0 s 90.0 ms new db, lock futex 0x7f1b5800, in main > take",
        "+800 ms 100 ms 900 ms x9.0 db, sleep, in main > nap",
    ]
    assert rows(report, "BETTER") == [
        "-50.0 ms 50.0 ms 0 s gone db, pipe pipe:[100], in main > fetch"
    ]
    assert first_line("-i old --baseline new --cause fsync").startswith("Nothing got worse. Better")
    assert rows(compare("-i new --baseline old --by syscall"), "CHANGES")[1].endswith("x40.0 fsync")


def test_ids_addresses_and_rebuilt_binaries_match() -> None:
    server("old", 10, 100, sync=300, lock=200, pipe=100)
    server("new", 4, 7000, sync=300, lock=200, pipe=100)
    assert first_line("-i new --baseline old") == NOTHING
    assert first_line("-i new --baseline old -p 7000") == NOTHING
    shown = reader.output("-i new --baseline old -f --by object")
    assert shown.splitlines() == [
        "/data/wal/*;worker;main;commit 1200000 1200000",
        "futex *;worker;main;take 800000 800000",
        "pipe:[*];worker;main;fetch;pipe_read 400000 400000",
    ]
    assert flamegraph.draw(shown)["all"] == 2400000


def test_two_spans_of_one_recording_and_a_folder() -> None:
    line = second_paragraph(
        f"-i {servers.incident()} --from 6s --to 14:00:08"
        " --baseline incident.offcpu --baseline-from 1s --baseline-to 5s"
    )
    assert "fsync of /data/log: 800 ms each second, and 10.0 ms before" in line
    Path("day").mkdir()
    server("day/a.offcpu", 5, 100, sync=100)
    server("day/b.offcpu", 5, 100, 5, sync=300)
    server("new", 5, 100, 60, sync=900)
    for baseline in ("day", "day/a.offcpu day/b.offcpu", "day/a.offcpu --baseline day/b.offcpu"):
        assert "and 200 ms before" in first_line(f"-i new --baseline {baseline}")


def test_time_between_recordings_does_not_count() -> None:
    server("a.offcpu", 5, 100, sync=200)
    server("b.offcpu", 5, 100, 95, sync=200)
    server("new", 5, 100, 200, sync=200)
    assert first_line("-i new --baseline a.offcpu b.offcpu") == NOTHING
    assert reader.output("-i new --baseline a.offcpu b.offcpu -f").endswith(" 1000000 1000000\n")
    lines = compare("-i a.offcpu b.offcpu --format report").sections["OVER TIME"]
    assert re.search(r"\|[^?]{3}\?{54}[^?]{3}\| fsync", lines[0])


def noisy(name: str, seed: int, factor: float = 1) -> None:
    """Three seconds of 60 programs, whose short waits are sampled at a threshold of 50 ms."""
    chance, made = random.Random(seed), Recording()
    for ms in range(1, 3000):
        for program in range(60):
            if chance.random() < (program + 1) / 6000 * (factor if program == 59 else 1):
                task = (program + 1, program + 1, f"app{program}x")
                made.wait(ms * MS, MS // 10, syscall="futex", weight_ns=50 * MS, task=task)
    made.save(name, 3 * SECOND)


@pytest.mark.parametrize("seed", range(0, 10, 2))
def test_sampling_noise_is_no_change_but_a_real_one_shows_through_it(seed: int) -> None:
    noisy("old", seed)
    noisy("new", seed + 1)
    assert first_line("-i new --baseline old") == NOTHING
    noisy("new", seed + 1, 4)
    assert len(rows(compare("-i new --baseline old"), "WORSE")) == 1
    assert first_line("-i new --baseline old").startswith("Worse: app59x")


def test_bursts_are_noise_and_one_rare_stall_is_not() -> None:
    for name, lengths_ms in (("old", [900, 800]), ("new", [900, 900, 800]), ("rare", [20, 8000])):
        made = Recording()
        for i, ms in enumerate(lengths_ms, start=1):
            made.wait(i * 10 * SECOND, ms * MS, syscall="fsync")
        made.save(name, 30 * SECOND if name != "rare" else 50 * SECOND)
    assert first_line("-i new --baseline old") == NOTHING
    assert first_line("-i rare --baseline old --to 40s").startswith("Worse: app waits for fsync")


def test_whole_system_is_compared_only_in_the_other_sides_programs() -> None:
    report = compare(f"-i {server('new', 5, 100, sync=900)} --baseline {servers.incident()}")
    assert "only the other side's programs" in report.finding
    assert len(rows(report, "WORSE")) == 1 and not rows(report, "BETTER")


@pytest.mark.parametrize(
    "arguments, status, message",
    [
        ("--baseline missing", 1, "missing"),
        ("--baseline .", 2, "no file named *.offcpu"),
        ("--baseline-to 1s", 2, "needs --baseline"),
        ("--baseline old --baseline-from 2s --baseline-to 1s", 2, "is not before --baseline-to"),
        ("--baseline old --baseline-from 1h", 1, "no time in it"),
        ("--baseline old --format json", 2, "cannot show --baseline"),
        ("--baseline old -o old", 1, "is being read"),
    ],
)
def test_refusals_name_their_cause(arguments: str, status: int, message: str) -> None:
    server("old", 3, 100, sync=10)
    assert message in reader.refusal(f"-i {server('new', 3, 100, sync=10)} {arguments}", status)
    assert reader.profile("-i old").waits
