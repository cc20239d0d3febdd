# SPDX-License-Identifier: GPL-2.0
"""The recorder harms nothing, and goes on, when memory, the disk or the clock give trouble."""

import re
import signal

import pytest

from . import reader
from .outputs import SECOND, Profile
from .service import ask, copies, files, record
from .workloads import skip_rest_if_slow

EACH_SECOND = "--why --interval 1s -o log/trace.offcpu.gz"


@pytest.mark.icount
@pytest.mark.each_kernel("6.12")
@pytest.mark.machine(memory_mb=384)
@pytest.mark.parametrize(
    ("spare_kb", "comes"), [(4096, "during"), (18432, "during"), (18432, "before")]
)
def test_short_memory_kills_nobody(guest, spare_kb, comes):
    hog = f"started take_memory {spare_kb}; hog=$!"
    before, during = (hog, ":") if comes == "before" else ("", hog)
    script = f"{during}; rm -f log/*.gz; sleep 5; grep State /proc/$hog/status; kill $hog"
    output, messages = record(guest, script, before, EACH_SECOND)
    assert "sleeping" in output and "oom" not in guest.run("dmesg").stdout.lower()
    assert len(files(guest)) >= 5 and ask(guest, "").summary["duration_ns"] >= 5 * SECOND
    # KASAN takes so much of this guest's memory that it is short from the start.
    assert ("memory is short" in messages) == (comes == "before" or guest.kernel.checks_itself)


@pytest.mark.icount
def test_full_disk_costs_its_intervals_and_the_recorder_goes_on(guest):
    guest.run("mkdir log && mount -t tmpfs -o size=1m none log")
    try:
        result = guest.run(f"""
            (sleep 1.5; cat /dev/zero >log/filler; sleep 2; rm log/*) & offcpu-read {EACH_SECOND} 7
        """, 1)
        kept = files(guest)
    finally:
        guest.run("umount log")
    assert "No space left on device" in result.stderr and "the trace goes on" in result.stderr
    assert re.search(r"\d files? could not be written", result.stderr) and len(kept) >= 3


@pytest.mark.icount
def test_keep_leaves_room_on_a_disk_that_is_smaller(guest):
    guest.run("mkdir log && mount -t tmpfs -o size=288k none log")
    try:
        _, messages = record(guest, "sleep 20", options=f"{EACH_SECOND} --keep 1G")
        kept = files(guest)
    finally:
        guest.run("umount log")
    assert "nearly full" in messages and 1 <= len(kept) <= 8


HISTORY = [f"trace-20200101T00{minute:02}00.000Z.offcpu.gz" for minute in range(30)]
FILLERS = {
    "once": "cat /dev/zero >log/filler",
    "again and again": "while :; do cat /dev/zero >>log/filler; sleep 0.3; done",
    "slowly": "while :; do head -c 49152 /dev/zero >>log/filler; sleep 0.5; done",
}


@pytest.fixture
def history(guest):
    """Thirty old files, on a disk that has 300 KB free besides."""
    guest.run(
        "mkdir log && mount -t tmpfs -o size=540k none log && cd log"
        f" && head -c 8192 /dev/zero | tee {' '.join(HISTORY)} >/dev/null"
    )
    yield
    if guest.qemu.alive:
        guest.run("umount -l log")


@pytest.mark.icount
@pytest.mark.parametrize("filler", FILLERS)
def test_history_stays_when_another_program_fills_the_disk(guest, history, filler):
    recorder = "offcpu-read --comm sleep --interval 1s --keep 1G -o log/trace.offcpu.gz"
    result = guest.run(f"""
        (sleep 0.5; {FILLERS[filler]}) 2>/dev/null & filler=$!
        for seconds in 8 2 2 2; do {recorder} $seconds; done
        kill $filler; ls log
    """)
    assert [name for name in result.stdout.split() if name in HISTORY] == HISTORY[3:]
    assert "but for their oldest tenth" in result.stderr
    # With room again, the mark goes and nothing else does.
    after = guest.run(f"rm log/filler; mount -o remount,size=2m log; {recorder} 2; ls -A log")
    assert set(HISTORY[3:]) < set(after.stdout.split()) and ".kept" not in after.stdout


