# SPDX-License-Identifier: GPL-2.0
"""Waits that cross the start or end of a trace are reported, without waking their threads."""

import re
import signal
from collections.abc import Iterator

import pytest

from vm.guest import Guest

from . import reader
from .outputs import MS, Profile, Wait, has_run
from .reader import Trace
from .workloads import Gated, await_rest, measurements


def open_ends(wait: Wait) -> set[str]:
    ends = {key for key in ("open_start", "open_end") if key in wait.line}
    assert all(wait.line[key] is True for key in ends) and wait.open == bool(ends)
    return ends


def open_sleep(profile: Profile, function: str) -> Wait:
    [wait] = [wait for wait in profile.under(function) if wait.open]
    assert wait.state == "S" and not wait.sampled and not wait.line["truncated"]
    return wait


@pytest.mark.each_kernel
def test_waits_are_clipped_to_the_trace_and_marked(guest: Guest) -> None:
    workload = Gated(guest, "open_waits 1000")
    await_rest(guest, workload.pid)
    guest.run("sleep 0.5")
    trace = Trace(guest, f"-p {workload.pid}")
    workload.release()
    workload.job.wait_for("blocks from_halfway")
    await_rest(guest, workload.pid)
    guest.run("sleep 1")
    profile = trace.stop()
    said = workload.job.stdout()
    blocked = {
        name: (int(tid), int(ns)) for name, tid, ns in re.findall(r"blocks (\S+) (\d+) (\d+)", said)
    }
    first_half, woken = sorted(measurements(said), key=lambda measured: measured.name)
    whole, early, late = waits = [
        open_sleep(profile, name) for name in ("throughout", "until_halfway", "from_halfway")
    ]

    assert [open_ends(wait) for wait in waits] == [
        {"open_start", "open_end"}, {"open_start"}, {"open_end"}
    ]
    for wait in waits:
        assert wait.tid == blocked[wait.user[0]][0]
        assert wait.in_kernel("pipe_read") and wait.line["syscall"] == "read"
        assert "futex" not in wait.line
    assert has_run(late.user, "from_halfway", "main") and len(whole.user) > 1

    assert whole.begin_ns < first_half.first and early.begin_ns < first_half.first
    assert whole.time_ns == late.time_ns == profile.end_ns
    assert whole.sleep_ns == profile.thread(whole.tid)["traced_ns"]
    assert first_half.last <= early.time_ns <= woken.last
    assert blocked["from_halfway"][1] <= late.begin_ns <= profile.end_ns - 1000 * MS

    assert early.line["waker"]["tid"] == workload.pid
    assert "waker" not in whole.line and "waker" not in late.line
    assert open_ends(first_half.the_sleep(profile)) == set()

    # An age comes from the scheduler's clock, which is not quite the monotonic one.
    for wait in (whole, early):
        oldest = wait.begin_ns - blocked[wait.user[0]][1]
        assert 500 * MS * 0.95 <= wait.line["age_ns"] <= oldest * 1.05
    assert "age_ns" not in late.line


@pytest.mark.icount
def test_deadlock_among_parked_threads_shows_who_wants_which_lock(guest: Guest) -> None:
    workload = Gated(guest, "deadlock 500")
    await_rest(guest, workload.pid)
    profile = Trace(guest, f"-p {workload.pid} 0.3").finish()
    wanted = re.findall(r"wants (\S+) (\d+) (\S+)", workload.job.stdout())

    assert len(wanted) == 2
    for function, tid, lock in wanted:
        wait = open_sleep(profile, function)
        assert (wait.tid, wait.line["syscall"], wait.line["futex"]) == (int(tid), "futex", lock)
        assert "mutex_lock" in wait.user[wait.user.index(function) - 1]
        assert wait.in_kernel("futex")
    parked = profile.under("await_work")
    assert len({wait.tid for wait in parked}) == 500 and len(profile.waits) == 503
    assert len({wait.line["futex"] for wait in parked}) == 1
    assert all(open_ends(wait) == {"open_start", "open_end"} for wait in profile.waits)


