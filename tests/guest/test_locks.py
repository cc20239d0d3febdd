# SPDX-License-Identifier: GPL-2.0
"""Locks have names and holders, and a deadlock is found in a program that hangs already."""

import re

import pytest

from vm import debian, host

from .outputs import MS
from .reader import Trace
from .summaries import first_screen, without_ids
from .workloads import Gated, await_rest

REPORT = "COLUMNS=80 offcpu-read -i x.offcpu --format report"


def after(guest, commands, arguments=""):
    """Traces the whole guest, once the commands have had a second to hang."""
    guest.write("hang", commands.encode())
    guest.run("sh hang >/dev/null 2>&1; sleep 1")
    return Trace(guest, f"-u -o x.offcpu {arguments} 0.3").finish()


def cycles(profile):
    return [
        sorted((thread["comm"], thread["object"]["name"]) for thread in deadlock["threads"])
        for deadlock in profile.lines("deadlock")
    ]


@pytest.mark.icount
@pytest.mark.each_kernel("5.10", "6.12")
def test_each_mutex_has_its_symbol_and_its_holder(guest):
    trace = Trace(guest, "-o x.offcpu -- contend")
    profile = trace.finish()
    [(holder, heap)] = re.findall(r"holder (\d+) heap (\w+)", trace.job.stdout())
    waits = [wait for wait in profile.under("want") if wait.sleep_ns > 100 * MS]
    assert [(w.line["cause"], w.line["object"], w.line["holder"]["tid"]) for w in waits] == [
        ("lock", {"kind": "lock", "name": name}, int(holder))
        for name in ("hot_lock", "shop::stock", f"futex {heap}")
    ]
    [join] = [wait for wait in profile.under("main") if wait.sleep_ns > 100 * MS]
    assert (join.line["cause"], join.line["object"]["name"]) == ("child", "thread waiter")
    screen = without_ids(first_screen(guest.run(REPORT).stdout))
    assert re.match(
        r"contend waited 600 ms for a lock on hot_lock, in want .*held by holder", screen
    )


@pytest.mark.icount
@pytest.mark.each_kernel
@pytest.mark.parametrize("container", ["", "unshare -p -f"])
def test_cycle_of_three_comes_first_without_the_thread_behind_it(guest, container):
    if container and "NSpid" not in guest.run("cat /proc/self/status").stdout:
        pytest.skip("/proc does not give a thread's ID in its container")
    profile = after(guest, f"{container} lock_cycle closed &")
    assert cycles(profile) == [[("has-a", "lock_b"), ("has-b", "lock_c"), ("has-c", "lock_a")]]
    [queued] = [wait for wait in profile.waits if wait.comm == "queued"]
    assert queued.line["holder"]["comm"] == "has-a"
    screen = first_screen(guest.run(REPORT).stdout)
    assert screen.startswith("1. DEADLOCK: 3 threads")
    for mine, wanted in "ab", "bc", "ca":
        assert re.search(
            rf"has-{mine} \S+ waits for lock_{wanted}, held by has-{wanted} \S+"
            rf" in {mine}_then_{wanted} > pthread_mutex_lock",
            screen,
        )


@pytest.mark.icount
def test_join_can_close_a_cycle(guest):
    assert cycles(after(guest, "lock_cycle join &")) == [
        [("has-a", "lock_b"), ("has-b", "lock_c"), ("has-c", "thread has-a")]
    ]


def check_joins(guest, program):
    workload = Gated(guest, program)
    trace = Trace(guest, f"--state S -p {workload.pid}")
    workload.release()
    workload.job.wait_for("hanging")
    await_rest(guest, workload.pid)
    profile = trace.stop()
    conditions = [w for w in profile.under("on_shared_condition") if w.sleep_ns > 20 * MS]
    assert [wait.line["cause"] for wait in conditions] == ["idle"] * 6
    [ended], [timed, hanging] = profile.under("in_ended_join"), profile.under("in_open_join")
    for wait in ended, timed, hanging:
        assert (wait.line["cause"], wait.line["object"]["name"]) == ("child", "thread worker")
    assert hanging.line["holder"]["comm"] == "worker"


