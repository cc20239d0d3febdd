# SPDX-License-Identifier: GPL-2.0
"""A member of the group offcpu profiles its own processes, and learns nothing of the rest."""

import contextlib
import errno
import re
import struct
from collections.abc import Iterator

import pytest

from vm.guest import Guest

from . import reader, workloads
from .outputs import MS, names
from .reader import Trace, as_user, refusal
from .workloads import Gated

HIDDEN = {"pid": 0, "tid": 0, "comm": "[hidden]"}
PARAMETERS = "/sys/module/offcpu/parameters"
# So small that the limit on memory refuses none of them.
SMALL_TRACE = "-o /dev/null --buffer-size 64K --max-threads 64"


@pytest.fixture(autouse=True)
def opened_to_the_group(guest: Guest) -> None:
    guest.run("chgrp offcpu /dev/offcpu && chmod 660 /dev/offcpu")


@contextlib.contextmanager
def setting(guest: Guest, path: str, value: int) -> Iterator[None]:
    """Changes a sysctl for a while, if this kernel has it."""
    old = guest.run(f"[ ! -e {path} ] || {{ cat {path} && echo {value} >{path}; }}").stdout
    try:
        yield
    finally:
        if old and guest.qemu.alive:
            guest.run(f"echo {old.strip()} >{path}")


@pytest.mark.each_kernel
def test_member_sees_its_own_processes_alone(guest: Guest) -> None:
    own, others, roots = (
        Gated(guest, as_user(user, "naps 1 100000")) for user in ("user", "other", "root")
    )
    for foreign in (others, roots):
        assert f"{foreign.pid} is not yours" in refusal(guest, f"-p {foreign.pid}", 1, "user")
    assert "no permission" in refusal(guest, "1", 1, "other")

    trace = Trace(guest, "--wall", "user")
    [nap], _, _ = own.run(), others.run(), roots.run()
    profile = trace.stop()
    assert profile.tids == {own.pid}
    assert all(sample.tid == own.pid for sample in profile.samples)
    sleep = nap.the_sleep(profile)
    assert "nap" in sleep.user and sleep.in_kernel("nanosleep")
    assert {frame["addr"] for wait in profile.waits for frame in wait.line["kernel"]} == {"0x0"}


@pytest.mark.each_kernel("5.10", "6.12")
@pytest.mark.parametrize("how", ["setuid", "setgid", "undumpable", "unshare", "capable"])
def test_process_that_the_user_may_not_trace_is_not_recorded(guest: Guest, how: str) -> None:
    if how == "unshare" and guest.run("unshare -U true", status=None).status:
        pytest.skip("this kernel makes no user namespaces")
    if how in ("setuid", "setgid"):
        guest.run(f"cp /bin/naps secret && chmod {how[3]}+s secret")
        how = "exec ./secret 1 50000"
    with setting(guest, "/proc/sys/kernel/unprivileged_userns_clone", 1):
        workload = Gated(guest, f"become_private {how}")
        trace = Trace(guest, "--threshold 0 --wall -F 1000", "user")
        before, after = workload.run()
        profile = trace.stop()
    assert all(wait.time_ns <= after.first for wait in profile.waits)
    assert all(sample.time_ns <= after.first for sample in profile.samples)
    if how == "capable":
        assert not profile.threads
    else:
        assert before.the_sleep(profile).user
    if how.startswith("exec"):
        assert profile.thread(workload.pid)["comm"] == "become_private"


@pytest.mark.each_kernel("6.1-compat", "6.12")
def test_other_users_wakers_and_preemptors_are_hidden(guest: Guest) -> None:
    guest.run("mkfifo -m 666 fifo")
    trace = Trace(guest, "--threshold 0 --wakers", "user")
    for user in ("user", "other"):
        sleeper = guest.start("exec " + as_user("user", "cat fifo"))
        guest.run(f"until grep -q '(cat) S' /proc/{sleeper.pid}/stat; do :; done")
        workloads.await_rest(guest, sleeper.pid)
        guest.run(as_user(user, "sh -c ': >fifo'"))
        sleeper.wait()
    guest.start("cp /bin/spinners rival && exec " + as_user("other", "./rival 0 100000"))
    guest.run("until pidof rival; do :; done; " + as_user("user", "spinners 0 300"))
    # A spinner's successor may always be a rival, or a real-time kernel's thread for the tick.
    guest.run(as_user("user", "give_way 1 50"))
    profile = trace.stop()

    own, foreign = [
        wait.line["waker"] for wait in profile.waits
        if wait.in_kernel("fifo_open") and wait.state == "S"
    ]
    assert own["comm"] == "sh" and any("fifo_open" in name for name in names(own["kernel"]))
    assert foreign == dict(HIDDEN, kind="task")
    preemptors = [w.line["preempted_by"] for w in profile.waits if "preempted_by" in w.line]
    assert HIDDEN in preemptors
    seen = {task["comm"] for task in preemptors if task != HIDDEN}
    own_programs = {"give_way", "spinners", "offcpu-read", "offcpu-helper", "su", "sh", "cat"}
    assert {"give_way"} <= seen <= own_programs


