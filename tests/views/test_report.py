# SPDX-License-Identifier: GPL-2.0
"""The report's figures, its order, and how it fits a terminal."""

import os
import pty
import subprocess
import termios
import unicodedata

import pytest

from guest.outputs import MS, SECOND
from guest.summaries import LongWait, Report, Row, first_screen

from . import reader
from .recording import Recording, shop
from .test_totals import awkward


def report(arguments: str) -> Report:
    return Report(reader.output(f"{arguments} --format report", COLUMNS="300"))


def test_sections_give_the_answer_first() -> None:
    shown = report(f"-i {shop()} --top 6")
    assert shown.finding.startswith(
        "app (10) waited 380 ms for fsync, in main > commit > fdatasync."
    )
    assert list(shown.sections) == [
        "PLACE",
        "CAUSE",
        "LONGEST WAITS",
        "DORMANT",
        "PROCESS",
        "SERVICE OR CONTAINER",
        "OVER TIME",
        "WAKER",
        "CALL TREE",
        "TRACED",
    ]
    assert shown.sections["TRACED"][0].startswith(
        "on-CPU 28.1 s (70.4%), asleep 11.7 s (29.3%), in the run queue 120 ms"
    )
    assert [(row.label, row.total_ns / MS) for row in shown.rows("CAUSE")] == [
        ("fsync", 380),
        ("lock", 300),
        ("cpu", 120),
        ("disk", 40),
        ("network", 10),
    ]
    assert shown.set_apart() == {"idle": SECOND, "dormant": 10 * SECOND}
    # The same figure as in the tables: the run-queue wait after it is not a part of it.
    assert shown.longest()[0] == LongWait(
        380 * MS, "14:00:00.600", "app 10/10, fsync, in main > commit > fdatasync"
    )
    assert shown.row("PLACE", "ask") == Row(10 * MS, 100, 1e5, 1e5, "network: app, in main > ask")
    assert shown.row("PLACE", "take").label.endswith("; held by writer 20/21")
    assert shown.row("WAKER", "writer").label == "writer 20 woke app, in flush > unlock"
    assert shown.sections["CALL TREE"][:2] == [
        "  810 ms 43.8%  app > main",
        "  400 ms 21.6%    commit > fdatasync > vfs_fsync_range",
    ]


def test_idle_is_listed_when_it_is_asked_for() -> None:
    shown = report(f"-i {shop()} --cause idle --by thread,process")
    assert shown.row("BY", "writer 20/21, shop 20").total_ns == SECOND
    assert shown.set_apart() == pytest.approx({"filtered": 10850 * MS}, rel=0.005)


