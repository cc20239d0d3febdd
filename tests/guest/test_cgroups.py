# SPDX-License-Identifier: GPL-2.0
"""A cgroup selects its subtree, and waits name theirs, under either version."""

from collections.abc import Iterator

import pytest

from vm.guest import Guest

from . import workloads
from .outputs import MS, Profile
from .reader import Trace, refusal
from .workloads import Gated

ROOT = "/sys/fs/cgroup"
MOUNTS = {
    "v2": "-t cgroup2", "systemd": "-t cgroup -o none,name=systemd", "cpu": "-t cgroup -o cpu"
}
# /shopping must not be taken for a child of /shop.
GROUPS = ("/shop", "/shop/db", "/shopping")


@pytest.fixture
def hierarchy(guest: Guest, request: pytest.FixtureRequest) -> Iterator[str]:
    if guest.run(f"mount {MOUNTS[request.param]} none {ROOT}", status=None).status:
        pytest.skip(f"this kernel has no {request.param} hierarchy")
    paths = [ROOT + group for group in GROUPS]
    guest.run(f"mkdir {' '.join(paths)}")
    yield request.param
    if guest.qemu.alive:
        guest.reset()
        # A hierarchy outlives its mount, and keeps its controller, while a group is still dying.
        guest.run(
            f"rmdir {' '.join(reversed(paths))} && control={ROOT}/cgroup.subtree_control &&"
            " for name in $(cat $control); do echo -$name >$control; done &&"
            " while awk '$1 == \"cpu\" && $2 && $3 > 1' /proc/cgroups | grep -q .; do sleep 0.05;"
            f" done && umount {ROOT}"
        )


def move(guest: Guest, pid: int, group: str) -> None:
    guest.run(f"echo {pid} >{ROOT}{group}/cgroup.procs")


@pytest.mark.parametrize("hierarchy", MOUNTS, indirect=True)
def test_cgroup_selects_its_subtree_and_later_children(guest: Guest, hierarchy: str) -> None:
    members = {group: Gated(guest, "spawn 1 naps 1 50000") for group in GROUPS}
    for group, workload in members.items():
        move(guest, workload.pid, group)
    wanted = {
        f"--cgroup {ROOT}/shop": ("/shop", "/shop/db"),
        "--cgroup /shop/db": ("/shop/db",),
        f"--cgroup-of {members['/shop'].pid}": ("/shop", "/shop/db"),
    }
    traces = {option: Trace(guest, option) for option in wanted}
    naps = {group: workload.run()[0] for group, workload in members.items()}
    for option, groups in wanted.items():
        profile = traces[option].stop()
        assert profile.tids == {t for g in groups for t in (members[g].pid, naps[g].tid)}, option
        for group in groups:
            assert naps[group].the_sleep(profile).line["cgroup"] == group


@pytest.mark.parametrize("hierarchy", ["systemd"], indirect=True)
def test_process_that_ends_with_its_only_wait_has_its_cgroup(guest: Guest, hierarchy: str) -> None:
    trace = Trace(guest)
    [nap] = workloads.run(
        guest, f"exec sh -c 'echo $$ >{ROOT}/shop/cgroup.procs; exec naps 1 3000000'"
    )
    assert nap.the_sleep(trace.stop()).line["cgroup"] == "/shop"


@pytest.mark.each_kernel
@pytest.mark.parametrize("hierarchy", ["v2"], indirect=True)
def test_process_is_traced_from_when_it_joins_the_cgroup(guest: Guest, hierarchy: str) -> None:
    trace = Trace(guest, "--cgroup /shop")
    outside, inside = workloads.run(
        guest, f"exec sh -c 'naps 1 50000; sleep 0.2; echo $$ >{ROOT}/shop/cgroup.procs;"
        " exec naps 1 50000'"
    )
    profile = trace.stop()
    assert profile.tids == {inside.tid}
    assert inside.the_sleep(profile).line["cgroup"] == "/shop"
    assert {wait.line["cgroup"] for wait in profile.waits} == {"/shop"}
    assert profile.thread(inside.tid)["filtered_ns"] >= outside.least_ns


