# SPDX-License-Identifier: GPL-2.0
"""The machine changes under a trace, or is larger than most."""

import re

import pytest

from vm.guest import Guest

from . import workloads
from .outputs import MS, SECOND
from .reader import Trace
from .workloads import Gated

ONLINE = "/sys/devices/system/cpu/cpu1/online"


@pytest.mark.each_kernel
def test_cpu_hotplug_loses_no_wait(guest: Guest) -> None:
    guest.run(f"echo 0 >{ONLINE}")
    try:
        trace = Trace(guest, "--threshold 0 --state S --comm naps")
        naps = workloads.run(
            guest, f"echo 1 >{ONLINE} && taskset 2 naps 20 50000 && echo 0 >{ONLINE}"
        )
        profile = trace.stop()
    finally:
        if guest.qemu.alive:
            guest.run(f"echo 1 >{ONLINE}")
    waits = profile.under("nap")
    assert len(waits) == sum(nap.sleeps for nap in naps) > 0, profile.waits
    assert {wait.cpu for wait in waits} == {1} and profile.summary["lost"] == 0


@pytest.mark.icount
@pytest.mark.parametrize("tick_us", [9200, 10000, 10800])
def test_short_waits_keep_their_lengths_while_ntp_slews_the_clock(
    guest: Guest, tick_us: int
) -> None:
    if guest.kernel.checks_itself:
        pytest.skip("this kernel's switches take longer than the probes' clock goes unchecked")
    if guest.kernel.arch != "amd64":
        pytest.skip("the probes have a clock of their own on x86-64 only")
    if guest.kernel.uses_irq_work:
        pytest.skip("this kernel's captures give the waits two lengths, with or without a slew")
    guest.run(f"adjtimex -t {tick_us}")
    try:
        profile, _ = workloads.profile_of(guest, "pingpong 1000", "--threshold 0 --unwind none")
    finally:
        guest.run("adjtimex -t 10000")
    # A step of the probes' clock would make one wait in twenty shorter, or longer by half.
    lengths = sorted(wait.duration_ns for wait in profile.waits)
    tail = len(lengths) // 50
    assert len(lengths) > 1500
    assert lengths[-tail] < lengths[tail] * 1.5


@pytest.mark.slow
def test_time_in_suspend_is_in_no_duration(guest: Guest) -> None:
    if guest.run("grep -w mem /sys/power/state && ls /dev/rtc0", status=None).status:
        pytest.skip("this kernel cannot suspend to memory, and wake by its clock")
    workload = Gated(guest, "naps 1 100000")
    trace = Trace(guest, "--wall")
    clocks = "date +%s; cat /proc/uptime"
    before = guest.run(clocks).stdout
    guest.run("echo +8 >/sys/class/rtc/rtc0/wakealarm && echo mem >/sys/power/state")
    after = guest.run(clocks).stdout
    [nap] = workload.run()
    profile = trace.stop()

    passed_ns = (int(after.split()[0]) - int(before.split()[0])) * SECOND
    assert passed_ns >= 7 * SECOND
    held = [wait for wait in profile.waits if wait.tid == nap.tid and wait.time_ns < nap.first]
    # The workload's own clock is the same, so the waits reach up to its first reading.
    assert abs(max(wait.time_ns for wait in held) - nap.first) < 500 * MS
    assert "nap" in nap.the_sleep(profile).user


def free_kb(guest: Guest) -> int:
    [free] = re.findall(rb"MemFree: +(\d+)", guest.read("/proc/meminfo"))
    return int(free)


@pytest.mark.slow
@pytest.mark.each_kernel("6.1-compat")
@pytest.mark.machine(memory_mb=2048, cmdline="possible_cpus=512")
def test_offline_cpus_take_no_memory(guest: Guest) -> None:
    if guest.read("/sys/devices/system/cpu/possible") != b"0-511\n":
        pytest.skip("this kernel cannot be told of 512 possible CPUs")
    before = free_kb(guest)
    trace = Trace(guest, "--wall --buffer-size 8M")
    maps = guest.read(f"/proc/{trace.job.pid}/maps")
    assert (maps.count(b"/dev/offcpu"), maps.count(b"[perf_event]")) == (2, 2)
    # Two rings, two of perf's, the table and the reader take about 35 MB.
    assert before - free_kb(guest) < 64 << 10
    [nap] = workloads.run(guest, "naps 1 100000")
    assert "nap" in nap.the_sleep(trace.stop()).user


@pytest.mark.slow
@pytest.mark.machine(memory_mb=4096)
def test_20000_threads_are_all_there(guest: Guest) -> None:
    guest.run("echo 30000 >/proc/sys/kernel/threads-max")
    workload = Gated(guest, "idle_threads 20000")
    trace = Trace(guest, f"-p {workload.pid} --state S")
    workload.release()
    workload.job.wait_for("all started", timeout=600)
    profile = trace.stop()
    assert (profile.summary["lost"], profile.summary["untracked_threads"]) == (0, 0)
    assert len(profile.threads) == 20001
    assert len({wait.tid for wait in profile.under("wait_forever") if wait.open}) >= 19900


def test_full_table_of_threads_is_counted(guest: Guest) -> None:
    trace = Trace(guest, "--max-threads 16 -- idle_threads 50")
    trace.job.wait_for("all started")
    profile = trace.stop()
    assert (len(profile.threads), profile.summary["untracked_threads"]) == (16, 35)
    assert re.search("35 threads found no room.*--max-threads", profile.stderr)
