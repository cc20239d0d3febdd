# SPDX-License-Identifier: GPL-2.0
"""The cost of a context switch, counted in instructions by the method of docs/cost.md."""

import pytest

from bench import cases, switches
from vm.guest import Guest

# Of the module alone. The reader's share moves with the few waits that happen to be sampled.
# The figure moves with where the threads' slots fall, and with the scheduler's own paths.
MOST_IN_THE_MODULE = 215
MOST_WITH_WHY = 400
# Chains, a request and a call: both ends of the connection are in the guest.
MOST_FOR_A_ROUND_TRIP = 3200
MOST_FOR_A_BLOCK_REQUEST = 400
# Under the default report, as parts of the work's own instructions.
MOST_WITH_THE_REPORT = {
    cases.ROUND_TRIPS: 0.095, cases.PGBENCH: 0.14, cases.BUSY_REDIS: 0.13, cases.NGINX: 0.095,
}
# The reader's part of the CPU's time. These runtimes' own work moves too much to be subtracted.
MOST_BESIDE_A_RUNTIME = {cases.GO: 0.11, cases.JAVA: 0.09}
# Of the reader alone, because what the kernel takes for a fork moves by as much as all the rest.
MOST_FOR_A_SHELL = 0.06

pytestmark = [pytest.mark.only_on("6.12"), pytest.mark.icount]


def added_by(guest: Guest, profiler: cases.Profiler) -> tuple[float, float]:
    """Instructions in each switch: in all, and in the reader."""
    # The kernel calibrates its clock again in the first seconds after a boot.
    guest.run("sleep 8")
    untraced = switches.measure(guest, cases.PING_PONG, cases.Profiler("none", scale=1 / 16), 3)
    traced = switches.measure(guest, cases.PING_PONG, profiler, repeats=3)
    added = (traced.busy_ns - untraced.busy_ns) / untraced.switches
    in_reader = traced.reader_ns / untraced.switches
    print(f"{added:.0f} instructions are added, {in_reader:.0f} of them by the reader")
    return added, in_reader


def test_module_at_the_defaults_adds_few_instructions_to_a_switch(guest: Guest) -> None:
    added, in_reader = added_by(guest, cases.Offcpu("offcpu", "", 3 / 16))
    # Reading the clock and two threads' slots cannot take fewer than 100.
    assert 100 < added - in_reader <= MOST_IN_THE_MODULE


@pytest.mark.slow
def test_why_adds_few_instructions_to_a_switch(guest: Guest) -> None:
    assert 100 < added_by(guest, cases.WHY)[0] <= MOST_WITH_WHY


def under_the_report(guest: Guest, work: cases.Work) -> tuple[float, float]:
    """The parts of the work's instructions that are added: in all, and in the reader."""
    switches.provide(guest, work)
    guest.run("sleep 8")
    untraced = switches.measure(guest, work, cases.NONE)
    # What the reader unwinds for the first time falls by chance in the short run or the long one.
    traced = switches.measure(guest, work, cases.REPORT, repeats=2)
    added, in_reader = traced.busy_ns / untraced.busy_ns - 1, traced.reader_ns / untraced.busy_ns
    print(f"{added:.1%} are added, {in_reader:.1%} by the reader")
    return added, in_reader


@pytest.mark.slow
@pytest.mark.machine(memory_mb=3072)
@pytest.mark.parametrize("work", MOST_WITH_THE_REPORT, ids=lambda work: work.name)
def test_report_adds_few_instructions_to_a_server(guest: Guest, work: cases.Work) -> None:
    # Following each request takes more than this.
    assert 0.02 < under_the_report(guest, work)[0] <= MOST_WITH_THE_REPORT[work]


@pytest.mark.slow
@pytest.mark.machine(memory_mb=3072)
@pytest.mark.parametrize("work", MOST_BESIDE_A_RUNTIME, ids=lambda work: work.name)
def test_reader_takes_little_of_the_cpu_beside_a_runtime(guest: Guest, work: cases.Work) -> None:
    switches.provide(guest, work)
    traced = switches.measure(guest, work, cases.REPORT, repeats=2)
    share = traced.reader_ns / traced.elapsed_ns
    print(f"the reader takes {share:.1%}")
    assert 0.005 < share <= MOST_BESIDE_A_RUNTIME[work]


@pytest.mark.slow
def test_report_adds_few_instructions_to_a_shell(guest: Guest) -> None:
    assert 0.01 < under_the_report(guest, cases.SHELL)[1] <= MOST_FOR_A_SHELL


def test_requests_add_few_instructions_to_a_round_trip(guest: Guest) -> None:
    load = "web tcp threads 1 keep a:1:3000:0"
    untraced, traced = (
        int(guest.run(f"sleep 8; {reader} {load}").stdout.split()[2])
        for reader in ("", "offcpu-read --why -o x.offcpu --")
    )
    print(f"{traced - untraced} instructions are added to the median of {untraced}")
    assert 500 < traced - untraced <= MOST_FOR_A_ROUND_TRIP


def test_disks_add_few_instructions_to_a_block_request(guest: Guest) -> None:
    # This disk completes a request at once, so there is no switch.
    guest.load_drivers("null_blk", options="irqmode=0")
    untraced, plain, traced = (
        int(guest.run(f"sleep 8; {reader} time_blocks 1000 /dev/nullb0").stdout)
        for reader in ("", "offcpu-read -o x.offcpu --", "offcpu-read --why -o x.offcpu --")
    )
    guest.run("rmmod null_blk")
    print(f"to {untraced} instructions, a trace adds {plain - untraced},"
          f" and one with chains {traced - untraced}")
    assert 100 < traced - untraced <= MOST_FOR_A_BLOCK_REQUEST
    assert plain - untraced < 100
