# SPDX-License-Identifier: GPL-2.0
"""Names come from the file that was mapped at the time, and from no other."""

import signal

import pytest

from vm.guest import Guest

from . import workloads
from .outputs import Profile
from .programs import CHAIN, own_frames, put, sleep_in, sleep_of, sleeps_of, warnings, whole
from .reader import Trace
from .workloads import Gated


def contained(guest: Guest, program: str, command: str) -> str:
    """Runs a command in namespaces of its own, where /run/program is this program."""
    guest.write("container", f"""
        mount -t tmpfs none /run
        cp {program} /run/program
        exec {command}
    """.encode())
    return "unshare -m -p -f sh -e /tmp/container"


@pytest.mark.parametrize("when", ["before", "during"])
def test_container_is_named_from_its_own_files(guest: Guest, when: str) -> None:
    put(guest, "chain-renamed", "/run/program")
    # The container is still running when the trace ends, like a service.
    command = contained(guest, put(guest, "chain-pie"), "sh -c '/run/program; exec sleep 1000'")
    if when == "before":
        workload = Gated(guest, command)
        trace, job = Trace(guest, f"-p {workload.pid}"), workload.job
        workload.release()
    else:
        trace, job = Trace(guest, "-u"), guest.start(command)
    job.wait_for("measured")
    profile = trace.stop()
    guest.run("rm /run/program")

    [nap] = workloads.measurements(job.stdout())
    wait = sleep_of(profile, "program")
    assert whole(wait) == CHAIN and wait.pid != nap.pid


def test_container_that_has_gone_gets_none_of_the_hosts_names(guest: Guest) -> None:
    put(guest, "chain-renamed", "/run/program")
    trace = Trace(guest, "-u")
    trace.job.signal(signal.SIGSTOP)
    guest.run(contained(guest, put(guest, "chain-pie"), "/run/program"))
    trace.job.signal(signal.SIGCONT)
    profile = trace.stop()
    guest.run("rm /run/program")

    wait = sleep_of(profile, "program")
    [name] = own_frames(wait)
    assert name.startswith("program+0x") and wait.line["truncated"]
    [warning] = warnings(profile)
    assert "/run/program" in warning


def test_reader_in_a_pid_namespace_uses_its_pids(guest: Guest) -> None:
    guest.start("while :; do sleep 0.05; done")
    guest.write("inside", f"""
        mkfifo gate
        GATE=gate {put(guest, "chain-pie")} >measured &
        until grep -q ready measured; do sleep 0.05; done
        offcpu-read -o one.jsonl -p $! 2>one & one=$!
        offcpu-read -o all.jsonl 2>all & all=$!
        until grep -q Tracing one && grep -q Tracing all; do sleep 0.05; done
        : >gate
        wait $one
        kill $all
        wait $all
    """.encode())
    guest.run("touch measured one all && unshare -p -f --mount-proc sh -e inside")

    [nap] = workloads.measurements(guest.read("measured").decode())
    one, everything = (Profile(guest.read(f"{name}.jsonl").decode()) for name in ("one", "all"))
    assert whole(sleep_in(one, nap)) == whole(sleep_in(everything, nap)) == CHAIN
    assert one.tids == {nap.tid}
    assert everything.thread(1)["comm"] == "sh"


@pytest.mark.icount
@pytest.mark.parametrize("when", ["before", "during"])
def test_replaced_and_deleted_programs_keep_their_names(guest: Guest, when: str) -> None:
    running = [Gated(guest, put(guest, "chain-pie", f"/tmp/{name}")) for name in ("old", "gone")]
    change = f"mv {put(guest, 'chain-renamed')} old && rm gone"
    if when == "before":
        guest.run(change)
    # Before 3.17 a file that is renamed over takes the other's old name, in all that /proc shows.
    old = guest.run(f"readlink /proc/{running[0].pid}/exe").stdout.split()[0]
    trace = Trace(guest, f"-p {running[0].pid},{running[1].pid}")
    if when == "during":
        guest.run(change)
    naps = [nap for workload in running for nap in workload.run()]
    profile = trace.finish()

    for nap, path in zip(naps, (old, "/tmp/gone"), strict=True):
        wait = sleep_in(profile, nap)
        assert whole(wait) == CHAIN and wait.line["user"][-1]["dso"] == path


