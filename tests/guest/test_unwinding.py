# SPDX-License-Identifier: GPL-2.0
"""Stacks of programs without frame pointers are whole, or are marked and hold no false frame."""

from pathlib import Path

import pytest

from vm import host
from vm.guest import Guest

from .outputs import has_run
from .programs import CHAIN, put, sleep_in, sleeps_of, truncated, warnings, whole
from .reader import Trace
from .workloads import Gated


@pytest.mark.icount
def test_stack_is_whole_however_the_program_was_built(guest: Guest) -> None:
    ways = ["pie", "fixed", "no-header", "debug-frame", "frame-pointers"]
    # A cross compiler does not find the host's lld.
    ways += ["lld"] * (guest.kernel.arch == "amd64")
    programs = [put(guest, f"chain-{way}") for way in (*ways, "static")]
    profile, [*dynamic, static] = sleeps_of(guest, *programs)

    assert {way: whole(wait) for way, wait in zip(ways, dynamic)} == dict.fromkeys(ways, CHAIN)
    assert all(wait.user[:2] == ["clock_nanosleep", "nanosleep"] for wait in dynamic)
    assert has_run(whole(static), "nanosleep", *CHAIN[:3]) and static.user[-1] == "_start"
    assert not warnings(profile)


@pytest.mark.icount
def test_code_without_tables_or_frame_pointers(guest: Guest) -> None:
    profile, [wait] = sleeps_of(guest, put(guest, "chain-no-tables"))
    if guest.kernel.arch == "amd64":
        assert whole(wait) == CHAIN
        return
    assert truncated(wait) == ["inner"]
    assert "/tmp/chain-no-tables, which has no unwind table" in profile.stderr


@pytest.mark.icount
@pytest.mark.only_on("6.1-arm64")
def test_caller_whose_frame_pointer_is_zero(guest: Guest) -> None:
    _, [wait] = sleeps_of(guest, put(guest, "zero_fp"))
    assert whole(wait) == ["inner", "without_fp", "main", "_start"]


@pytest.mark.icount
def test_deep_stacks_are_whole_or_name_the_option(guest: Guest) -> None:
    deep = put(guest, "deep")
    profile, [many, large] = sleeps_of(guest, f"{deep} 500 16", f"{deep} 4 65536")
    assert whole(many) == ["descend"] * 500 + ["main", "_start"]
    assert truncated(large) == ["descend"]
    assert "raise --stack-size" in profile.stderr

    profile, [large, endless] = sleeps_of(
        guest, f"{deep} 4 65536", f"{deep} 5000 16", options="--stack-size 1M"
    )
    assert whole(large) == ["descend"] * 4 + ["main", "_start"]
    assert set(truncated(endless)) == {"descend"} and len(endless.user) == 4096
    assert "--stack-size" not in profile.stderr and "too many frames" in profile.stderr


@pytest.mark.each_kernel
def test_pages_that_a_large_frame_never_touched_are_skipped(guest: Guest) -> None:
    _, [wait] = sleeps_of(guest, f"{put(guest, 'deep')} 2 24000 untouched")
    assert whole(wait) == ["descend", "descend", "main", "_start"]


def contexts(guest: Guest, bits: int) -> str:
    if bits == 64:
        return put(guest, "contexts")
    if guest.kernel.arch != "amd64":
        pytest.skip("32-bit programs are unwound on x86-64 only")
    for path in ("/lib/ld-linux.so.2", "/lib32/libc.so.6"):
        own = host.run("gcc", "-m32", f"-print-file-name={Path(path).name}").strip()
        guest.write(path, Path(own).read_bytes())
    return put(guest, "contexts-32")


@pytest.mark.each_kernel("6.1-compat", "6.12")
@pytest.mark.parametrize("bits", [64, 32])
def test_signals_coroutines_threads_and_children(guest: Guest, bits: int) -> None:
    # A 32-bit vDSO can be read only from a process that still lives.
    workload = Gated(guest, f"{contexts(guest, bits)} signal altstack coroutine thread child")
    trace = Trace(guest, f"-p {workload.pid}")
    naps = workload.run()
    profile = trace.finish()
    signal, altstack, coroutine, thread, child = (sleep_in(profile, nap) for nap in naps)

    assert whole(signal) == ["handler", "interrupted", "in_signal", "main", "_start"]
    assert "kill" in signal.user
    # The interrupted stack lies elsewhere, and no larger copy would reach it.
    # On arm64 the signal's saved registers hold one more return address.
    assert truncated(altstack) == ["handler"] + ["interrupted"] * (guest.kernel.arch == "arm64")
    assert "alternate stack" in profile.stderr and "--stack-size" not in profile.stderr
    # The 32-bit C library has no table for a coroutine's entry.
    assert (whole if bits == 64 else truncated)(coroutine) == ["coroutine"]
    assert coroutine.user[-2] == "coroutine"
    assert whole(thread) == ["thread"]
    assert whole(child) == ["in_child", "main", "_start"]


def keep_disk_busy(guest: Guest) -> None:
    """An idle disk can answer before its reader has gone to sleep."""
    guest.start("exec dd if=/dev/vda of=/dev/null bs=4k iflag=direct")
    guest.run("dd if=/dev/vda of=/dev/null bs=4k count=8 iflag=direct")


@pytest.mark.each_kernel("6.1-compat", "6.12")
@pytest.mark.machine(disk_iops=50)
def test_page_faults_in_a_function_and_in_the_vdso(guest: Guest) -> None:
    # While the host stalls a CPU, even a busy disk can answer first, and then nothing waits.
    command = f"sh -c 'cd /mnt && exec {put(guest, 'contexts')}{' fault vdso' * 4}'"
    keep_disk_busy(guest)
    profile = Trace(guest, f"--state D --threshold 0 -- {command}").finish()
    faults = [wait for wait in profile.waits if wait.in_kernel("page_fault")]
    assert {(wait.line["user"][0]["dso"], *whole(wait)) for wait in faults} == {
        ("/tmp/contexts", "touch", "in_fault", "main", "_start"),
        ("[vdso]", "in_vdso", "main", "_start"),
    }


@pytest.mark.each_kernel
def test_first_waits_have_the_new_threads_own_stack(guest: Guest) -> None:
    # On one CPU, a parent cannot miss its wait for a spawned child.
    command = f"taskset 1 {put(guest, 'contexts')} thread child spawn"
    profile = Trace(guest, f"--threshold 0 -- {command}").finish()
    first = {wait.tid: wait for wait in reversed(profile.waits)}
    creator, thread, child, spawned = (first[tid] for tid in sorted(first))

    assert whole(child) == ["in_child", "main", "_start"]
    # These two begin on stacks of their own, with their creator's registers.
    assert whole(thread) == whole(spawned) == []
    assert len(thread.user) == len(spawned.user) == 1
    cloning = [
        wait for wait in profile.waits
        if wait.tid == creator.tid and wait.line.get("syscall") in ("clone", "clone3")
    ]
    assert cloning and all(whole(wait)[-2:] == ["main", "_start"] for wait in cloning)


@pytest.mark.each_kernel
def test_waits_inside_execve_have_no_user_frames(guest: Guest) -> None:
    profile = Trace(guest, f"--threshold 0 -- {put(guest, 'contexts')} exec").finish()
    before, inside = [wait for wait in profile.waits if wait.state in "Tt"]
    assert whole(before) == ["in_exec", "main", "_start"]
    assert inside.in_kernel("execve") and inside.user == []