@pytest.mark.icount
def test_history_moves_on_after_another_program_has_given_the_room_back(guest, history):
    result = guest.run("""
        (sleep 10.5; head -c 49152 /dev/zero >log/filler; sleep 2; ls -A log; rm log/filler) &
        offcpu-read --comm sleep --interval 1s --keep 1G -o log/trace.offcpu.gz 40
    """)
    assert ".kept" in result.stdout and ".kept" not in guest.run("ls -A log").stdout
    assert not set(HISTORY[:10]) & set(files(guest))


@pytest.mark.icount
def test_oldest_files_go_as_usual_when_the_recorder_itself_fills_the_disk(guest, history):
    result = guest.run("offcpu-read --comm sleep --interval 1s --keep 1G -o log/trace.offcpu.gz 24")
    kept = files(guest)
    old = [name for name in kept if name in HISTORY]
    assert len(kept) - len(old) >= 24 and 15 < len(old) < 27 and old == HISTORY[-len(old):]
    assert "less is kept than --keep allows" in result.stderr


@pytest.mark.icount
@pytest.mark.ends_guest
@pytest.mark.slow
def test_step_back_of_the_clock_loses_nothing(guest):
    step = "date -s @$(($(date +%s) - 3600)) >/dev/null"
    during = f"sleep 5; {step}; sleep 1; held_lock 1 100 300; sleep 2; ls log"
    output, _ = record(guest, during, options=f"{EACH_SECOND} --interval 2s")
    whole = ask(guest, "--comm victim --cause lock")
    assert whole.summary["duration_ns"] == pytest.approx(8.4 * SECOND, abs=0.5 * SECOND)
    assert re.search(r"the clock was set back by (60|59|1\.00|3,?[56])", whole.stderr)
    [began] = re.findall(r"stalled (\d+)", output)
    begin, end = (guest.run(f"date -d @{int(began) // SECOND + s} +%FT%T").stdout for s in (0, 2))
    assert ask(guest, f"--from {begin.strip()} --to {end.strip()}").under("the_stall")

    # File names are told apart by their hour, so none may end during the trace.
    guest.run("rm -r log ready; date -s 12:30:00")
    during = f"sleep 8; date +%Y%m%dT%H; {step}; sleep 12"
    output, _ = record(guest, during, options=f"{EACH_SECOND} --keep 16K")
    skip_rest_if_slow(guest)
    kept = {name.removesuffix(".reduced") for name in files(guest) + copies(guest)}
    assert len(kept) > 1 and not [name for name in kept if output.strip() in name]


@pytest.mark.icount
def test_deleted_program_and_its_mount_are_let_go(guest):
    during = """
        mkdir disk; mount -t tmpfs none disk; cp $(which naps) disk; disk/naps 2 50000 >/dev/null
        sleep 1; rm disk/naps; ls -l /proc/$reader/fd | grep -c disk/naps; sleep 59; umount disk
    """
    output, _ = record(guest, during, options="--max-rate 100 -o log/trace.offcpu")
    assert output == "1\n"


@pytest.mark.icount
def test_program_of_exec_inherits_no_descriptor(guest):
    guest.write("look", b"#!/bin/sh\nls -l /proc/$$/fd >>seen\n")
    record(guest, "sleep 2", options=f"{EACH_SECOND} --exec ./look")
    files = set(re.findall(r" -> (.*)", guest.read("seen").decode()))
    assert (
        {"/dev/null", "/tmp/look"}
        <= files
        <= {"/dev/null", "/tmp/look", "/tmp/messages", "/tmp/seen"}
    )


def test_second_signal_ends_a_slow_output_whole(guest):
    guest.run("mkfifo slow")
    copier = guest.start("while [ ! -e enough ]; do dd bs=4k count=1 status=none; sleep 0.2; done"
                         " <slow >copy & exec 3<slow; wait; cat <&3 >>copy")
    workload = guest.start("exec idle_ticks 20 10 10")
    job = reader.start(guest, f"-p {workload.pid} --threshold 0 --format json -o slow")
    guest.run("sleep 2")
    job.signal(signal.SIGINT)
    job.wait_for("waiting for the last records")
    job.signal(signal.SIGINT)
    guest.run("touch enough")
    copier.wait()
    assert "a second signal ended the output early" in job.wait().stderr
    assert Profile(guest.read("copy").decode()).summary["lost"] > 100