@pytest.mark.icount
@pytest.mark.each_kernel("5.10", "6.12")
def test_join_is_told_from_a_shared_condition_variable(guest):
    check_joins(guest, "joins")


@pytest.mark.slow
@pytest.mark.icount
@pytest.mark.only_on("6.12")
@pytest.mark.parametrize("suite", ["bullseye", "sid"])
def test_join_is_known_with_older_and_newer_c_libraries(guest, suite):
    with host.scratch() as folder:
        debian.Suite(suite).unpack(["libc6-dev"], folder / "root")
        libraries = folder / "root/usr/lib/x86_64-linux-gnu"
        # The host's libgcc wants one function that older libraries lack. Only exceptions call it.
        host.run(
            "gcc", "-O1", "-D_GNU_SOURCE", "-static", "-pthread", f"-B{libraries}",
            f"-L{libraries}", "-Wl,--unresolved-symbols=ignore-all",
            "-o", folder / "joins", host.TOP / "tests/workloads/joins.c",
        )
        guest.write("joins", (folder / "joins").read_bytes())
    check_joins(guest, "./joins")


@pytest.mark.icount
def test_no_cycle_is_reported_that_is_open_or_has_a_timeout(guest):
    profile = after(guest, "lock_cycle open & lock_cycle timed &")
    assert sum("holder" in wait.line for wait in profile.waits if wait.comm != "sh") == 7
    assert cycles(profile) == [] and "DEADLOCK" not in guest.run(REPORT).stdout


@pytest.mark.icount
@pytest.mark.each_kernel
@pytest.mark.parametrize("call", ["flock", "fcntl"])
def test_file_lock_has_its_path_and_holder(guest, call):
    """One lock is released during the trace, and one never is."""
    guest.write("script", f"""
        lock_files {call}:/tmp/brief 600 & echo holder /tmp/brief $!
        lock_files {call}:/tmp/long 100000 & echo holder /tmp/long $!
        sleep 0.1
        lock_files {call}:/tmp/long &
        lock_files {call}:/tmp/brief
    """.encode())
    trace = Trace(guest, "-- sh script")
    waits = [wait for wait in trace.finish().under("lock_file") if wait.sleep_ns > 100 * MS]
    assert {
        (w.line["cause"], w.line["object"]["name"], w.line["holder"]["pid"]) for w in waits
    } == {
        ("lock", path, int(pid))
        for path, pid in re.findall(r"holder (\S+) (\d+)", trace.job.stdout())
    }


@pytest.mark.icount
def test_flock_that_was_left_to_a_child_is_the_childs(guest):
    profile = after(
        guest, "lock_files flock:/tmp/a bequeath 100000 & lock_files 300 flock:/tmp/a &"
    )
    [wait] = profile.under("lock_file")
    holder = wait.line["holder"]["pid"]
    assert wait.line["object"]["name"] == "/tmp/a"
    assert "FLOCK" in guest.run(f"cat /proc/{holder}/fdinfo/*").stdout and holder != wait.pid


@pytest.mark.icount
def test_deadlock_across_processes(guest):
    profile = after(
        guest,
        "lock_files flock:/tmp/a 300 fcntl:/tmp/b & lock_files fcntl:/tmp/b 300 flock:/tmp/a &",
    )
    assert cycles(profile) == [[("lock_files", "/tmp/a"), ("lock_files", "/tmp/b")]]


def test_condition_variable_is_idle_even_without_a_user_stack(guest):
    workload = Gated(guest, "deadlock 20")
    await_rest(guest, workload.pid)
    profile = Trace(guest, f"--unwind none -p {workload.pid} 0.2").finish()
    causes = [wait.line["cause"] for wait in profile.waits if wait.line.get("syscall") == "futex"]
    assert (causes.count("idle"), causes.count("lock")) == (20, 2)
