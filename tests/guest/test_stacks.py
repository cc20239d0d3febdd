# SPDX-License-Identifier: GPL-2.0
"""A wait carries its own thread's stacks, with names."""

import signal

import pytest

from vm.guest import Guest

from . import workloads
from .outputs import Profile, Wait, has_run
from .reader import Trace
from .workloads import Gated

NAP_STACK = ("nap", "one_round", "main")


def one_nap(guest: Guest, options: str = "") -> tuple[Profile, Wait]:
    profile, [nap] = workloads.profile_of(guest, "naps 1 100000", options)
    return profile, nap.the_sleep(profile)


@pytest.mark.each_kernel
def test_stacks_run_from_the_scheduler_to_main(guest: Guest) -> None:
    _, wait = one_nap(guest)
    assert tuple(wait.user[:3]) == NAP_STACK
    assert wait.line["user"][0]["dso"] == "/usr/bin/naps"
    assert has_run(wait.kernel, "schedule", "do_nanosleep")
    # Nothing of the capture lies between the leaf and the scheduler.
    assert set(wait.kernel[:wait.kernel.index("schedule")]) <= {"__schedule"}
    assert {frame["dso"] for frame in wait.line["kernel"]} == {"[kernel.kallsyms]"}
    assert not wait.line["truncated"]


@pytest.mark.icount
@pytest.mark.parametrize(
    "options, kept", [("-U", "user"), ("-K", "kernel"), ("--unwind none", "kernel")]
)
def test_either_stack_can_be_left_out(guest: Guest, options: str, kept: str) -> None:
    _, wait = one_nap(guest, options)
    assert [side for side in ("user", "kernel") if wait.line[side]] == [kept]


def deep_stacks(guest: Guest) -> tuple[str, set[tuple[tuple[str, int], ...]]]:
    """Whose walk was used, and each stack as names and page offsets, which ASLR does not change."""
    options = "--unwind fp --threshold 0"
    profile, _ = workloads.profile_of(guest, "pingpong 50 40", f"{options} --state S")
    waits = [wait for wait in profile.under("play") if wait.in_kernel("pipe_")]
    assert waits and all(has_run(w.user, "play", *["descend"] * 40, "main") for w in waits)
    # In a ping-pong one side may never sleep. Here every stack waits, except the last ones.
    profile, _ = workloads.profile_of(guest, "many_stacks 100", f"{options} --state R")
    waits = [
        wait for wait in profile.under("visit_stacks")
        if wait.in_kernel("sched_yield") and wait.user[3] in ("digit3", "digit4")
    ]
    assert len(waits) == 20
    return profile.start["user_walk"], {
        tuple((frame["name"], int(frame["addr"], 16) % 4096) for frame in wait.line["user"])
        for wait in waits
    }


def counter(guest: Guest, name: str) -> int:
    return int(guest.read(f"/sys/module/offcpu/parameters/{name}"))


def walks(guest: Guest) -> set[str]:
    """Whose code has walked frame pointers since the module was loaded."""
    return {walker for walker in ("kernel", "own") if counter(guest, f"{walker}_walks")}


@pytest.mark.each_kernel("6.1-compat", "6.12")
def test_frame_pointer_walk_gives_whole_stacks(guest: Guest) -> None:
    walker, stacks = deep_stacks(guest)
    assert walks(guest) == {walker} and len(stacks) == 20


def may_call_kernels_walk(guest: Guest) -> bool:
    """Where indirect calls are checked, the call would crash a real CPU, though not QEMU."""
    kernel = guest.kernel
    return (
        kernel.arch == "amd64" and kernel.has("KPROBES") and kernel.has("USER_STACKTRACE_SUPPORT")
        and not any(map(kernel.has, ("X86_KERNEL_IBT", "CFI_CLANG", "CFI")))
        and not guest.run("grep -qw stack_trace_save_user /proc/kallsyms", None).status
    )


