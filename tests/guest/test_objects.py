# SPDX-License-Identifier: GPL-2.0
"""A wait names the file, socket or pipe that it is on, and gets its cause from that."""

import re
import shlex

import pytest

from . import workloads
from .outputs import MS, weight
from .reader import Trace, as_user
from .summaries import Report, first_screen, without_ids
from .workloads import Gated, await_rest, measurements

CGROUPS = "/sys/fs/cgroup"


def objects_of(waits):
    return {tuple(wait.line.get("object", {}).values()) for wait in waits}


def sleeps(waits, least_ns=1):
    return [wait for wait in waits if wait.sleep_ns >= least_ns and not wait.open]


def synced(profile, commit):
    waits = [wait for wait in sleeps(commit.waits(profile)) if wait.line["syscall"] == "fdatasync"]
    return objects_of(waits)


@pytest.mark.each_kernel
def test_fsync_names_its_file_and_device(guest):
    deep = "/mnt" + "/".join(["", *["d" * 249] * 16])
    paths = ["/mnt/one", "/mnt/a;b\nc \"d\"", f"{deep}/f"]
    script = f"mkdir -p {deep}\n" + "".join(f"sync_file 1 {shlex.quote(p)}\n" for p in paths)
    guest.write("script", f"{script}sync_file 1 /mnt/gone deleted\n".encode())
    profile, commits = workloads.profile_of(guest, "sh -e script", "--threshold 0")
    assert [synced(profile, commit) for commit in commits] == [
        {("file", path, "vda")} for path in [*paths, "/mnt/gone (deleted)"]
    ]


@pytest.mark.each_kernel("5.10", "6.12")
def test_file_in_a_container_has_the_path_that_the_container_sees(guest):
    guest.run("mkdir -p /mnt/volume /mnt/image box/data")
    trace = Trace(guest, "--threshold 0 --comm sync_file")
    mounted = Gated(
        guest,
        "unshare -m sh -c 'mount -o bind /mnt/volume box/data; exec sync_file 2 /data/db box'",
    )
    rooted = Gated(guest, "sync_file 2 /log /mnt/image")
    [outside] = workloads.run(guest, "sync_file 2 /mnt/volume/db")
    profile = trace.stop()
    commits = [*mounted.run(), *rooted.run(), outside]
    assert [synced(profile, commit) for commit in commits] == [
        {("file", path, "vda")} for path in ("/data/db", "/log", "/mnt/volume/db")
    ]


def test_report_does_not_pass_a_sleep_off_as_a_whole_call(guest):
    shown = guest.run(
        "COLUMNS=80 offcpu-read --format report --top 5 -o x.offcpu -o - -- sync_file 12 /mnt/db"
    )
    [commit] = measurements(shown.stderr)
    screen = first_screen(shown.stdout)
    assert re.match(r"sync_file waited .* for fsync of /mnt/db \(vda\), in main > commit",
                    without_ids(screen))
    words = " ".join(shown.stdout.split())
    assert "One system call can wait several times" in words and "p50" not in words
    again = guest.run("COLUMNS=300 offcpu-read -i x.offcpu --format report --top 5").stdout
    row = Report(again).rows("PLACE")[0]
    assert row.count > 12 and commit.allows(row.total_ns)
    assert row.total_ns / row.count <= row.typical_ns <= row.max_ns


@pytest.mark.icount
@pytest.mark.each_kernel
def test_client_awaits_its_peer_and_server_is_idle_on_its_port(guest):
    trace = Trace(guest, "-- ask_server")
    profile = trace.finish()
    pairs = re.findall(r"pair (\w+) (\w+) (\d+) (\d+) (\d+)", trace.job.stdout())
    assert len(pairs) == 16
    waits = sleeps(profile.under("await_data"), 50 * MS)
    for kind, way, client, server, port in pairs:
        peer, own = {
            "tcp": (f"tcp 127.0.0.1:{port}", f"tcp :{port}"),
            "tcp6": (f"tcp [::1]:{port}", f"tcp :{port}"),
            "udp": (f"udp 127.0.0.1:{port}", f"udp :{port}"),
            "unix": ("unix /tmp/server.sock",) * 2,
        }[kind]
        for pid, cause, name in (client, "network", peer), (server, "idle", own):
            found = [(w.line["cause"], w.line.get("object")) for w in waits if w.pid == int(pid)]
            assert found == [(cause, {"kind": "socket", "name": name})] * 2, (kind, way)


