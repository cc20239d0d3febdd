# SPDX-License-Identifier: GPL-2.0
"""A trace's report follows chains with no flag, and leaves the outputs beside it as they were."""

import re

import pytest

from .outputs import Profile
from .summaries import without_ids

REPORT = "COLUMNS=1000 offcpu-read --format report"


def finding_of(guest, command):
    return without_ids(guest.run(command).stdout.split("\n\n")[0])


def test_outputs_beside_a_report_have_only_the_selected_threads(guest):
    # The wait that the end of a trace cuts may have no holder, so it must be a small part.
    guest.start("exec held_lock 1000 4 40")
    finding = finding_of(guest, f"sleep 1; {REPORT} --comm victim -o - -o x.offcpu -o x.folded 2")
    assert re.search(r" for a lock .*; held by holder .* is for holder, .* slow_step", finding)
    profile = Profile(guest.run("offcpu-read -i x.offcpu --format json").stdout)
    assert {wait.line["comm"] for wait in profile.waits} == {"victim"}
    assert b"the_stall" in guest.read("x.folded") and b"slow_step" not in guest.read("x.folded")
    for options in "-i x.offcpu", "--no-why --comm victim 1", "--threshold 0 --comm victim 1":
        finding = finding_of(guest, f"{REPORT} {options}")
        assert "held by holder" in finding and "In the end" not in finding


# Otherwise the first release is slow, as its code is being translated, and looks like work.
@pytest.mark.icount
@pytest.mark.parametrize("gap_ms", [0, 50])
def test_spare_workers_at_an_accept_lock_are_no_finding(guest, gap_ms):
    guest.start(f"exec accept_lock {gap_ms}")
    finding = finding_of(guest, f"sleep 1; {REPORT} --comm accept_lock 2")
    assert re.match(r"Nothing stands out|accept_lock waited .{3,9} in sleeps,", finding)


def test_client_that_polls_a_socket_pair_leads_to_its_server(guest):
    guest.start("exec pair_client")
    finding = finding_of(guest, f"sleep 1; {REPORT} --comm asker 2")
    assert re.match(r"asker waited .* is for answerer, which sleeps in .*look_up", finding)