@pytest.mark.each_kernel("5.10", "6.12")
def test_address_that_a_user_jumps_to_is_not_named(guest: Guest) -> None:
    address = guest.run("grep -m1 ' T vfs_read$' /proc/kallsyms").stdout.split()[0]
    # The reader looks up the byte before a return address, so this must lie inside the function.
    profile = Trace(guest, f"--threshold 0 -K -- jump_to {int(address, 16) + 8:x}", "user").finish()
    [stopped] = [wait for wait in profile.waits if wait.state == "T" and wait.sleep_ns > 20 * MS]
    assert stopped.kernel and "vfs_read" not in stopped.kernel


@pytest.mark.each_kernel
def test_device_leaks_no_kernel_address_and_no_other_users_name(guest: Guest) -> None:
    def secrets(user: str) -> tuple[int, int]:
        guest.run(as_user(user, "dump_device sh -c 'spinners 0 200; pingpong 20'") + " >bytes")
        data = guest.read("bytes")
        assert b"pingpong" in data
        words = [word for word, in struct.iter_unpack("<Q", data)]
        # Small negative numbers are left out: they are arguments of system calls.
        addresses = sum(0xFFFF << 48 <= word < 2**64 - 2**20 for word in words)
        return addresses + len(re.findall(rb"0xffff", data)), data.count(b"secret_name")

    guest.start("cp /bin/spinners secret_name && exec ./secret_name 0 100000")
    assert min(secrets("root")) > 0
    assert secrets("user") == (0, 0)


@pytest.mark.icount
@pytest.mark.parametrize(
    "option, named",
    [
        ("--stack-size 512K", "256K"), ("--wall -F 2000", "1000"),
        ("--buffer-size 32M", "--buffer-size"), ("--max-threads 1000000", "--max-threads"),
    ],
)
def test_option_past_a_users_limit_is_refused(guest: Guest, option: str, named: str) -> None:
    assert named in refusal(guest, f"{option} 0.1", 1, "user")
    Trace(guest, f"{option} 0.1").finish()


@pytest.mark.icount
def test_module_itself_limits_stack_copies_and_opens(guest: Guest) -> None:
    assert guest.run(as_user("user", "exceed_limits")).stdout.splitlines() == [
        "stack 256K: 0", f"stack 257K: {errno.EDQUOT}", f"open 33: {errno.EDQUOT}"
    ]


@pytest.mark.icount
def test_each_users_traces_are_limited(guest: Guest) -> None:
    jobs = [reader.start(guest, SMALL_TRACE, "user") for _ in range(4)]
    assert "4 traces" in refusal(guest, f"{SMALL_TRACE} 0.1", 1, "user")
    Trace(guest, "0.1").finish()
    jobs[0].signal(9)
    jobs[0].wait(status=137)
    Trace(guest, "0.1", "user").finish()


@pytest.mark.icount
@pytest.mark.slow
def test_all_users_traces_together_are_limited(guest: Guest) -> None:
    guest.run(f"chmod 666 /dev/offcpu && echo 5 >{PARAMETERS}/user_traces")
    for user in ("user", "other") * 4:
        reader.start(guest, SMALL_TRACE, user)
    assert "together 8 traces" in refusal(guest, f"{SMALL_TRACE} 0.1", 1, "user")
    Trace(guest, "0.1").finish()


def test_records_past_a_users_rate_are_counted_as_lost(guest: Guest) -> None:
    guest.run(f"echo 50 >{PARAMETERS}/user_rate")
    trace = Trace(guest, "--threshold 0 -o all.offcpu -- pingpong 2000", "user")
    profile = trace.finish()
    assert 0 < len(profile.waits) <= 50 * (profile.summary["duration_ns"] / 1e9 + 2) + 1
    assert profile.summary["lost"] > 0 and "user_rate" in profile.stderr
    assert "user_rate" in guest.run("offcpu-read -i all.offcpu -f").stderr


@pytest.mark.icount
@pytest.mark.parametrize("paranoid, microseconds", [(2, 20000), (3, 200000)])
def test_users_short_command_is_named(guest: Guest, paranoid: int, microseconds: int) -> None:
    with setting(guest, "/proc/sys/kernel/perf_event_paranoid", paranoid):
        trace = Trace(guest, f"-- sh -c 'naps 1 {microseconds}; :'", "user")
        profile = trace.finish()
    [nap] = workloads.measurements(trace.job.stdout())
    assert "nap" in nap.the_sleep(profile).user and "-- COMMAND" not in profile.stderr
    assert paranoid == 3 or "refused" not in profile.stderr


# A lockdown cannot be undone.
@pytest.mark.ends_guest
def test_lockdown_for_confidentiality_refuses_root_too(guest: Guest) -> None:
    level = "/sys/kernel/security/lockdown"
    if guest.run(f"mount -t securityfs none /sys/kernel/security && ls {level}", None).status:
        pytest.skip("this kernel has no lockdown module")
    guest.run(f"echo integrity >{level}")
    profile, [nap] = workloads.profile_of(guest, "naps 1 50000")
    assert nap.the_sleep(profile).in_kernel("nanosleep")

    workload = Gated(guest, "naps 1 50000")
    running = Trace(guest, f"-p {workload.pid}")
    guest.run(f"echo confidentiality >{level}")
    [nap] = workload.run()
    sleep = nap.the_sleep(running.finish())
    assert sleep.kernel and not sleep.in_kernel("nanosleep")
    for user in ("root", "user"):
        assert "locked down" in refusal(guest, "1", 1, user)
