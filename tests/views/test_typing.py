# SPDX-License-Identifier: GPL-2.0
"""Command lines as people type them, and as shells expand them."""

import gzip
import time
from datetime import datetime, timedelta, timezone
from pathlib import Path

import pytest

from guest.outputs import MS, SECOND

from . import reader
from .recording import BOOT_NS, REALTIME_NS, Recording, shop


@pytest.mark.parametrize(
    "ids", ["-p 10 20", "-p '10 20'", "-p '20\n10\n'", "-p '10, 20'", "-t 10 21", "-p 10 -p 10 20"]
)
def test_several_ids_are_all_taken(ids: str) -> None:
    assert reader.profile(f"-i {shop()} {ids}").tids == {10, 21}


def test_empty_list_of_ids_says_why() -> None:
    assert "found no process" in reader.refusal("-p '' 5", 2)


@pytest.mark.parametrize(
    "name, start",
    [
        ("x.svg", b"<?xml"), ("x.json", b'{"type":"start"'), ("x.htm", b"<!DOCTYPE"),
        ("X.HTML", b"<!DOCTYPE"), ("x.trace.json", b'{"displayTimeUnit"'),
        ("perf.data", b"PERFILE2"),
        ("x.log", b"app 10/10"), ("x.2026-03-01", b"app 10/10"), ("x.csv.d", b"app 10/10"),
    ],
)
def test_extension_gives_the_format_that_it_promises(name: str, start: bytes) -> None:
    reader.run(f"-i {shop()} -o {name}")
    assert Path(name).read_bytes().startswith(start)


def test_pprof_by_its_other_name() -> None:
    reader.run(f"-i {shop()} -o x.pprof -o x.pb.gz")
    assert len({gzip.decompress(Path(name).read_bytes()) for name in ("x.pprof", "x.pb.gz")}) == 1


@pytest.mark.parametrize(
    "name, advice", [("x.csv", ".jsonl"), ("x.folded.gz", "compress it"), ("x.PNG", ".svg")]
)
def test_extension_of_a_foreign_format_is_refused(name: str, advice: str) -> None:
    assert advice in reader.refusal(f"-i {shop()} -o {name}", 2)
    assert advice in reader.refusal(f"-i shop.offcpu -o x.html -o {name}", 2)
    assert not Path(name).exists()
    reader.run(f"-i shop.offcpu -o {name} --format folded")


@pytest.mark.parametrize("mask, letters", [("3", "S,D"), ("2", "D"), ("0", "R"), ("0x102", "D")])
def test_offcputimes_options_are_taken(mask: str, letters: str) -> None:
    theirs = reader.output(f"-i {shop()} -f -v --perf-max-stack-depth 127 --state {mask}")
    assert theirs == reader.output(f"-i shop.offcpu -f --state {letters}") != ""
    assert theirs != reader.output("-i shop.offcpu -f")


@pytest.mark.parametrize(
    "arguments, message",
    [
        ("--state 64", "is not a mask"), ("--live", "terminal"),
        ("--live -i x", "does not go with"),
        ("--live -o x.offcpu", "press s"), ("--live -- true", "both need the terminal"),
    ],
)
def test_refusals_name_their_cause(arguments: str, message: str) -> None:
    assert message in reader.refusal(arguments, 2)


@pytest.mark.parametrize(
    "typed, clean",
    [
        ("--comm 'app, writer'", "--comm app,writer"), ("--comm ' app '", "--comm app"),
        ("--cause 'FSYNC, lock'", "--cause fsync,lock"), ("--cause Idle", "--cause idle"),
        ("--by 'Cause, OBJECT'", "--by cause,object"), ("--state 's, io '", "--state S,IO"),
        ("-C '1, 2 - 3'", "-C 1,2-3"), ("--weight ' Sleep'", "--weight sleep"),
        ("--top ' 1 '", "--top 1"), ("-m ' 200 milliseconds '", "-m 200ms"),
        ("--to ' 2 Seconds'", "--to 2s"),
    ],
)
def test_case_and_spaces_do_not_matter(typed: str, clean: str) -> None:
    shown = reader.run(f"-i {shop()} --format ' REPORT' {typed}")
    assert shown == reader.run(f"-i shop.offcpu --format report {clean}")
    assert shown != reader.run("-i shop.offcpu --format report")


def test_names_longer_than_the_kernels_match() -> None:
    made = Recording()
    made.wait(SECOND, MS, task=(1, 1, "systemd-journal"))
    made.wait(2 * SECOND, MS, task=(2, 3, "http-nio-8080-exec-1"), process="java")
    made.save("x.offcpu")
    Path("rules").write_text("Logs Comm:systemd-journald\nFSYNC comm:http-nio-8080-exec-*\n")
    for wanted, causes in ("LOGS", ["Logs"]), ("logs,fsync", ["Logs", "fsync"]):
        waits = reader.profile(f"-i x.offcpu --cause {wanted} --causes rules").waits
        assert [wait.line["cause"] for wait in waits] == causes
    profile = reader.profile("-i x.offcpu --comm systemd-journald,http-nio-8080-exec-1")
    assert profile.tids == {1, 3} and "nothing matches" not in profile.stderr
    Path("rules").write_text("wal user:flush,write\n")
    assert "join globs with |" in reader.refusal("-i x.offcpu --causes rules", 2)