def test_percentiles_count_a_sample_as_all_that_it_stands_for() -> None:
    made = Recording()
    for i in range(1, 100):
        made.wait(i * 100 * MS, MS // 10, weight_ns=10 * MS)
    for i in range(200):
        made.wait(10 * SECOND + i * SECOND, (100 + i) * MS)
    shown = report(f"-i {made.save('x')} --by cause")
    [row] = shown.rows("BY")
    assert (row.count, row.max_ns) == (10100, 299 * MS)
    assert (row.p50_ns, row.p99_ns) == pytest.approx((0.1 * MS, 198 * MS), rel=0.02)
    assert shown.rows("CAUSE")[0].typical_ns == pytest.approx(221 * MS, rel=0.02)


def test_small_remainder_of_an_idle_server_is_no_finding() -> None:
    made = Recording()
    port = {"kind": "socket", "object": "tcp :80", "evidence": "request"}
    made.wait(5 * SECOND, 5 * SECOND, "main serve", syscall="poll", runq_ns=MS, attributes=port)
    made.wait(6 * SECOND, 6 * SECOND, "", "kthread", task=(2, 2, "kswapd0"), flags="kthread")
    shown = report(f"-i {made.save('x')}")
    assert shown.finding.startswith(
        "Nothing stands out: the waits that are not idle took 1.00 ms in all."
        " app mostly waited for work on tcp :80, in main > serve."
    )
    assert shown.sections["CAUSE"][0].split()[2] == "0.0%"
    assert "kswapd0" not in "".join(shown.sections["CAUSE"])


def test_time_that_may_be_idle_or_not_is_given_with_its_size() -> None:
    made = Recording()
    made.wait(3 * SECOND, 3 * SECOND, "main ask", syscall="poll", runq_ns=MS)
    shown = report(f"-i {made.save('x')}")
    assert "Another 3.00 s is unclear" in shown.finding
    assert shown.set_apart() == {"unclear": 3 * SECOND}


def test_parent_that_joins_its_workers_is_no_alarm() -> None:
    made = Recording()
    made.wait(
        SECOND, 300 * MS, "work save", syscall="fsync", task=(10, 11, "worker"), process="app"
    )
    made.wait(
        9 * SECOND,
        9 * SECOND,
        "main",
        syscall="futex",
        attributes={"evidence": "join"},
        flags="open_start",
    )
    shown = report(f"-i {made.save('x')}")
    assert shown.finding.startswith("app (10) waited 300 ms for fsync, in work > save.")
    assert [row.label.split(":")[0] for row in shown.rows("PLACE")] == ["fsync", "child"]


def test_dormant_thread_is_set_apart_across_a_gap_between_recordings() -> None:
    for start in 0, 10:
        made = Recording(start * SECOND)
        made.wait((start + 1) * SECOND, 200 * MS, syscall="fsync")
        made.wait(
            (start + 2) * SECOND, 2 * SECOND, "main", "pipe_read", task=(7, 7, "parked"),
            flags="open_start open_end",
        )
        made.save(str(start))
    shown = report("-i 0 -i 10")
    assert [row.label for row in shown.rows("CAUSE")] == ["fsync"]
    assert shown.set_apart() == {"dormant": 4 * SECOND}
    assert shown.sections["DORMANT"] == ["       1           parked 7/7, pipe, in main"]
    assert "parked" not in reader.output("-i 0 -i 10 -f --no-dormant")


def test_like_processes_and_threads_take_one_row() -> None:
    made = Recording()
    for i in range(1, 9):
        made.wait(
            i * SECOND, 200 * MS, syscall="fsync", task=(i, i, "web"), waker=(50 + i, 50 + i, "db")
        )
    for i in range(1, 4):
        made.wait(
            9 * SECOND + i, i * MS, syscall="fsync", task=(20, 20 + i, f"io-{i}"), process="web"
        )
    made.wait(10 * SECOND, MS, syscall="fsync")
    shown = report(f"-i {made.save('x')}")
    assert [row.label for row in shown.rows("PROCESS")] == ["web (9 processes)", "app 10"]
    assert [row.label for row in shown.rows("THREAD")][:2] == ["web (8 threads)", "io (3 threads)"]
    assert [row.label for row in shown.rows("WAKER")] == ["db (8 processes) woke web"]
    assert len(shown.longest()) == 4


def test_long_names_leave_the_answer_on_the_first_screen() -> None:
    template = "shop::Store<" + "std::map<std::string,std::vector<int>>," * 20 + "int>::flush"
    file = {"kind": "file", "object": "/data" + "/deep" * 800 + "/log", "device": "vda"}
    made = Recording()
    made.wait(SECOND, SECOND, ["main", template], syscall="fsync", attributes=file)
    screen = first_screen(reader.output(f"-i {made.save('x')} --format report", COLUMNS="80"))
    assert "in main > shop::Store<>::flush." in screen and "/log (vda)" in screen
    assert "CAUSE" in screen


def test_services_show_the_limits_that_they_hit() -> None:
    made = Recording()
    made.wait(
        SECOND, 500 * MS, state="R", cgroup="/web", flags="quota",
        attributes={"cpu-limit": "cpu.max of 0.1 CPUs"},
    )
    made.wait(2 * SECOND, 100 * MS, syscall="fsync", cgroup="/db")
    shown = report(f"-i {made.save('x')}")
    assert "for its cgroup's CPU quota, in main; its cgroup hit its cpu.max of 0.1" in shown.finding
    assert [row.label for row in shown.rows("SERVICE OR CONTAINER")] == [
        "/web: hit its cpu.max of 0.1 CPUs",
        "/db",
    ]


def test_rows_beyond_the_top_are_summed() -> None:
    made = Recording()
    for i in range(1, 11):
        made.wait(i * SECOND, i * 10 * MS, f"main f{i}")
    shown = report(f"-i {made.save('x')} --top 3")
    assert [row.total_ns / MS for row in shown.rows("PLACE")] == [100, 90, 80]
    assert shown.sections["PLACE"][-2] == "  280 ms 50.9%  in 7 more"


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
    assert shown.longest() == [LongWait(1500 * MS, "14:00:00.800", "app 10/10, other, in main")]
    assert shown.set_apart() == {"dormant": 3 * SECOND}


@pytest.mark.parametrize("width", [20, 60, 80, 132])
def test_lines_fit_the_width_and_lose_no_word(width: int) -> None:
    def words(text: str) -> str:
        """The bars over time have as many columns as fit."""
        kept = [part for part in text.split("\n\n") if "OVER TIME" not in part]
        return "".join("".join(kept).split())

    for path in (shop(), awkward(), reader.SAMPLES / "version1.offcpu"):
        shown = reader.output(f"-i {path} --format report --top 5", COLUMNS=str(width))
        for line in shown.split("\n"):
            assert sum(1 + (unicodedata.east_asian_width(c) == "W") for c in line) <= width
        wide = reader.output(f"-i {path} --format report --top 5", COLUMNS="9999")
        assert words(shown) == words(wide)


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
