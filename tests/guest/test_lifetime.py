# SPDX-License-Identifier: GPL-2.0
"""However a trace ends, the output is whole and the module still works."""

import re
import signal

import pytest

from vm.guest import Guest

from . import reader, workloads
from .outputs import MS
from .reader import Trace


@pytest.mark.icount
def test_seconds_end_the_trace(guest: Guest) -> None:
    profile = Trace(guest, "0.7").finish()
    assert profile.summary["duration_ns"] >= 700 * MS
    tracing, *summary = profile.stderr.splitlines()
    assert tracing.startswith("Tracing")
    assert re.search(rf"\b{len(profile.waits)} records?\b", "\n".join(summary))


@pytest.mark.icount
@pytest.mark.parametrize("command, status", [("sh -c 'exit 7'", 7), ("sh -c 'kill -9 $$'", 137)])
def test_commands_status_is_passed_on(guest: Guest, command: str, status: int) -> None:
    assert len(Trace(guest, f"-- {command}").finish(status).threads) == 1


@pytest.mark.each_kernel("6.1-compat", "6.12")
@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM], ids=["SIGINT", "SIGTERM"])
def test_interrupt_loses_nothing(guest: Guest, number: int) -> None:
    trace = Trace(guest, "--threshold 0 --state S")
    # The signal follows the last wait at once, while its record is still in a ring.
    naps = workloads.run(guest, f"naps 100 1000; kill -{number:d} {trace.job.pid}")
    profile = trace.finish()
    assert len(profile.under("nap")) == sum(nap.sleeps for nap in naps) > 0
    assert profile.summary["lost"] == 0


@pytest.mark.each_kernel
def test_traces_at_once_keep_their_own_filters(guest: Guest) -> None:
    first, second = (workloads.Gated(guest, "naps 1 2000 100000") for _ in range(2))
    of_first = Trace(guest, f"-p {first.pid} --threshold 0")
    of_second = Trace(guest, f"-p {second.pid} -m 50ms -K")
    of_all = Trace(guest)

    _, long_first = first.run()
    exact = of_first.finish()
    # The first trace is closed by now, and the others must not notice.
    _, long_second = second.run()
    coarse, everything = of_second.finish(), of_all.stop()

    assert (exact.tids, coarse.tids) == ({first.pid}, {second.pid})
    assert all(wait.duration_ns >= 50 * MS and not wait.user for wait in coarse.waits)
    for nap, profile in ((long_first, exact), (long_second, coarse)):
        own, shared = nap.the_sleep(profile), nap.the_sleep(everything)
        assert own.kernel == shared.kernel and "nap" in shared.user


@pytest.mark.icount
def test_rmmod_is_refused_during_a_trace(guest: Guest) -> None:
    trace = Trace(guest)
    assert guest.run("rmmod offcpu", status=None).status != 0
    [nap] = workloads.run(guest, "naps 1 100000")
    assert "nap" in nap.the_sleep(trace.stop()).user
    guest.run("rmmod offcpu && [ ! -e /dev/offcpu ]")


@pytest.mark.each_kernel("6.1-compat", "6.12")
def test_killed_reader_leaves_the_module_usable(guest: Guest) -> None:
    guest.start("exec pingpong 100000000")
    for _ in range(3):
        job = reader.start(guest, "--threshold 0 -o /dev/null")
        job.signal(signal.SIGKILL)
        job.wait(status=137)
        guest.run("rmmod offcpu && insmod /offcpu.ko")
    profile, [nap] = workloads.profile_of(guest, "naps 1 100000")
    assert "nap" in nap.the_sleep(profile).user


@pytest.mark.parametrize("arguments", [">/dev/full", "-o /dev/full", "-f 0.5 >/dev/full"])
def test_full_disk_is_an_error(guest: Guest, arguments: str) -> None:
    guest.start("exec naps 10000 20000")
    stderr = guest.run(f"offcpu-read {arguments}", status=1).stderr
    assert re.search(r"^offcpu-read: .*No space left", stderr, re.MULTILINE)


def test_closed_pipe_is_a_quiet_end(guest: Guest) -> None:
    guest.start("exec naps 10000 20000")
    result = guest.run("{ offcpu-read; echo $? >status; } | head -n 1")
    assert result.stdout.endswith("offcpu-time:\n")
    assert int(guest.read("status")) == 0
    assert re.fullmatch(r"Tracing.*\n", result.stderr)


@pytest.mark.each_kernel("5.10")
def test_capture_inside_an_emulated_vsyscall_sends_no_signal(guest: Guest) -> None:
    if b"[vsyscall]" not in guest.read("/proc/1/maps"):
        pytest.skip("this kernel has no vsyscall page")
    guest.start("exec spinners 0 100000")
    assert Trace(guest, "--threshold 0 -- taskset 1 vsyscall 5").finish().waits
