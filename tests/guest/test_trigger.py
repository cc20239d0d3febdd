# SPDX-License-Identifier: GPL-2.0
"""--trigger writes a file for a stall, and for nothing else."""

import re

import pytest

from .outputs import MS, SECOND, Profile
from .service import ask, exact_lengths_ms, files, record
from .summaries import first_screen, without_ids

pytestmark = pytest.mark.icount
TRIGGER = "--trigger 300ms --max-rate 500 -o log/stall.offcpu"


def test_stall_gets_one_file_with_its_window_and_its_chain(guest):
    during = "sleep 12; ls log; held_lock 1 2000 400 >/dev/null; sleep 8"
    output, messages = record(
        guest, during, "started idle_ticks 10 700 900", f"{TRIGGER} --window 4s -o log/stall.txt"
    )
    recording, text = files(guest)
    assert output == "" and re.search(r"a stall: victim \d+ has waited .*lock table_lock", messages)
    profile = ask(guest, "", f"log/{recording}")
    [begin_ns, *_] = [wait.begin_ns for wait in profile.under("the_stall")]
    assert 4 * SECOND <= begin_ns - profile.start["time_ns"] <= 6 * SECOND
    assert exact_lengths_ms(profile.under("the_stall")) == pytest.approx([400], abs=10)
    shown = guest.run(f"offcpu-read -i log/{recording} --why --comm victim --format report").stdout
    assert re.match(r".* waited .* is for holder .* in .*slow_step", first_screen(shown))
    # On a slow kernel, a thread also waits before it has its name.
    screen = without_ids(first_screen(shown))
    assert "holder/victim waits for a lock" in screen or guest.kernel.checks_itself
    assert b"the_stall" in guest.read(f"log/{text}")


@pytest.mark.each_kernel("6.1-compat", "6.12")
def test_hang_gets_one_file_while_it_lasts(guest):
    during = "held_lock 1 2000 100000 & sleep 3.2; ls log; sleep 12"
    output, _ = record(guest, during, options=TRIGGER)
    assert output.split() == files(guest) and len(files(guest)) == 1
    wait = ask(guest, "--comm victim").under("the_stall")[-1]
    assert wait.open and wait.line["holder"]["comm"] == "holder"


def test_stall_that_crosses_the_parts_of_the_window_is_one_wait(guest):
    options = "--trigger 3s --window 2s --comm victim -o log/stall.offcpu -o log/stall.jsonl"
    during = "sleep 3; held_lock 1 500 3020 >/dev/null; sleep 3"
    _, messages = record(guest, during, options=options)
    assert "nothing matches" not in messages
    listed, recording = files(guest)
    live = Profile(guest.read(f"log/{listed}").decode())
    for profile in (live, ask(guest, "", f"log/{recording}")):
        [stall] = [wait for wait in profile.under("the_stall") if wait.state == "S"]
        assert stall.duration_ns == pytest.approx(3020 * MS, abs=10 * MS) and not stall.open


def test_name_that_matches_nothing_gets_one_warning(guest):
    _, messages = record(guest, "sleep 5", options=f"{TRIGGER} --window 2s --comm nobody")
    assert messages.count("nothing matches --comm 'nobody'") == 1


def test_storm_of_stalls_makes_few_files(guest):
    options = f"{TRIGGER} --window 1s --max-rate 100"
    _, messages = record(guest, "held_lock 40 100 400 >/dev/null", options=options)
    assert len(files(guest)) == 10 and re.search(r"\d+ stalls got no file", messages)


def test_waits_that_are_not_selected_write_nothing(guest):
    _, messages = record(guest, "held_lock 1 100 400", options=f"{TRIGGER} --cause fsync")
    assert files(guest) == [] and "nothing was written" in messages