@pytest.mark.each_kernel
def test_client_that_hangs_already_is_the_finding(guest):
    workload = Gated(guest, "hung_client 7100")
    await_rest(guest, workload.pid)
    # A wait is a hang from one second on.
    guest.run("sleep 1")
    profile = Trace(guest, f"-o x.offcpu -p {workload.pid} 0.2").finish()
    assert {
        function: [(w.line["cause"], w.line["object"]["name"]) for w in profile.under(function)]
        for function in ("in_read", "in_poll", "in_epoll", "in_accept")
    } == {
        **dict.fromkeys(("in_read", "in_poll", "in_epoll"), [("network", "tcp 127.0.0.1:7100")]),
        "in_accept": [("idle", "tcp :7100")],
    }
    shown = first_screen(guest.run("offcpu-read -i x.offcpu --format report").stdout)
    assert re.match(r"HANG: hung_client has waited .* on tcp 127.0.0.1:7100", without_ids(shown))


@pytest.mark.icount
def test_pipe_fifo_and_child_have_names(guest):
    script = (
        "mkfifo fifo; (sleep 0.2; echo) | cat; (sleep 0.2; echo) >fifo & head -1 fifo; sleep 0.2; :"
    )
    profile = Trace(guest, f"-- sh -c {shlex.quote(script)}").finish()
    waits = sleeps(profile.waits, 100 * MS)
    [(kind, pipe)] = objects_of(w for w in waits if w.comm == "cat")
    assert kind == "pipe" and re.fullmatch(r"pipe:\[\d+\]", pipe)
    assert objects_of(w for w in waits if w.comm == "head") == {("pipe", "/tmp/fifo")}
    assert objects_of([w for w in waits if w.line["cause"] == "child"][-1:]) == {("child", "sleep")}


WAYS = ("in_read", "in_poll", "in_select", "in_epoll")


def names_by_way(profile, under):
    waits = [w for w in profile.under(under) if w.sleep_ns >= 30 * MS]
    return {
        way: [w.line.get("object", {}).get("name") for w in waits if way in w.user] for way in WAYS
    }


@pytest.mark.icount
@pytest.mark.each_kernel
def test_wait_never_gets_the_file_that_took_its_descriptor(guest):
    profile = Trace(guest, "-- swap_descriptors").finish()
    assert names_by_way(profile, "untouched") == dict.fromkeys(WAYS, ["/tmp/own"] * 2)
    for way, names in names_by_way(profile, "swapped").items():
        assert len(names) == 20 and "/tmp/other" not in names, way


@pytest.mark.icount
@pytest.mark.each_kernel
def test_open_wait_never_gets_the_file_that_took_its_descriptor(guest):
    guest.start("exec swap_descriptors hang").wait_for("hanging")
    profile = Trace(guest, "--comm swap_descriptor 0.2").finish()
    untouched = names_by_way(profile, "untouched")
    # No member of the large set is ready, so any of its pipes may stand for it.
    assert [bool(name) for name in untouched.pop("in_poll")] == [True] * 2
    assert list(untouched.values()) == [["/tmp/own"] * 2] * 3
    for way, names in names_by_way(profile, "swapped").items():
        assert len(names) == 5 and "/tmp/other" not in names, way


def test_close_takes_effect_at_once_while_an_epoll_is_examined(guest):
    trace = Trace(guest, "--threshold 0 -K -- close_members 3000")
    profile = trace.finish()
    assert sum("object" in wait.line for wait in profile.waits) > 100
    assert re.fullmatch(r"closed \d{3,} late 0\n", trace.job.stdout())


@pytest.fixture
def cgroup(guest):
    if guest.run(f"mount -t cgroup2 none {CGROUPS}", status=None).status:
        pytest.skip("this kernel has no cgroup v2")
    guest.run(f"mkdir {CGROUPS}/box")
    yield f"{CGROUPS}/box"
    if guest.qemu.alive:
        guest.reset()
        guest.run(
            f"cd {CGROUPS} && rmdir box && echo -memory >cgroup.subtree_control;"
            f" cd / && umount {CGROUPS}"
        )


@pytest.mark.each_kernel("5.10", "6.12")
def test_page_fault_names_its_file_and_the_memory_limit(guest, cgroup):
    if guest.run(f"echo +memory >{CGROUPS}/cgroup.subtree_control", status=None).status:
        pytest.skip("this kernel's cgroup v2 has no memory controller")
    guest.run(
        "for name in first second; do dd if=/dev/zero of=/mnt/$name bs=1M count=4; done; sync;"
        f" echo 1 >/proc/sys/vm/drop_caches; echo 3M >{cgroup}/memory.max"
    )
    command = f"sh -c 'echo $$ >{cgroup}/cgroup.procs; exec touch_mapped /mnt/first /mnt/second'"
    profile, touches = workloads.profile_of(guest, command, "-o x.offcpu")
    for touch in touches:
        faults = [w for w in sleeps(touch.waits(profile)) if w.line["cause"] == "page-fault"]
        assert objects_of(faults) == {("file", touch.name, "vda")}
    screen = first_screen(guest.run("COLUMNS=80 offcpu-read -i x.offcpu --format report").stdout)
    assert re.match(r"touch_mapped waited .* in page faults.* /mnt/(first|second) \(vda\)",
                    without_ids(screen))
    assert "memory.max of 3 MB" in screen


