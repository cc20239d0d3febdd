# SPDX-License-Identifier: GPL-2.0
"""Waits have the length, the state and the owner that the workload saw."""

import signal

import pytest

from vm.guest import Guest

from . import workloads
from .outputs import MS, SECOND, weight
from .reader import Trace
from .workloads import Gated

RT_TICK_THREADS = ("ktimers/1", "rcuc/1")


@pytest.mark.icount
def test_sleep_command_waits_a_second_in_nanosleep(guest: Guest) -> None:
    profile = Trace(guest, "-- sleep 1").finish()
    [wait] = [w for w in profile.waits if w.state == "S" and w.in_kernel("nanosleep")]
    thread = profile.thread(wait.tid)
    assert (wait.comm, wait.sampled, wait.open) == ("sleep", False, False)
    assert profile.tids == {wait.tid}
    # sleep does not time itself, but its timer cannot fire early.
    assert SECOND - thread["oncpu_ns"] - thread["runq_ns"] <= wait.duration_ns
    assert wait.duration_ns <= thread["traced_ns"]
    assert wait.sleep_ns > wait.runq_ns > 0
    assert "waker" in wait.line and "preempted_by" not in wait.line


@pytest.mark.icount
def test_short_waits_keep_their_share_when_sampled(guest: Guest) -> None:
    workload = Gated(guest, "two_waits 1000")
    traces = [Trace(guest, f"-p {workload.pid} {option}") for option in ("--threshold 0", "")]
    brief, longer = workload.run()
    exact, sampled = (trace.finish() for trace in traces)

    assert not any(wait.sampled for wait in exact.waits)
    for measured, call in ((brief, "nanosleep"), (longer, "select")):
        waits = exact.under(measured.name)
        sleeps = [wait for wait in waits if wait.state == "S"]
        assert measured.allows(weight(waits))
        assert len(sleeps) == measured.sleeps
        assert all(wait.in_kernel(call) for wait in sleeps)

    shares = [
        weight(p.under(brief.name)) / weight(p.under(brief.name) + p.under(longer.name))
        for p in (exact, sampled)
    ]
    assert shares[1] == pytest.approx(shares[0], abs=0.06)
    assert sampled.summary["threshold_ns"] == 10 * MS
    records = sampled.under(brief.name) + sampled.under(longer.name)
    assert len(records) <= (longer.last - brief.first) / (10 * MS) + 2
    assert any(wait.sampled for wait in sampled.waits)
    for wait in sampled.waits:
        assert wait.open or wait.sampled == (wait.duration_ns < 10 * MS)


@pytest.mark.each_kernel
def test_sleeps_that_change_cpu_are_each_counted_once(guest: Guest) -> None:
    profile, [measured] = workloads.profile_of(guest, "migrating 100", "--threshold 0 --state S")
    waits = profile.under("sleep_and_migrate")
    assert len(waits) == measured.sleeps == 100
    assert {wait.cpu for wait in waits} == {0, 1}
    preempted_ns = profile.thread(measured.tid)["filtered_ns"]
    assert measured.least_ns - preempted_ns <= weight(waits) <= measured.ns


@pytest.mark.each_kernel
def test_two_spinners_on_a_cpu_preempt_each_other(guest: Guest) -> None:
    profile, spinners = workloads.profile_of(guest, "spinners 1 1500", "--threshold 0")
    for spinner, other in (spinners, reversed(spinners)):
        waits = spinner.waits(profile)
        assert {wait.state for wait in waits} == {"R"}
        assert all(wait.sleep_ns == 0 and "waker" not in wait.line for wait in waits)
        most_ns = spinner.ns - spinner.cpu_ns
        # Such a kernel leaves interrupts out of a thread's CPU time, although it does not wait.
        least_ns = other.cpu_ns if guest.kernel.has("IRQ_TIME_ACCOUNTING") else most_ns
        assert 0.9 * least_ns <= weight(waits) <= 1.1 * most_ns
        assert weight(waits) / spinner.ns == pytest.approx(0.5, abs=0.15)
        rival = {"pid": other.pid, "tid": other.tid, "comm": "spinners"}
        # Kernel threads and the reader take the CPU now and then too.
        by_rival = weight(w for w in waits if w.line["preempted_by"] == rival)
        # On PREEMPT_RT the tick that ends a turn wakes a thread, which then comes between.
        by_tick = weight(w for w in waits if w.line["preempted_by"]["comm"] in RT_TICK_THREADS)
        assert by_rival > 0 and by_rival + by_tick > weight(waits) / 2
        assert weight(w for w in waits if "spin_until" in w.user) > weight(waits) * 0.9


@pytest.mark.each_kernel("5.10", "6.12")
def test_idle_system_shows_no_idle_tasks_or_workers(guest: Guest) -> None:
    traces = [
        Trace(guest, f"--threshold 0 {states}") for states in ("", "--state D", "--state I")
    ]
    guest.run("sleep 1")
    everything, in_d, in_i = [trace.stop() for trace in traces]

    assert everything.waits and 0 not in everything.tids
    assert traces[0].job.pid not in {thread["pid"] for thread in everything.threads}
    assert "I" not in {wait.state for wait in everything.waits}
    assert {wait.state for wait in in_d.waits} <= {"D", "IO"}
    for wait in in_d.waits:
        callers = [name for name in wait.kernel if "sched" not in name and "switch" not in name]
        assert callers[:1] != ["worker_thread"], wait
    # Before 4.14, idle workers slept interruptibly.
    if " I " in guest.run("cat /proc/[0-9]*/stat", status=None).stdout:
        assert {wait.state for wait in in_i.waits} == {"I"}
        assert any("worker_thread" in wait.kernel for wait in in_i.waits)


@pytest.mark.each_kernel
def test_stopped_process_waits_in_state_t(guest: Guest) -> None:
    workload = Gated(guest, "naps 1 1000")
    trace = Trace(guest, f"-p {workload.pid} --state T")
    workload.job.signal(signal.SIGSTOP)
    guest.run(f"until grep -q stopped /proc/{workload.pid}/status; do :; done; sleep 0.1")
    workload.job.signal(signal.SIGCONT)
    workload.run()
    [wait] = trace.finish().waits
    assert wait.state == "T" and wait.duration_ns >= 100 * MS


@pytest.mark.icount
def test_wait_that_spans_the_trace_is_open_or_filtered(guest: Guest) -> None:
    blocked = guest.start("exec sleep 1000000000")
    guest.run(f"until grep -q nanosleep /proc/{blocked.pid}/stack; do :; done")
    profile = Trace(guest, f"-p {blocked.pid} 0.3").finish()
    [wait] = profile.waits
    assert wait.open and wait.state == "S"
    assert wait.weight_ns == profile.thread(blocked.pid)["traced_ns"] >= 250 * MS

    profile = Trace(guest, f"-p {blocked.pid} --no-open-waits 0.3").finish()
    thread = profile.thread(blocked.pid)
    assert profile.waits == []
    assert thread["filtered_ns"] == thread["traced_ns"] >= 250 * MS