@pytest.mark.icount
def test_program_overwritten_between_two_runs_never_has_the_others_names(guest: Guest) -> None:
    first, second = put(guest, "chain-pie"), put(guest, "chain-renamed")
    _, [old, new] = sleeps_of(guest, first, f"cat {second} >{first}", first)
    assert not any("wrong" in name for name in old.user)
    assert whole(new) == ["wrong_inner", "wrong_outer", "main", "_start"]


@pytest.mark.icount
def test_library_loaded_at_the_address_of_an_earlier_one(guest: Guest) -> None:
    a, b = put(guest, "plugin-a.so"), put(guest, "plugin-b.so")
    _, waits = sleeps_of(guest, f"{put(guest, 'plugins')} {a} {b} {a}")
    assert len({wait.line["user"][2]["addr"] for wait in waits}) == 1
    assert [whole(wait) for wait in waits] == [
        [name, "run_plugin", "main", "_start"] for name in ("in_a", "in_b", "in_a")
    ]


@pytest.mark.each_kernel("5.10", "6.12")
def test_programs_on_overlayfs_as_containers_have_them(guest: Guest) -> None:
    guest.load_drivers("overlay")
    if b"overlay" not in guest.read("/proc/filesystems"):
        pytest.skip("this kernel has no overlayfs")
    guest.write("layers", f"""
        mkdir lower upper work merged
        mount -t tmpfs none lower
        cp {put(guest, "chain-pie")} lower/early
        cp chain-pie lower/late
        mount -t overlay -o lowerdir=lower,upperdir=upper,workdir=work none merged
        cp chain-pie merged/written
        perf_path merged/late >told
        merged/early
        unset GATE
        merged/late
        merged/written
        echo finished
        exec sleep 1000
    """.encode())
    workload = Gated(guest, "unshare -m sh -e layers")
    trace = Trace(guest, f"-p {workload.pid}")
    workload.release()
    workload.job.wait_for("finished")
    profile = trace.stop()
    naps = workloads.measurements(workload.job.stdout())
    early, *later = (sleep_in(profile, nap) for nap in naps)
    assert whole(early) == CHAIN and len(later) == 2
    told = guest.read("told").decode().strip()
    if told == "/tmp/merged/late":
        assert [whole(wait) for wait in later] == [CHAIN] * 2
        return
    # This kernel gives perf the path inside the layer, which leads nowhere after the exit.
    assert told in ("/late", "/tmp/lower/late")
    for name, wait in zip(("late", "written"), later):
        frames = own_frames(wait)
        assert frames[0].startswith(f"{name}+0x") if wait.line["truncated"] else frames == CHAIN


def need_seccomp(guest: Guest) -> None:
    if b"Seccomp:" not in guest.read("/proc/1/status"):
        pytest.skip("this kernel has no seccomp to refuse perf events with")


@pytest.mark.icount
def test_without_perf_events_mappings_come_from_proc(guest: Guest) -> None:
    need_seccomp(guest)
    workload = Gated(guest, put(guest, "chain-pie"))
    reader = guest.start(f"exec {put(guest, 'no_perf')} offcpu-read -o out.jsonl -p {workload.pid}")
    reader.wait_for("Tracing")
    [nap] = workload.run()
    assert "perf events are refused" in reader.wait().stderr
    assert whole(sleep_in(Profile(guest.read("out.jsonl").decode()), nap)) == CHAIN


@pytest.mark.icount
def test_without_perf_events_a_library_never_gets_the_names_of_the_one_before(guest: Guest) -> None:
    need_seccomp(guest)
    names = [*"aaaabbbbbaaaaa"]
    a, b = put(guest, "plugin-a.so"), put(guest, "plugin-b.so")
    paths = " ".join(a if name == "a" else b for name in names)
    workload = Gated(guest, f"{put(guest, 'plugins')} {paths}")
    reader = guest.start(f"exec {put(guest, 'no_perf')} offcpu-read -o out.jsonl -p {workload.pid}")
    reader.wait_for("Tracing")
    naps = workload.run()
    assert "perf events are refused" in reader.wait().stderr
    profile = Profile(guest.read("out.jsonl").decode())
    waits = [sleep_in(profile, nap) for nap in naps]
    for name, wait in zip(names, waits, strict=True):
        named = [f"in_{name}", "run_plugin", "main", "_start"]
        assert own_frames(wait) == ([] if wait.line["truncated"] else named)
    # Only a wait that ends just before a change can be in doubt.
    assert not any(waits[n].line["truncated"] for n in (0, 1, 5, 6, 10, 11, 12, 13))