@pytest.mark.each_kernel("5.10", "6.12")
@pytest.mark.machine(disk_iops=50)
def test_io_uring_tells_direct_reads_from_waiting_for_a_client(guest):
    guest.run("dd if=/dev/zero of=/mnt/blocks bs=4k count=64; sync")
    if guest.run("ring_waits", status=None).status == 77:
        pytest.skip("this kernel has no io_uring")
    profile = Trace(guest, "-- ring_waits /mnt/blocks").finish()
    reads = sleeps(profile.under("await_block"))
    assert len(reads) > 6 and {wait.line["cause"] for wait in reads} == {"disk"}
    assert {wait.line["cause"] for wait in sleeps(profile.under("await_client"), 100 * MS)} == {
        "idle"
    }


@pytest.mark.each_kernel("5.10", "6.12")
@pytest.mark.machine(disk_iops=50)
def test_copy_between_two_descriptors_names_the_side_that_waited(guest):
    guest.load_drivers("fuse")
    guest.run(
        "for n in 1 2 3; do dd if=/dev/zero of=/mnt/cold$n bs=64k count=1; done; sync;"
        " echo 1 >/proc/sys/vm/drop_caches"
    )
    profile = Trace(guest, "--threshold 0 -- transfers").finish()
    expected = {
        "from_fuse": "/fuse/slow", "from_disk": "/mnt/cold1", "from_disk_to_socket": "/mnt/cold3",
        "to_disk": "/mnt/synced", "to_socket": "unix", "from_pipe": "/tmp/first",
        "to_pipe": "/tmp/second",
    }
    for function, name in expected.items():
        names = [wait.line["object"]["name"] for wait in sleeps(profile.under(function))]
        assert names and all(name in found for found in names), (function, names)
    if guest.kernel.version < (4, 5):
        return
    # copy_file_range()'s destination is on the disk too, and may wait for its own metadata.
    by_range = objects_of(sleeps(profile.under("from_disk_by_range")))
    assert by_range - {("file", "/mnt/copy", "vda")} == {("file", "/mnt/cold2", "vda")}


@pytest.mark.each_kernel
def test_frozen_cgroup_is_stopped(guest, cgroup):
    if guest.run(f"test -e {cgroup}/cgroup.freeze", status=None).status:
        pytest.skip("this kernel's cgroup v2 has no freezer")
    pid = guest.start("exec sleep 1000").pid
    await_rest(guest, pid)
    guest.run(f"echo {pid} >{cgroup}/cgroup.procs; echo 1 >{cgroup}/cgroup.freeze")
    await_rest(guest, pid)
    profile = Trace(guest, f"-p {pid} 0.2").finish()
    guest.run(f"echo 0 >{cgroup}/cgroup.freeze")
    assert (
        weight(w for w in profile.waits if w.line["cause"] == "stopped")
        == weight(profile.waits)
        > 0
    )


@pytest.fixture
def open_to_users(guest):
    guest.run("chgrp offcpu /dev/offcpu && chmod 660 /dev/offcpu")


def test_user_learns_nothing_of_objects_and_holders_that_are_not_hers(guest, open_to_users):
    guest.run("mkdir -m 700 secret; mkfifo secret/fifo; touch shared; chmod 666 shared")
    guest.start("exec lock_files flock:/tmp/shared 1000000")
    guest.run("until grep -q FLOCK /proc/locks; do sleep 0.05; done")
    inherited = guest.start(f"exec {as_user('user', 'head -1')} <>secret/fifo").pid
    locker = guest.start(f"exec {as_user('user', 'lock_files flock:/tmp/shared')}").pid
    guest.run(
        f"until grep -q -e '->' /proc/locks && grep -q head /proc/{inherited}/comm;"
        " do sleep 0.05; done"
    )
    await_rest(guest, inherited)
    arguments = f"-p {inherited},{locker} 0.2"
    hers, roots = (Trace(guest, arguments, user).finish() for user in ("user", "root"))
    assert {wait.line["object"]["name"] for wait in roots.waits} == {
        "/tmp/secret/fifo",
        "/tmp/shared",
    }
    assert {wait.line["object"]["name"] for wait in hers.waits} == {"[hidden]", "/tmp/shared"}
    assert [any("holder" in wait.line for wait in p.waits) for p in (hers, roots)] == [False, True]
