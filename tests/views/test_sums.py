# SPDX-License-Identifier: GPL-2.0
"""Sums in recordings: a proven one keeps its longest waits, and a report admits an unproven one."""

import re

import pytest

from guest.outputs import MS, SECOND, weight
from guest.summaries import Report, first_screen

from . import reader
from .recording import Recording

DOUBT = "is in sums of an earlier release"
DATABASE = {"object": "tcp 10.0.0.5:5432", "kind": "socket", "evidence": "answer"}


def ten_timeouts(proven, chains=False, **more):
    """They take a second each, from 1 s on. The longest of a proven sum is its fourth."""
    made = Recording(chains=chains)
    made.wait(SECOND, SECOND, "main ask", "do_sys_poll", waker="hardirq", **more)
    longest = (6 * SECOND, 1006 * MS, 2 * SECOND, 900_000) if proven else None
    made.wait(11 * SECOND, SECOND, "main ask", "do_sys_poll", waker="hardirq", runq_ns=MS,
              weight_ns=10 * SECOND, span_ns=10 * SECOND, longest=longest, **more)
    return made.save("x.offcpu")


def report(options):
    return reader.output(f"{options} --format report", COLUMNS="300")


def test_proven_sum_gives_its_longest_waits_with_their_times():
    text = report(f"-i {ten_timeouts(True, attributes=DATABASE)}")
    shown = Report(text)
    assert DOUBT not in text
    network = shown.row("CAUSE", "network")
    assert (network.count, network.max_ns) == (11, 1010 * MS)
    assert shown.row("CAUSE", "cpu").max_ns == 900_000
    longest = [(wait.ns, wait.began) for wait in shown.longest()]
    assert longest == [(1010 * MS, "14:00:03.994"), (900_000, "14:00:08.999")]
    line = reader.profile("-i x.offcpu").waits[1].line
    assert line["proven"] and line["longest_sleep"] == {
        "time_ns": line["time_ns"] - 6 * SECOND, "duration_ns": 1006 * MS
    }


def test_span_without_a_sums_longest_wait_does_not_list_it():
    ten_timeouts(True, attributes=DATABASE)
    assert "14:00:03.994" in report("-i x.offcpu --from 3s --to 6s")
    assert "14:00:03.994" not in report("-i x.offcpu --from 6s --to 8s")
    assert weight(reader.profile("-i x.offcpu --from 6s --to 8s").waits) == 2 * SECOND


def test_span_inside_one_wait_of_a_sum_gives_that_wait():
    [wait] = reader.profile(f"-i {ten_timeouts(True)} --from 6.2s --to 6.7s").waits
    assert (wait.sampled, wait.open, wait.duration_ns) == (False, True, 500 * MS)


@pytest.mark.parametrize("options", ["", "--why"])
def test_finding_that_rests_on_an_unproven_sum_says_so(options):
    ten_timeouts(False, chains=True, attributes=DATABASE)
    assert DOUBT in first_screen(report(f"-i x.offcpu {options}"))


def test_unproven_idle_time_is_admitted_where_nothing_stands_out():
    ten_timeouts(False, attributes={"evidence": "request"})
    shown = first_screen(report("-i x.offcpu"))
    assert re.match(rf"Nothing stands out.* 10\.0 s of the idle time {DOUBT}", shown)
