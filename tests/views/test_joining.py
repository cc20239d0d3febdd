# SPDX-License-Identifier: GPL-2.0
"""A wait that spans recordings is one wait in every format, and its thread's time still adds up."""

import pytest

from guest.outputs import MS, SECOND, parse_folded, parse_script

from . import reader
from .recording import BOOT_NS, Recording

OTHER = (11, 11, "other")


def three_seconds(rest_is_recorded=True):
    """An fsync takes from 0.6 s to 2.3 s. Another thread has a short wait in each file."""
    parts = [
        (1000, 400, "open_end"), (2000, 1000, "open_start open_end"), (2300, 300, "open_start"),
    ]
    for second, (end_ms, ms, flags) in enumerate(parts):
        made = Recording(second * SECOND)
        made.wait(second * SECOND + 100 * MS, 50 * MS, "main nap", task=OTHER)
        if second < 2 or rest_is_recorded:
            made.wait(end_ms * MS, ms * MS, "main commit", syscall="fsync", flags=flags)
        made.save(f"{second}.offcpu", (second + 1) * SECOND)


def commits(options):
    """Making a profile checks the order of time, and that each thread's time adds up."""
    waits = reader.profile(options).under("commit")
    return [((wait.line.get("end_ns", wait.time_ns) - BOOT_NS) // MS, wait.duration_ns // MS,
             wait.open) for wait in waits]


def test_wait_across_three_recordings_is_one():
    three_seconds()
    inputs = "-i 0.offcpu 1.offcpu 2.offcpu"
    assert commits(inputs) == [(2300, 1700, False)]
    assert len(parse_script(reader.output(f"{inputs} --format script"))) == 4
    counts = parse_folded(reader.output(f"{inputs} -f --weight count"))
    assert [count for frames, count in counts.items() if "commit" in frames] == [1]
    reader.run(f"{inputs} -o one.offcpu")
    assert commits("-i one.offcpu") == [(2300, 1700, False)]


@pytest.mark.parametrize(("options", "expected"), [
    ("-m 1500000", [(2300, 1700, False)]),
    ("--from 0.8s --to 2.1s", [(2100, 1300, True)]),
])
def test_filters_see_the_whole_wait(options, expected):
    three_seconds()
    assert commits(f"-i 0.offcpu 1.offcpu 2.offcpu {options}") == expected


def test_wait_is_not_joined_across_a_gap():
    three_seconds()
    profile = reader.profile("-i 0.offcpu 2.offcpu")
    assert [(wait.time_ns - BOOT_NS, wait.duration_ns) for wait in profile.under("commit")] == [
        (1000 * MS, 400 * MS), (2300 * MS, 300 * MS)
    ]


def test_wait_whose_rest_has_no_record_keeps_its_time():
    three_seconds(rest_is_recorded=False)
    assert commits("-i 0.offcpu 1.offcpu 2.offcpu") == [(2000, 1400, True)]
