# SPDX-License-Identifier: GPL-2.0
"""Under --keep the recorder reduces its files, and an incident outlasts the file that had it."""

import re

import pytest

from . import service
from .outputs import SECOND
from .service import ask, copies, files, record

pytestmark = pytest.mark.icount

EACH_SECOND = f"{service.OPTIONS} --interval 1s"


def report(guest):
    return " ".join(guest.run("offcpu-read -i log --format report").stdout.split())


def test_incident_outlasts_its_file(guest):
    during = "sleep 1; held_lock 1 100 600; busy_server 8 14"
    _, messages = record(guest, during, options=f"{EACH_SECOND} --keep 160K")
    assert "offcpu-read: " not in messages and "nothing was lost" in messages
    assert int(guest.run("cat log/* | wc -c").stdout) <= 160 << 10
    assert len(copies(guest)) >= 15 and 2 <= len(files(guest)) < 13
    assert re.search(r"INCIDENTS? 1\. .* victim.* table_lock.* slow_step", report(guest))
    whole = ask(guest, "--why")
    assert whole.start["reduced"] and whole.summary["duration_ns"] > 15 * SECOND
    assert "unrecorded_ns" not in whole.summary


def test_stuck_reducer_holds_nothing_up_and_the_next_run_catches_up(guest):
    before = """
        offcpu-read --interval 1s -o log/trace.offcpu.gz --comm sleep 20 2>/dev/null
        last=$(ls log/* | tail -n 1); ls log | wc -l
    """
    # The reducer has a queue by now. Opening a FIFO in place of its last file never ends.
    during = """
        rm $last; mkfifo $last; sleep 10
        grep 'address space' /proc/$(pidof offcpu-reduce)/limits; rm $last
    """
    output, messages = record(guest, during, before, EACH_SECOND)
    earlier, limit = map(int, re.findall(r"\d+", output)[:2])
    assert limit < 512 << 20 and "nothing was lost" in messages
    assert len(files(guest)) >= earlier + 9 and len(copies(guest)) == earlier - 1
    assert not guest.run("pidof offcpu-reduce", None).stdout
    known = files(guest)
    guest.run("rm ready")
    record(guest, "sleep 15", options=f"{service.OPTIONS} --interval 1h")
    assert {f"{name}.reduced" for name in known} <= set(copies(guest))


def test_copies_stay_when_another_program_fills_the_disk(guest):
    old = [f"trace-20200101T00{minute:02}00.000Z.offcpu.gz" for minute in range(30)]
    reduced = [f"{name}.reduced" for name in old]
    try:
        result = guest.run(f"""
            mkdir log && mount -t tmpfs -o size=700k none log && cd log
            head -c 4096 /dev/zero | tee {' '.join(reduced)} >/dev/null
            head -c 16384 /dev/zero | tee {' '.join(old[20:])} >/dev/null; cd ..
            (sleep 0.5; while :; do cat /dev/zero >>log/filler; sleep 0.3; done) 2>/dev/null &
            for seconds in 5 2; do offcpu-read {EACH_SECOND} $seconds; done
            kill $!; ls log
        """)
    finally:
        guest.run("umount -l log")
    left = set(result.stdout.split())
    assert left >= {*reduced, *old[22:]} and old[20] not in left
