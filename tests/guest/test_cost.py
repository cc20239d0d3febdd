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