@pytest.mark.parametrize("hierarchy", ["v2"], indirect=True)
def test_what_is_not_a_cgroup_is_named(guest: Guest, hierarchy: str) -> None:
    for path in ("/no/such", f"{ROOT}/shop/none", "/tmp", f"{ROOT}/shop/cgroup.procs"):
        assert path in refusal(guest, f"--cgroup {path} 1", status=1)
    dead = guest.run("echo $$").stdout.strip()
    assert dead in refusal(guest, f"--cgroup-of {dead} 1", status=1)
    assert "self" in refusal(guest, "--cgroup-of self 1", status=2)


def enable(guest: Guest, controller: str) -> None:
    enabling = (f"echo +{controller} >{ROOT}{top}/cgroup.subtree_control" for top in ("", "/shop"))
    if guest.run(" && ".join(enabling), status=None).status:
        pytest.skip(f"this kernel has no {controller} controller in version 2")


def limit(guest: Guest, hierarchy: str, group: str, percent: int) -> None:
    name = "cpu.max" if hierarchy == "v2" else "cpu.cfs_quota_us"
    if guest.run(f"echo {percent * 1000} >{ROOT}{group}/{name}", status=None).status:
        pytest.skip("this kernel has no CPU quotas")


def share_throttled(profile: Profile, group: str) -> float:
    waits = [w for w in profile.waits if w.line.get("cgroup") == group and w.runq_ns and not w.open]
    throttled = sum(wait.runq_ns for wait in waits if wait.line["runq_cause"] == "throttled")
    return throttled / sum(wait.runq_ns for wait in waits)


@pytest.mark.parametrize("hierarchy", ["v2", "cpu"], indirect=True)
def test_quota_is_told_from_contention(guest: Guest, hierarchy: str) -> None:
    if hierarchy == "v2":
        enable(guest, "cpu")
    # The quota is set on the parent of the victim's cgroup. /shopping is throttled only before
    # the trace.
    limit(guest, hierarchy, "/shop", 10)
    limit(guest, hierarchy, "/shopping", 10)
    join = f"echo $$ >{ROOT}{{}}/cgroup.procs; exec "
    guest.run(join.format("/shopping") + "spinners 1 500")
    limit(guest, hierarchy, "/shopping", 400)
    victim = guest.start(join.format("/shop/db") + "taskset 1 sh -c 'echo in; while :; do :; done'")
    others = guest.start(join.format("/shopping") + "sh -c 'echo in; exec spinners 1 100000'")
    victim.wait_for("in")
    others.wait_for("in")
    profile = Trace(guest, "-u 2").finish()
    assert share_throttled(profile, "/shop/db") > 0.9 and share_throttled(profile, "/shopping") == 0


@pytest.mark.icount
@pytest.mark.parametrize("hierarchy", ["v2"], indirect=True)
def test_contention_beside_throttling_is_not_called_throttling(guest: Guest, hierarchy: str):
    enable(guest, "cpu")
    # With its half of the CPU, the victim uses up its quota after 60 ms of each 100.
    limit(guest, hierarchy, "/shop", 30)
    guest.run(f"""
        for group in shop shopping; do
            sh -c "echo \\$$ >{ROOT}/$group/cgroup.procs; while :; do :; done" >/dev/null 2>&1 &
            spinners="$spinners $!"
        done
        sleep 0.2; offcpu-read -u --threshold 0 --unwind none -o out.jsonl 0.35; kill $spinners
    """)
    waits = Profile(guest.read("out.jsonl").decode()).waits
    causes = {True: set(), False: set()}
    for wait in waits:
        if wait.line.get("cgroup") == "/shop" and wait.state == "R" and not wait.open:
            causes[wait.runq_ns > 20 * MS].add(wait.line["runq_cause"])
    assert causes[True] == {"throttled"} and causes[False] - {"cpu"} == {"cpu-or-quota"}


