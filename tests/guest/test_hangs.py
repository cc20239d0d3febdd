# SPDX-License-Identifier: GPL-2.0
"""A hang that began before the trace is followed to its root. A healthy wait is none."""

import re

import pytest

from .hangs import Look
from .outputs import SECOND, Profile
from .workloads import skip_rest_if_slow

pytestmark = pytest.mark.icount

SOCKET = "/tmp/app.sock"
STOP = "sleep 0.2; kill -STOP"


@pytest.mark.each_kernel("5.10", "6.12")
@pytest.mark.parametrize("where", ["127.0.0.1", SOCKET])
def test_client_leads_to_its_deadlocked_server(guest, where):
    look = Look(guest, f"hang server {where} deadlock & sleep 0.1; hang client {where} &")
    assert look.chain() == [("client", "unanswered"), ("server", "lock"), ("auditor", "lock")]
    assert look.cycles() == [["auditor", "server"]]
    assert all(SECOND < link["waited_ns"] < 4 * SECOND for link in look.hangs[0]["links"])
    assert look.replayed("--comm client")[0]["text"] == look.text
    assert re.match(r"1\. DEADLOCK: 2 threads .* client \(\d+\) has waited", look.screen())


@pytest.mark.parametrize("where", ["127.0.0.1", SOCKET])
@pytest.mark.parametrize("step, relation",
                         [("listen", "unaccepted"), ("accept", "unread"), ("read", "unanswered")])
def test_stopped_server_and_how_far_the_request_got(guest, where, step, relation):
    look = Look(guest, f"hang server {where} {step} & P=$!; sleep 0.1;"
                       f" hang client {where} & {STOP} $P")
    assert look.chain() == [("client", relation), ("server", "stopped")]
    assert f"kill -CONT {look.hangs[0]['links'][1]['pid']} " in look.text


def test_peer_in_another_network_namespace(guest):
    guest.install("iproute2")
    guest.load_drivers("veth")
    look = Look(guest, """
        unshare -n sh -c 'sleep 1; /bin/ip address add 10.7.0.2/24 dev inner
            /bin/ip link set inner up; exec hang server 10.7.0.2 accept' & P=$!
        sleep 0.3; /bin/ip link add outer type veth peer name inner netns $P
        /bin/ip address add 10.7.0.1/24 dev outer; /bin/ip link set outer up
        sleep 3; hang client 10.7.0.2 &""")
    guest.run("/bin/ip link delete outer")
    assert look.chain()[:2] == [("client", "unread"), ("server", "idle")]


@pytest.mark.parametrize("options", ["", "--threshold 200ms"])
def test_poll_that_retries_is_one_long_wait(guest, options):
    look = Look(guest, "hang server 127.0.0.1 read & P=$!; sleep 0.1;"
                       f" hang poller 127.0.0.1 & {STOP} $P", options, seconds=2.05)
    # The last try must last until its peer has been looked up.
    skip_rest_if_slow(guest)
    assert look.chain() == [("poller", "unanswered"), ("server", "stopped")]
    assert "has retried for at least" in look.text


@pytest.mark.each_kernel("5.10", "6.12")
def test_pipeline_leads_to_its_stopped_reader(guest):
    look = Look(guest, f"sh -c 'yes | cat | wc' & {STOP} $(pidof wc)")
    assert look.chain() == [("yes", "full"), ("cat", "full"), ("wc", "stopped")]
    assert "DORMANT" not in guest.run("offcpu-read -i x.offcpu --comm yes,cat --top 9"
                                      " --format report").stdout


def test_fifo_has_its_reader(guest):
    look = Look(guest, "mkfifo log; sleep 1000000 <log & yes >log &")
    assert look.chain() == [("yes", "full"), ("sleep", "sleep")] and "/tmp/log" in look.text


@pytest.mark.each_kernel("5.10", "6.12")
def test_parent_that_does_not_read_its_childs_pipe_is_a_deadlock(guest):
    guest.install("python3")
    guest.write("convert.py", b"import subprocess as s; s.Popen('yes', stdout=s.PIPE).wait()")
    look = Look(guest, "python3.11 convert.py & until pidof yes; do sleep 0.2; done")
    assert look.cycles() == [["python3.11", "yes"]] and "which is full" in look.text


@pytest.mark.each_kernel("5.10", "6.12")
def test_script_whose_child_reads_a_terminal(guest):
    look = Look(guest, "on_terminal sh -c 'head -n 1; true' & on_terminal sh -i &")
    assert look.chain() == [("sh", "child"), ("head", "idle")]
    assert "for input from the terminal /dev/pts/" in look.text