def minutes(count: int, start_ns: int = 0, step: int = 1) -> Path:
    """It has a wait in the middle of every step, which is named after its minute."""
    made = Recording(start_ns, boot_ns=BOOT_NS - start_ns)
    for minute in range(0, count, step):
        made.wait(start_ns + (60 * minute + 30 * step) * SECOND, MS, str(minute))
    return made.save("x.offcpu", start_ns + 60 * count * SECOND)


def chosen(options: str, zone: str = "UTC") -> list[int]:
    return [int(wait.user[0]) for wait in reader.profile(f"-i x.offcpu {options}", TZ=zone).waits]


@pytest.mark.parametrize(
    "begin",
    [
        "3:05pm", "'3:05 PM'", "@1772373900", "@1772373900.5", "'Sun 2026-03-01 14:05:00 UTC'",
        "'Sun 2026-03-01 15:05:00 CET'", "'Sun Mar  1 15:05:00 CET 2026'", "'March 1, 2026 15:05'",
        "'Sun, 01 Mar 2026 09:05:00 -0500'", "'2026-03-01 09:05:00-05:00'", "'09:05 UTC-5'",
        "2026-03-01T10:35-03:30", "19:35+05:30",
    ],
)
def test_times_as_other_programs_print_them(begin: str) -> None:
    minutes(10)
    assert chosen(f"--from {begin}", "CET-1CEST") == [5, 6, 7, 8, 9]


def test_times_that_count_from_now() -> None:
    start = datetime.now(timezone.utc) - timedelta(hours=48)
    minutes(50 * 60, int(start.timestamp()) * SECOND - REALTIME_NS, step=60)
    for begin, hour in ("now", 48), ("'120 min ago'", 46), ("-3h", 45), ("'1 day ago'", 24):
        assert chosen(f"--from {begin}") == list(range(60 * hour, 50 * 60, 60))
    # In this zone it is about noon, so the day does not change during the test.
    offset = 12 - time.gmtime().tm_hour
    zone, today = f"XXX{-offset}", datetime.now(timezone(timedelta(hours=offset)))
    before = today - timedelta(days=1)
    for typed, clean in (
        ("today", f"{today:%F}"), ("Yesterday", f"{before:%F}"),
        ("yesterday 3pm", f"{before:%F} 15:00"), (f"{before:%b %d} 14:05:00", f"{before:%F} 14:05"),
    ):
        assert 0 < len(chosen(f"--from '{typed}'", zone)) < 50
        assert chosen(f"--from '{typed}'", zone) == chosen(f"--from '{clean}'", zone)


@pytest.mark.parametrize(
    "options, reason",
    [
        ("--from 3:10-3:30", "may be a span"), ("--from 14:02-14:05", "may be a span"),
        ("--from '2026-03-01 03:10 - 03:30'", "may be a span"), ("--to 14:03+5", "may be a span"),
        ("--from '14:02 -1407'", "no time zone that exists"), ("--from 14:05pm", "from 1 to 12"),
        ("--from 'Mon 2026-03-01'", "day of the week"), ("--from '14:05 PST'", "not the local"),
        ("--from @1772373900000", "seconds since 1970"), ("--to +5m", "may count from"),
        ("--from -1M", "months or minutes"), ("--from 03/01/2026", "is not a time"),
        ("--from ''", "is not a time"), ("--from 'Sun 14:05'", "is not a time"),
        ("--from 14:07 --to 14:05", "swap them"), ("--from 14:05 --to 14:05", "swap them"),
        ("--from 7m --to 14:05", "swap them"), ("--from 14:07 --to 5m", "swap them"),
        ("--from '2026-03-01 14:07' --to '2026-03-01 14:05'", "swap them"),
        ("--baseline x.offcpu --baseline-from 14:07 --baseline-to 14:05", "--baseline-from is not"),
    ],
)
def test_time_that_is_unclear_is_refused_with_the_reason(options: str, reason: str) -> None:
    assert reason in reader.refusal(f"-i {minutes(10)} {options}", 2)


def test_span_may_pass_midnight() -> None:
    minutes(26 * 60, step=60)
    assert chosen("--from 23:00 --to 1:00") == [540, 600]
    assert chosen("--from 15:00 --to 14:00") == list(range(60, 24 * 60, 60))
    minutes(10 * 60, step=60)
    assert chosen("--from 23:00 --to 1:00") == [540]