@pytest.mark.each_kernel("5.10", "6.12")
@pytest.mark.parametrize("hierarchy", ["v2"], indirect=True)
def test_memory_limit_shows_as_reclaim(guest: Guest, hierarchy: str) -> None:
    enable(guest, "memory")
    guest.run(f"echo 8M >{ROOT}/shop/memory.high")
    hog = guest.start(
        f"echo $$ >{ROOT}/shop/db/cgroup.procs; exec dd if=/dev/zero of=hog bs=4k count=16384"
    )
    # A kernel that throttles puts it to sleep long before it has written its 64 MB.
    outcome = guest.run(f"""
        until grep -q ') D ' /proc/{hog.pid}/stat; do
            [ "$(stat -c %s hog)" != {64 << 20} ] || exec echo finished
            sleep 0.1
        done
    """)
    if "finished" in outcome.stdout:
        pytest.skip("this kernel does not put a thread to sleep for being over memory.high")
    waits = Trace(guest, f"-p {hog.pid} --threshold 0 0.5").finish().waits
    assert max(waits, key=lambda wait: wait.sleep_ns).line["cause"] == "reclaim"


# A controller goes to version 1 only if no cgroup has used it, so this needs a boot of its own.
@pytest.mark.each_kernel("6.1-compat")
@pytest.mark.ends_guest
@pytest.mark.machine(cpus=1, disk_iops=50, cmdline="swapaccount=1")
def test_equal_limits_of_version_1_are_reported_as_hit(guest: Guest) -> None:
    if guest.run(
        f"mount -t cgroup -o memory none {ROOT} && ls {ROOT}/memory.memsw.failcnt", None
    ).status:
        pytest.skip("this kernel has no limit on memory and swap in version 1")
    guest.run(
        f"mkdir {ROOT}/pod && cd {ROOT}/pod && echo 4M >memory.limit_in_bytes"
        " && echo 4M >memory.memsw.limit_in_bytes"
    )
    # The reader asks /proc for a version 1 cgroup, so the process must outlast its waits.
    read = guest.start(
        f"echo $$ >{ROOT}/pod/cgroup.procs; echo in; exec dd if=/dev/vda of=/dev/null bs=4k"
    )
    read.wait_for("in")
    guest.run(f"until [ $(cat {ROOT}/pod/memory.memsw.failcnt) != 0 ]; do sleep 0.1; done")
    waits = Trace(guest, f"--threshold 0 --state D -p {read.pid} 1").finish().waits
    assert guest.read(f"{ROOT}/pod/memory.failcnt") == b"0\n"
    assert "memory.limit_in_bytes of 4 MB" in {wait.line.get("memory_limit") for wait in waits}


@pytest.mark.parametrize("hierarchy", ["v2", "systemd"], indirect=True)
def test_cgroup_by_its_unit_or_its_container(guest: Guest, hierarchy: str) -> None:
    first, second = "4f2a" * 16, "4f2a" + "0" * 60
    groups = {"nginx.service": "/shop/nginx.service", first[:12]: f"/shop/docker-{first}.scope"}
    folders = " ".join(ROOT + group for group in (*groups.values(), f"/shop/{second}"))
    guest.run(f"mkdir {folders}")
    try:
        for name, group in groups.items():
            pid = guest.start("exec sleep 1000").pid
            move(guest, pid, group)
            assert Trace(guest, f"--cgroup {name} 0.1").finish().tids == {pid}
        assert f"/shop/{second}" in refusal(guest, "--cgroup 4f2a 1", 1)
        assert "like it: /shop/nginx.service" in refusal(guest, "--cgroup ngin 1", 1)
    finally:
        guest.reset()
        guest.run(f"rmdir {folders}")
