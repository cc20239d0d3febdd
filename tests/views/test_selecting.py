# SPDX-License-Identifier: GPL-2.0
"""Filters choose from a recording, and each Profile checks that the rest counts as filtered."""

import os
from pathlib import Path

import pytest

from guest.outputs import MS, SECOND, weight

from . import reader
from .recording import Recording, shop


@pytest.mark.parametrize(
    "options, milliseconds, tids",
    [
        ("-p 20", [1000], {21}),
        ("-t 10,30", [400, 300, 100, 10, 10000], {10, 30}),
        ("--comm shop", [1000], {21}),
        ("--comm writer,sh", [1000, 10000], {21, 30}),
        ("-k", [40], {5}),
        ("-u --state D", [400], {10, 21, 30}),
        ("-C 1-3", [100], {10}),
        ("--cgroup /shop", [400, 300, 100, 10], {10}),
        ("--cgroup /sys/fs/cgroup/shopping/", [1000], {21}),
        ("-m 100ms -M 400ms", [400, 300, 100], None),
        ("--no-open-waits -m 1s", [1000], None),
        ("--focus ^futex --focus commit", [400, 300], None),
        ("--ignore 'main|kthread'", [1000], None),
        ("--cause fsync,lock", [380, 300], None),
        ("--cause cpu", [20, 100], None),
        ("--no-idle -p 20", [], {21}),
        ("--from 900ms --to 1.8s -p 10", [100, 100], {10}),
        ("--from 14:00:00.9 --to 14:00:01.8 -p 10", [100, 100], {10}),
        ("--from '2026-03-01 14:00:05.5'", [500, 4500], None),
        ("--from 13:59 --to 14:00:00.7", [100, 700], None),
    ],
)
def test_option_keeps(options: str, milliseconds: list[int], tids: set[int] | None) -> None:
    profile = reader.profile(f"-i {shop()} {options}")
    assert [wait.weight_ns / MS for wait in profile.waits] == milliseconds
    assert profile.tids == (tids or {5, 10, 21, 30})


def test_clipped_wait_is_open_and_keeps_its_parts() -> None:
    first, second = reader.profile(f"-i {shop()} --from 900ms --to 1.8s -p 10").waits
    assert (first.sleep_ns, first.runq_ns, first.line["age_ns"]) == (80 * MS, 20 * MS, 300 * MS)
    assert first.line["open_start"] and "waker" in first.line
    assert second.line["open_end"] and "waker" not in second.line


def test_time_of_day_is_local_and_passes_midnight() -> None:
    made = Recording()
    for hour in range(1, 13):
        made.wait(hour * 3600 * SECOND + SECOND, MS, f"hour{hour}")
    shown = reader.output(f"-i {made.save('x')} -f --from 23:30 --to 1:30", TZ="XYZ-2")
    assert shown == "app;hour8 1000\napp;hour9 1000\n"
    assert "began at 2026-03-01 14:00:00 UTC" in reader.run("-i x --from 9:00 --to 9:01")[1]


def test_one_side_of_the_stacks_can_be_left_out() -> None:
    assert not any(wait.user for wait in reader.profile(f"-i {shop()} -K").waits)
    waits = reader.profile("-i shop.offcpu -U").waits
    assert not any(wait.kernel for wait in waits) and waits[1].line["cause"] == "lock"


@pytest.mark.parametrize(
    "options, words",
    [
        *(
            (option, "at capture")
            for option in (
                "--threshold 0",
                "--wakers",
                "--wall",
                "--unwind fp",
                "--context load",
                "--interval 5s",
                "--cgroup-of 1",
            )
        ),
        ("5", "--from"),
        ("-- true", "COMMAND"),
        ("--cause fsink", "'fsink' is not one of"),
        ("--from 25:00", "25:00"),
        ("--to 5", "needs a unit"),
        ("--from 2s --to 1s", "leaves no wait"),
        ("--label 1a=b", "1a=b"),
        ("--label cause=b", "cause=b"),
        ("--label a", "KEY=VALUE"),
        ("--keep 1G -o x", "--interval"),
        ("--exec true", "-o FILE"),
        ("--top 0", "--top"),
    ],
)
def test_wrong_usage_is_named(options: str, words: str) -> None:
    assert words in reader.refusal(f"-i {shop()} {options}", 2)


def causes(arguments: str) -> list[str]:
    return [wait.line["cause"] for wait in reader.profile(arguments).waits]


def test_users_lines_come_before_the_table() -> None:
    built_in = ["fsync", "lock", "cpu", "network", "disk", "idle", "child"]
    assert causes(f"-i {shop()}") == built_in
    Path("mine").write_bytes(
        b"\xef\xbb\xbf# ours\r\n\r\nwal\tuser:nothing|comm?t  state:IO # why\r\n"
        b"wal user:take state:D\r\nidle comm:sh\r\nbatch part:runq user:compute"
    )
    assert causes("-i shop.offcpu --causes mine") == [
        "wal",
        "lock",
        "batch",
        "network",
        "disk",
        "idle",
        "idle",
    ]
    assert weight(reader.profile("-i shop.offcpu --cause wal --causes mine").waits) == 380 * MS
    Path("listed").write_text(reader.output("--list-causes"))
    assert causes("-i shop.offcpu --causes listed") == built_in


@pytest.mark.parametrize(
    "line, words",
    [
        ("wal", "no condition"),
        ("wal frame:x", "'frame:x'"),
        ("wal user:a b", "write ?"),
        ("wal user:a||b", "empty glob"),
        ("wal state:Z", "'Z'"),
        ("wal part:asleep", "'asleep'"),
        ("user:commit wal", "no name"),
    ],
)
def test_bad_line_of_causes_is_named(line: str, words: str) -> None:
    Path("mine").write_text(f"# first\n{line}\n")
    message = reader.refusal(f"-i {shop()} --causes mine", 2)
    assert "mine, line 2" in message and words in message


def test_exec_gets_each_finished_file_as_one_argument() -> None:
    Path("count").write_text('#!/bin/sh\necho "$# $(grep -c summary "$1") $1" >>log\nexit 3\n')
    os.chmod("count", 0o755)
    said = reader.run(f"-i {shop()} -o 'a; touch b.jsonl' -o -c.txt --exec ./count")[1]
    assert Path("log").read_text() == "1 1 a; touch b.jsonl\n1 0 ./-c.txt\n"
    assert "status 3" in said and not Path("b.jsonl").exists()
    assert "no shell" in reader.refusal("-i shop.offcpu -o x --exec 'cat -n'", 1)