@pytest.mark.each_kernel("5.10", "6.12")
def test_sleepers_are_read_without_being_woken(guest: Guest) -> None:
    workload = Gated(guest, "deadlock 3")
    await_rest(guest, workload.pid)
    look = f"grep -E '^(State|...Pnd)|ctxt_switches' /proc/{workload.pid}/task/*/status"
    before = guest.run(look).stdout
    for options in ("--unwind dwarf --wakers --wall", "--unwind fp"):
        profile = Trace(guest, f"-p {workload.pid} {options} 0.1").finish()
        assert len(profile.waits) == 6 and all(wait.user and wait.kernel for wait in profile.waits)
        assert guest.run(look).stdout == before


@pytest.fixture
def stuck_target(guest: Guest) -> Iterator[Gated]:
    """A workload that blocks with its mmap lock held, once it is released."""
    workload = Gated(guest, "mmap_lock_stuck /mnt/file")
    guest.run("fsfreeze --freeze /mnt")
    yield workload
    if guest.qemu.alive:
        guest.run("fsfreeze --unfreeze /mnt")


def get_stuck(guest: Guest, workload: Gated) -> None:
    workload.release()
    stuck = f"cat /proc/{workload.pid}/task/*/stat | grep -c ') D '"
    # The workload's writers need idle CPUs.
    guest.run(f"sleep 0.3; until [ $({stuck}) = 7 ]; do sleep 0.3; done")


def check_stuck(guest: Guest, workload: Gated, profile: Profile) -> None:
    stuck = [wait for wait in profile.waits if wait.pid == workload.pid and wait.state == "D"]
    fault, *writers = sorted((w for w in stuck if "open_end" in w.line), key=lambda wait: wait.tid)
    assert fault.in_kernel("page_mkwrite") and "syscall" not in fault.line
    assert [w.in_kernel("mprotect") and w.line["syscall"] for w in writers] == ["mprotect"] * 6
    assert str(workload.pid) in profile.stderr.partition("\n")[2]
    # The reader has ended, and whoever reads the target's memory still hangs.
    assert guest.start(f"exec cat /proc/{workload.pid}/cmdline").poll() is None


@pytest.mark.each_kernel("5.10", "6.12")
@pytest.mark.machine(disk_iops=50)
def test_target_stuck_on_its_mmap_lock_does_not_block_the_reader(
    guest: Guest, stuck_target: Gated
) -> None:
    get_stuck(guest, stuck_target)
    check_stuck(guest, stuck_target, Trace(guest, f"-p {stuck_target.pid} 0.5").finish())


@pytest.mark.machine(disk_iops=50)
def test_interrupt_ends_a_trace_whose_target_got_stuck(guest: Guest, stuck_target: Gated) -> None:
    trace = Trace(guest, "--threshold 0")
    get_stuck(guest, stuck_target)
    check_stuck(guest, stuck_target, trace.stop(signal.SIGINT))


@pytest.mark.only_on("6.12")
@pytest.mark.machine(disk_iops=50)
@pytest.mark.slow
def test_stuck_target_gets_one_helper_that_is_idle(guest: Guest, stuck_target: Gated) -> None:
    get_stuck(guest, stuck_target)
    service = reader.start(guest, f"-p {stuck_target.pid} --interval 1s -o part.offcpu")
    guest.run("until [ $(ls | grep -c ^part) -ge 2 ]; do sleep 0.1; done")
    helpers = "cat /proc/[0-9]*/stat 2>/dev/null | grep -c '(offcpu-[a-z]*) D'; true"
    assert guest.run(helpers).stdout == "1\n"
    waits = Trace(guest, "--comm offcpu-read,offcpu-helper --state D 0.2").finish().waits
    assert {wait.line["cause"] for wait in waits if "open_end" in wait.line} == {"idle"}
    service.signal(signal.SIGINT)
    service.wait()
    assert guest.run(helpers).stdout == "0\n"
