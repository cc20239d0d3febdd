# SPDX-License-Identifier: GPL-2.0
"""The report's figures, its order, and how it fits a terminal."""

import os
import pty
import subprocess
import termios
import unicodedata

import pytest

from guest.outputs import MS, SECOND
from guest.summaries import LongWait, Report, Row

from . import reader
from .recording import Recording, shop
from .test_totals import awkward


def report(arguments: str) -> Report:
    return Report(reader.output(f"{arguments} --format report", COLUMNS="300"))


def test_sections_give_the_answer_first() -> None:
    shown = report(f"-i {shop()} --top 6")
    assert list(shown.sections) == [
        "CAUSE",
        "LONGEST WAITS",
        "PLACE",
        "PROCESS",
        "BLOCKED THROUGHOUT",
        "WAKER",
        "CALL TREE",
    ]
    assert "on-CPU 28.1 s (70.4%), asleep 11.7 s (29.3%), in the run queue 120 ms" in shown.head
    assert [(row.label, row.total_ns / MS) for row in shown.rows("CAUSE")] == [
        ("fsync", 380),
        ("lock", 300),
        ("cpu", 120),
        ("disk", 40),
        ("network", 10),
    ]
    assert shown.set_apart() == {"idle": SECOND, "blocked": 10 * SECOND}
    assert shown.longest()[0] == LongWait(
        400 * MS, "14:00:00.600", "app 10/10, fsync: main > commit > fdatasync"
    )
    assert shown.row("PLACE", "ask") == Row(10 * MS, 100, 1e5, 1e5, 1e5, "network: main > ask")
    assert shown.row("WAKER", "writer").label == "writer 20 woke app, in flush > unlock"
    assert shown.sections["CALL TREE"][:2] == [
        "  810 ms 95.3%  app > main",
        "  400 ms 47.1%    commit > fdatasync > vfs_fsync_range",
    ]


def test_idle_is_listed_when_it_is_asked_for() -> None:
    shown = report(f"-i {shop()} --cause idle")
    assert (
        shown.row("THREAD", "writer 20/21").total_ns
        == shown.row("PROCESS", "shop 20").total_ns
        == SECOND
    )
    assert shown.set_apart() == pytest.approx({"filtered": 10850 * MS}, rel=0.005)


def test_percentiles_count_a_sample_as_all_that_it_stands_for() -> None:
    made = Recording()
    for i in range(1, 100):
        made.wait(i * 100 * MS, MS // 10, weight_ns=10 * MS)
    for i in range(200):
        made.wait(10 * SECOND + i * SECOND, (100 + i) * MS)
    [row] = report(f"-i {made.save('x')}").rows("CAUSE")
    assert (row.count, row.max_ns) == (10100, 299 * MS)
    assert (row.p50_ns, row.p99_ns) == pytest.approx((0.1 * MS, 198 * MS), rel=0.02)


def test_rows_beyond_the_top_are_summed() -> None:
    made = Recording()
    for i in range(1, 11):
        made.wait(i * SECOND, i * 10 * MS, f"main f{i}")
    shown = report(f"-i {made.save('x')} --top 3")
    assert [row.total_ns / MS for row in shown.rows("PLACE")] == [100, 90, 80]
    assert shown.sections["PLACE"][-1] == "  280 ms 50.9%  in 7 more"


def test_one_stall_takes_one_row_and_outranks_planned_sleeps() -> None:
    made = Recording()
    made.wait(5 * SECOND, 5 * SECOND, "main", syscall="nanosleep", task=(2, 2, "cron"))
    for tid in range(100, 150):
        made.wait(6 * SECOND + tid, 400 * MS + tid, task=(100, tid, "db"), syscall="fsync")
    made.wait(8 * SECOND, 300 * MS, task=(100, 100, "db"), syscall="fsync")
    assert [
        (wait.ns / MS, wait.label.split(",")[0])
        for wait in report(f"-i {made.save('x')}").longest()
    ] == [(400, "db 100/149 and others"), (300, "db 100/100"), (5000, "cron 2/2")]


def test_wait_that_spans_recordings_is_one_wait() -> None:
    pieces = [
        (SECOND, 200, "open_end"),
        (2 * SECOND, 1000, "open_start open_end"),
        (2300 * MS, 300, "open_start"),
    ]
    for i, (end, milliseconds, flags) in enumerate(pieces):
        made = Recording(i * SECOND)
        made.wait(end, milliseconds * MS, flags=flags)
        made.wait((i + 1) * SECOND, SECOND, task=(7, 7, "parked"), flags="open_start open_end")
        made.save(str(i))
    shown = report("-i 0 -i 1 -i 2")
    assert shown.longest() == [LongWait(1500 * MS, "14:00:00.800", "app 10/10, other: main")]
    assert shown.set_apart() == {"blocked": 3 * SECOND}


@pytest.mark.parametrize("width", [20, 60, 80, 132])
def test_lines_fit_the_width_and_lose_no_word(width: int) -> None:
    for path in (shop(), awkward(), reader.SAMPLES / "version1.offcpu"):
        shown = reader.output(f"-i {path} --format report", COLUMNS=str(width))
        for line in shown.split("\n"):
            assert sum(1 + (unicodedata.east_asian_width(c) == "W") for c in line) <= width
        assert "".join(shown.split()) == "".join(
            reader.output(f"-i {path} --format report", COLUMNS="9999").split()
        )


def on_terminal(*options: str, **environment: str) -> str:
    ours, theirs = pty.openpty()
    termios.tcsetwinsize(theirs, (24, 70))
    shown = b""
    with subprocess.Popen(
        [reader.PROGRAM, "-i", shop(), *options],
        stdout=theirs,
        stderr=theirs,
        env=reader.ENVIRONMENT | environment,
    ):
        os.close(theirs)
        try:
            while True:
                shown += os.read(ours, 4096)
        except OSError:
            os.close(ours)
    return shown.decode().replace("\r", "")


def test_terminal_gets_the_report_in_its_width_with_colour_unless_refused() -> None:
    plain = reader.output(f"-i {shop()} --format report", COLUMNS="70")
    assert "\x1b[1m" in on_terminal() and "\x1b" not in plain
    assert on_terminal(NO_COLOR="1").startswith(plain) and on_terminal(TERM="dumb").startswith(
        plain
    )
    assert "not for a terminal" in on_terminal("--format", "pprof")