def test_stopped_process_has_its_tracer(guest):
    assert Look(guest, "hang tracer &").chain() == [("tracee", "tracer"), ("debugger", "idle")]


def test_lock_that_a_shell_holds(guest):
    guest.install("util-linux")
    look = Look(guest, "sh -c 'exec 9>job.lock; flock 9; sleep 1000000; true' &"
                       " sleep 0.2; flock job.lock true &")
    assert look.chain() == [("flock", "file-lock"), ("sh", "child"), ("sleep", "sleep")]


def test_read_write_lock_has_its_writer(guest):
    look = Look(guest, "hang rwlock &")
    assert look.cycles() == [["hang", "reader"]]
    assert look.chain()[:2] == [("writer", "lock"), ("hang", "lock")]


def test_owner_that_has_ended_or_stayed_behind_is_the_finding(guest):
    look = Look(guest, "hang dead-owner & hang forked &")
    assert sorted(map(look.chain, (0, 1))) == [[("hang", "ended")], [("hang", "forked")]]
    assert any("ledger, whose owner keeper" in hang["text"] for hang in look.hangs)


def test_lock_that_is_retried_closes_a_cycle(guest):
    look = Look(guest, "hang retry &", seconds=1.05)
    # The last try must last until its holder has been looked up.
    skip_rest_if_slow(guest)
    assert look.cycles() == [["auditor", "hang"]]


def test_gil_against_a_mutex_is_a_deadlock(guest):
    guest.install("python3")
    guest.write("cycle.py", b"""
import ctypes, threading, time
mutex = ctypes.create_string_buffer(64)
def notify():
    ctypes.CDLL(None).pthread_mutex_lock(mutex)
    time.sleep(0.5)
threading.Thread(target=notify).start()
time.sleep(0.2)
open("ready", "w").close()
ctypes.PyDLL(None).pthread_mutex_lock(mutex)
""")
    look = Look(guest, "python3.11 cycle.py & until [ -e ready ]; do sleep 0.2; done", seconds=2)
    assert len(look.cycles()) == 1 and "for a lock on GIL" in look.text


@pytest.mark.parametrize("is_killed", [True, False])
def test_pool_whose_worker_was_killed_with_the_queues_lock(guest, is_killed):
    guest.install("python3")
    guest.write("pool.py", f"""
import multiprocessing, os, time
pool = multiprocessing.Pool(3)
pool.map(abs, range(9))
time.sleep(1)
for worker in list(pool._pool):
    if {is_killed} and "pipe" in open(f"/proc/{{worker.pid}}/stack").read():
        os.kill(worker.pid, 9)
time.sleep(1)
open("ready", "w").close()
pool.map(abs, range(9))
time.sleep(1e6)
""".encode())
    look = Look(guest, "mkdir -p /dev/shm; python3.11 pool.py &"
                       " until [ -e ready ]; do sleep 0.2; done")
    if is_killed:
        assert look.chain()[-1] == ("python3.11", "orphaned") and "Restart the pool" in look.text
    else:
        assert look.findings == []


@pytest.fixture
def fuse(guest):
    """Its daemon waits for a backend at the first mkdir(), statfs() or read()."""
    guest.load_drivers("fuse")
    yield ("hang server 127.0.0.1 read & sleep 0.1;"
           " hang fuse /tmp/share 127.0.0.1 & echo $! >daemon; sleep 0.2")
    guest.run("kill $(cat daemon); sleep 0.5; umount -l /tmp/share")


@pytest.mark.each_kernel
def test_queue_for_a_folder_leads_through_fuse_to_the_backend(guest, fuse):
    look = Look(guest, f"{fuse}; cd share; mkdir new & sleep 0.2; for n in $(seq 20); do ls & done")
    if guest.kernel.has("PREEMPT_RT"):
        assert [("mkdir", "fuse"), ("fusefs", "unanswered"), ("server", "idle")] in map(
            look.chain, range(len(look.hangs)))
        return
    assert look.chain() == [("ls", "kernel-lock"), ("mkdir", "fuse"), ("fusefs", "unanswered"),
                            ("server", "idle")]
    assert re.match(r"HANG: 20 ls wait for mkdir \(\d+\)\. ", look.text)
    assert [link["object"]["name"] for link in look.hangs[0]["links"][:2]] == [
        "/tmp/share", "/tmp/share/new"]