@pytest.mark.each_kernel("5.10")
def test_own_frame_pointer_walk_agrees_with_the_kernels(guest: Guest) -> None:
    walker, by_own = deep_stacks(guest)
    assert walks(guest) == {walker} == {"own"}
    guest.run("rmmod offcpu && insmod /offcpu.ko own_walk=0")
    walker, by_kernel = deep_stacks(guest)
    assert walks(guest) == {walker} == {"kernel" if may_call_kernels_walk(guest) else "own"}
    assert by_kernel == by_own


@pytest.mark.icount
def test_frame_pointer_that_leads_out_of_the_stack_is_not_followed(guest: Guest) -> None:
    [wait] = Trace(guest, "--unwind fp -- stray_frame").finish().under("sleep_astray")
    assert len(wait.user) == 2 and "never_called" not in wait.user


def test_processes_gone_before_the_reader_looks_are_named(guest: Guest) -> None:
    workload = Gated(guest, "spawn 200 naps 1 20000")
    # A host that stalls the guest on its way to the switch can leave little of a sleep, or none.
    trace = Trace(guest, f"-p {workload.pid} --threshold 0 --state S")
    trace.job.signal(signal.SIGSTOP)
    naps = workload.run()
    trace.job.signal(signal.SIGCONT)
    profile = trace.finish()

    assert len({nap.pid for nap in naps}) == 200
    assert profile.summary["lost"] == 0
    named = {
        wait.pid for wait in profile.waits
        # Only unwind tables lead through the C library to _start.
        if wait.comm == "naps" and has_run(wait.user, *NAP_STACK) and wait.user[-1] == "_start"
    }
    slept = {nap.pid for nap in naps if nap.sleeps}
    assert len(slept) > 150
    assert slept <= named, [(nap, nap.waits(profile)) for nap in naps if nap.pid in slept - named]


@pytest.mark.each_kernel
@pytest.mark.machine(disk_iops=50)
def test_disk_waits_are_io_with_their_drivers_frames(guest: Guest) -> None:
    command = "dd if=/dev/zero of=/mnt/file bs=4k count=10 oflag=direct conv=fsync"
    waits = Trace(guest, f"--state D --threshold 0 -- {command}").finish().waits
    assert "IO" in {wait.state for wait in waits} <= {"D", "IO"}
    owner = "[ext4]" if "ext4" in guest.read("/proc/modules").decode() else "[kernel.kallsyms]"
    frames = {(frame["name"], frame["dso"]) for wait in waits for frame in wait.line["kernel"]}
    assert ("ext4_sync_file", owner) in frames


def kernel_stacks_by_syscall(guest: Guest) -> tuple[dict[str, set[tuple[str, ...]]], int]:
    """The addresses of the kernel stacks for each system call, and the number of sleeps."""
    stacks: dict[str, set[tuple[str, ...]]] = {}
    profile = Trace(guest, "--threshold 0 --state S -- similar_stacks 30").finish()
    for wait in profile.under("enter"):
        call = wait.line["syscall"]
        assert wait.user[:3] == ["enter", f"by_{call}", "take_turns"]
        stacks.setdefault(call, set()).add(tuple(frame["addr"] for frame in wait.line["kernel"]))
    return stacks, len(profile.under("enter"))


@pytest.mark.each_kernel("5.10", "6.12")
def test_cached_orc_rules_give_the_stacks_of_a_fresh_unwind(guest: Guest) -> None:
    has_notifiers = guest.kernel.has("PREEMPT_NOTIFIERS") and guest.kernel.name != "6.1-compat"
    if not guest.kernel.has("UNWINDER_ORC") or not has_notifiers:
        pytest.skip("the module caches rules only with ORC and preempt notifiers")
    cached, sleeps = kernel_stacks_by_syscall(guest)
    unwinds = counter(guest, "cached_unwinds")
    # Not all: a stack goes to the kernel's unwinder if one of its frames has no simple rule.
    assert unwinds > sleeps / 2 > 100
    guest.run("echo 1 >/sys/module/offcpu/parameters/fresh_unwind")
    assert kernel_stacks_by_syscall(guest)[0] == cached
    assert counter(guest, "cached_unwinds") == unwinds
    assert len(cached) == len({frozenset(stacks) for stacks in cached.values()}) == 6
