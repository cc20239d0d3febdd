# SPDX-License-Identifier: GPL-2.0
"""A wait that repeats an earlier one needs no whole record, and is never taken for another."""

from collections.abc import Callable

import pytest

from vm.guest import Guest

from . import workloads
from .outputs import MS, Wait, parse_folded
from .summaries import Report, flame_total

pytestmark = pytest.mark.icount

PARAMETERS = "/sys/module/offcpu/parameters"
ROUNDS = 140
WHAT_DIFFERS: dict[str, Callable[[Wait], str]] = {
    "caller": lambda wait: wait.user[1],
    "name": lambda wait: wait.comm,
    "object": lambda wait: wait.line["object"]["name"].removeprefix("/tmp/"),
    "waker": lambda wait: wait.line["waker"]["comm"],
}


def counter(guest: Guest, name: str) -> int:
    return int(guest.read(f"{PARAMETERS}/{name}"))


def is_waiting_of(measured: workloads.Measured, ns: float) -> bool:
    """A part of each switch counts as the thread's CPU time too. The margin is for rounding."""
    return (measured.ns - measured.cpu_ns) * 0.998 <= ns <= measured.ns * 1.002


def check_waits(guest: Guest, kind: str, options: str = "") -> None:
    """A wait's length says which of the two it was."""
    guest.run("mkfifo brief lengthy")
    profile, measured = workloads.profile_of(
        guest, f"repeats {kind} {ROUNDS}", f"--threshold 0 {options}"
    )
    thread = measured[0].tid
    first, last = min(m.first for m in measured), max(m.last for m in measured)
    sleeps = [
        wait for wait in profile.waits
        if wait.tid == thread and wait.state == "S" and first < wait.time_ns < last
    ]
    assert len(sleeps) == ROUNDS
    for wait in sleeps:
        assert WHAT_DIFFERS[kind](wait) == ("lengthy" if wait.sleep_ns > 35 * MS else "brief")


@pytest.mark.parametrize("kind", [
    pytest.param("caller", marks=pytest.mark.each_kernel), "name", "object", "waker",
])
def test_waits_that_differ_in_one_thing_stay_apart(guest: Guest, kind: str) -> None:
    check_waits(guest, kind)
    assert counter(guest, "repeats") > ROUNDS / 3
    assert counter(guest, "summed_repeats") == 0


def test_whole_records_can_be_asked_for(guest: Guest) -> None:
    guest.run(f"echo 1 >{PARAMETERS}/whole_records")
    check_waits(guest, "caller")
    assert counter(guest, "repeats") == 0


@pytest.mark.parametrize(("kind", "options"), [
    ("caller", ""), ("caller", "--unwind fp"), ("name", ""),
])
def test_sums_give_each_stack_its_own_time(guest: Guest, kind: str, options: str) -> None:
    result = guest.run(f"offcpu-read --threshold 0 {options} -o out.folded -- repeats {kind} 140")
    stacks = parse_folded(guest.read("out.folded").decode())
    for measured in workloads.measurements(result.stdout):
        total_us = sum(us for frames, us in stacks.items() if measured.name in frames)
        assert is_waiting_of(measured, 1000 * total_us)
    assert counter(guest, "summed_repeats") > ROUNDS / 4


@pytest.mark.each_kernel
def test_sums_of_threads_that_outlast_the_trace_are_not_lost(guest: Guest) -> None:
    pid = guest.start("exec repeats even 1000000").pid
    guest.run(f"offcpu-read -p {pid} -o out.folded 5")
    assert sum(parse_folded(guest.read("out.folded").decode()).values()) == pytest.approx(
        5_000_000, rel=0.01
    )
    assert counter(guest, "summed_repeats") > 50


def test_long_sum_finds_room_in_a_ring_that_short_waits_have_filled(guest: Guest) -> None:
    guest.write("load", b"""
        repeats even 1000 &
        sleep 10
        kill -STOP $PPID
        for i in $(seq 200); do usleep 100; done
        kill $!
        wait
        kill -CONT $PPID
    """)
    result = guest.run("offcpu-read --threshold 0 --buffer-size 16K -o out.folded -- sh load")
    stacks = parse_folded(guest.read("out.folded").decode())
    assert "because a ring was full" in result.stderr
    assert sum(us for frames, us in stacks.items() if "even" in frames) == pytest.approx(
        10_000_000, rel=0.05
    )


def test_like_sleeps_keep_their_count_percentiles_and_the_longest(guest: Guest) -> None:
    result = guest.run(
        "sleep 3; COLUMNS=300 offcpu-read -o out.report --format report -- repeats even 200"
    )
    [measured] = workloads.measurements(result.stdout)
    report = Report(guest.read("out.report").decode())
    row = report.row("CAUSE", "sleep")
    assert counter(guest, "summed_repeats") > 150
    assert row.count == 200
    assert is_waiting_of(measured, row.total_ns)
    assert (row.typical_ns or row.p50_ns) == pytest.approx(40 * MS, rel=0.02)
    longest_ns = max(wait.ns for wait in report.longest())
    assert row.max_ns == longest_ns == pytest.approx(80 * MS, rel=0.01)


def test_page_has_the_time_of_like_sleeps(guest: Guest) -> None:
    result = guest.run("sleep 3; offcpu-read -o out.html -- repeats even 200")
    [measured] = workloads.measurements(result.stdout)
    assert counter(guest, "summed_repeats") > 150
    assert flame_total(guest.read("out.html").decode()) == pytest.approx(measured.ns, rel=0.01)


def test_output_that_lists_each_wait_gets_no_sums(guest: Guest) -> None:
    guest.run("offcpu-read -o out.folded -o out.jsonl -- repeats even 60")
    assert counter(guest, "repeats") > 20
    assert counter(guest, "summed_repeats") == 0