def test_df_on_a_hung_mount(guest, fuse):
    look = Look(guest, f"{fuse}; df &")
    assert look.chain()[:2] == [("df", "fuse"), ("fusefs", "unanswered")]
    assert "FUSE mount, /tmp/share," in look.text


@pytest.mark.each_kernel("5.10", "6.12")
def test_ps_waits_for_the_mmap_lock(guest, fuse):
    look = Look(guest, f"{fuse}; hang mapper share/file & sleep 0.5; ps &")
    [hang] = [index for index in range(len(look.hangs)) if ("mapper", "fuse") in look.chain(index)]
    if not guest.kernel.has("PREEMPT_RT"):
        assert look.chain(hang)[0][1] == "readers" and " ps" in look.text
        assert look.chain(hang)[1] == ("mapper", "fuse")


def test_path_of_a_call_that_has_ended(guest):
    guest.run("mkfifo gate; (sleep 1; echo >gate) & offcpu-read -o x.jsonl -- cat /tmp/gate")
    waits = Profile(guest.read("x.jsonl").decode()).waits
    [wait] = [wait for wait in waits if wait.sleep_ns > SECOND / 2]
    assert wait.line["object"] == {"kind": "file", "name": "/tmp/gate"}


def test_waits_of_a_healthy_machine_are_no_hang(guest):
    look = Look(guest, f"""
        touch log; tail -f log | grep error &
        sh -c 'sleep 1000000; true' &
        on_terminal sh -c 'yes | less' &
        hang server 127.0.0.1 read & hang server {SOCKET} read & sleep 0.1
        hang client 127.0.0.1 & hang client {SOCKET} &""")
    assert look.findings == []
    [asked] = [line for line in look.replayed("--comm client") if line["kind"] == "hang"]
    assert "That may be a long poll." in asked["text"]


def test_service_keeps_the_hang_that_a_restart_ended(guest):
    guest.run("""mkdir out; hang server 127.0.0.1 deadlock & S=$!
        sleep 0.1; hang client 127.0.0.1 &
        (sleep 4.5; kill $S) & offcpu-read --why --interval 2s -o out/x.offcpu.gz 7
        offcpu-read -i out --why --comm client -o x.jsonl""")
    profile = Profile(guest.read("x.jsonl").decode())
    links = profile.lines("finding")[0]["links"]
    assert [link["comm"] for link in links] == ["client", "server", "auditor"]
    assert [link["comm"] for link in profile.lines("chain")[0]["links"]][:2] == ["client", "server"]


def tangle(guest, arguments):
    look = Look(guest, f"tangle {arguments} >plan & until grep done plan; do sleep 0.2; done")
    rows = [line.split() for line in guest.read("plan").decode().splitlines()[:-1]]
    return look, {int(pid): (way, int(target)) for pid, way, target in rows}


def path_from(plan, pid):
    path = []
    while pid and pid not in path:
        path.append(pid)
        pid = plan[pid][1]
    return path, pid


def check_planted(guest, count):
    look, plan = tangle(guest, f"1 {count} cycles")
    holders = {w.pid: w.line.get("holder", {}).get("pid", 0) for w in look.profile.waits if w.open}
    assert {pid: holders[pid] for pid in plan} == {pid: plan[pid][1] for pid in plan}
    paths = [path_from(plan, pid) for pid in plan]
    planted = {frozenset(path[path.index(again):]) for path, again in paths if again}
    found = [frozenset(t["pid"] for t in line["threads"])
             for line in look.profile.lines("deadlock")]
    assert planted and sorted(found, key=min) == sorted(planted, key=min)
    roots = {path[-1] for path, again in paths if not again and any(
        plan[pid][0] in ("mutex", "flock", "full", "unix", "tcp", "stopped") for pid in path)}
    assert {f["links"][-1]["pid"] for f in look.hangs if f["kind"] == "hang"} == roots


def check_none_invented(guest, count):
    look, plan = tangle(guest, f"1000 {count} none")
    assert any(path_from(plan, pid)[1] for pid in plan) and look.cycles() == []


def test_random_webs_have_their_cycles_and_roots(guest):
    check_planted(guest, 8)


def test_random_webs_without_a_deadlock_get_none(guest):
    check_none_invented(guest, 8)


@pytest.mark.slow
@pytest.mark.machine(memory_mb=2048)
@pytest.mark.parametrize("check", [check_planted, check_none_invented])
def test_hundred_random_webs(guest, check):
    check(guest, 100)
