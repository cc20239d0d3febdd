# SPDX-License-Identifier: GPL-2.0
"""Under load, totals stay right, and what is lost is counted."""

import re
import signal

import pytest

from vm.guest import Guest

from . import workloads
from .outputs import MS, SECOND, has_run, weight
from .reader import Trace


@pytest.mark.each_kernel("6.1-compat", "6.12")
def test_full_ring_counts_what_it_drops(guest: Guest) -> None:
    workload = workloads.Gated(guest, "naps 1000 500")
    trace = Trace(
        guest, f"-p {workload.pid} --buffer-size 16K --threshold 0 --state S --no-open-waits"
    )
    trace.job.signal(signal.SIGSTOP)
    naps = workload.run()
    trace.job.signal(signal.SIGCONT)
    profile = trace.finish()

    lost = profile.summary["lost"]
    assert lost > 0 and profile.waits
    assert len(profile.waits) + lost == sum(nap.sleeps for nap in naps)
    assert profile.summary["lost_ns"] == profile.thread(workload.pid)["lost_ns"] > 0
    assert re.search(rf"\b{lost}\b", profile.stderr) and "--buffer-size" in profile.stderr


def test_400_messaging_processes_are_all_named(guest: Guest) -> None:
    profile, members = workloads.profile_of(guest, "messaging 10 5")
    assert len(members) == 400
    assert (profile.summary["lost"], profile.summary["untracked_threads"]) == (0, 0)
    assert {wait.comm for wait in profile.waits} == {"messaging"}
    found = {
        (wait.pid, wait.user[0]) for wait in profile.waits
        if has_run(wait.user, "take_part", "start_group", "main") and wait.in_kernel("pipe_")
    }
    assert found >= {(member.pid, member.name) for member in members}
    # Many are preempted on their way out of a system call, where old kernels keep few registers.
    leaves = {member.name for member in members}
    assert all("main" in wait.user for wait in profile.waits if leaves & set(wait.user[:1]))


# Under icount the guest is always fast enough to make more waits than the limit allows.
@pytest.mark.icount
@pytest.mark.parametrize(
    "threads, option, limit",
    [
        (160, "", 5000),
        (50, "--max-rate 500", 500),
        pytest.param(2000, "", 5000, marks=pytest.mark.slow),
    ],
)
def test_records_are_held_to_the_rate_with_true_totals(
    guest: Guest, threads: int, option: str, limit: int
) -> None:
    if threads > 1000 and guest.kernel.checks_itself:
        pytest.skip("this kernel cannot switch 100,000 times a second")
    command = f"ticking_threads {threads} 3000"
    profile, (stall, busy, *ticking) = workloads.profile_of(guest, command, option)
    assert (profile.summary["lost"], profile.summary["untracked_threads"]) == (0, 0)
    assert "stall" in stall.the_sleep(profile).user

    ticks = {tick.tid: tick for tick in ticking}
    totals = {thread["tid"]: thread["sleep_ns"] + thread["runq_ns"] for thread in profile.threads}
    assert len(ticks) == threads
    assert all(totals[tick.tid] >= tick.least_ns for tick in ticking)
    timed = [w for w in profile.waits if w.tid in ticks and ticks[w.tid].covers(w)]
    assert weight(timed) == pytest.approx(sum(tick.ns - tick.cpu_ns for tick in ticking), rel=0.05)

    # The threshold has one second to settle.
    begin, end = busy.first + SECOND, busy.first + 3 * SECOND
    settled = [wait for wait in profile.waits if begin <= wait.time_ns < end]
    offered = sum(wait.weight_ns / max(wait.duration_ns, 10 * MS) for wait in settled) / 2
    print(f"{len(settled) / 2} records a second, of {offered}")
    assert offered > limit * 1.5
    assert len(settled) / 2 == pytest.approx(limit, rel=0.1)
    assert profile.summary["max_threshold_ns"] > 10 * MS and "threshold" in profile.stderr
