# SPDX-License-Identifier: GPL-2.0
"""--why follows waits to their root causes, and says what it cannot follow."""

import re

import pytest

from vm import shop

from . import workloads
from .chains import check_chains_add_up, shares, true_roots
from .outputs import MS, SECOND, names
from .reader import Trace, as_user
from .summaries import first_screen, without_ids
from .witness import Witness
from .workloads import Gated

CGROUPS = "/sys/fs/cgroup"
POINTS = 3


def root_of(links):
    """Without the kernel threads that serve it."""
    return [link for link in links if "kernel_thread" not in link][-1]


def who_and_why(links):
    return root_of(links)["comm"], root_of(links)["cause"]


def report_of(guest, options=""):
    command = f"COLUMNS=80 offcpu-read -i x.offcpu --why {options} --format report"
    return first_screen(guest.run(command).stdout)


def check_three_tiers(guest, arguments):
    profile, measured = workloads.profile_of(
        guest, f"three_tiers {arguments}", "--why --comm front"
    )
    check_chains_add_up(profile)

    def timed_part(links):
        in_call = "call" in names(links[0]["user"])
        return in_call and (links[-1]["tid"], *{"compute", "nap"} & set(names(links[-1]["user"])))

    found = shares(profile, timed_part)
    [call] = [part for part in measured if part.name == "call"]
    timed = {(p.tid, p.name): 100 * p.ns / (call.ns - call.cpu_ns) for p in measured if p != call}
    errors = {key: found[key] * 100 / (100 - found[False]) - timed[key] for key in timed}
    print(timed, errors)
    assert len(timed) == 4 and min(timed.values()) > POINTS
    assert max(map(abs, errors.values())) <= POINTS
    assert shares(profile, lambda links: links[-1]["cause"])["unknown"] < 1
    return profile


@pytest.mark.icount
@pytest.mark.each_kernel("6.1-compat")
def test_short_waits_over_loopback_lead_to_their_senders(guest):
    profile = check_three_tiers(guest, "tcp 10000")
    wakers = [wait.line["waker"] for wait in profile.under("call") if wait.sleep_ns]
    if guest.kernel.has("PREEMPT_RT"):
        # There a thread also sleeps on the socket's spinlock, and a packet can lose its sender.
        known = [waker for waker in wakers if "sender" in waker]
        assert len(known) > 0.95 * len(wakers)
        wakers = known
    assert {(w["kind"], w["sender"]["comm"]) for w in wakers} == {("softirq", "middle")}


@pytest.mark.slow
@pytest.mark.icount
@pytest.mark.parametrize("kind", ["pipe", "unix"])
def test_short_waits_lead_to_their_wakers(guest, kind):
    check_three_tiers(guest, f"{kind} 10000")


@pytest.mark.slow
@pytest.mark.icount
@pytest.mark.parametrize("here", ["veth0", pytest.param("br0", marks=pytest.mark.only_on("6.12"))])
def test_short_waits_over_veth_lead_to_their_senders(guest, here):
    guest.load_drivers("veth")
    pid = guest.start("mkfifo never && exec unshare -n cat never").pid
    there = f"nsenter -t {pid} -n"
    guest.run(
        f"until grep -q cat /proc/{pid}/comm; do :; done; ip link add type veth"
        f" && ip link set veth1 netns {pid} && ifconfig veth0 up"
        f" && {there} ifconfig veth1 10.0.0.2 up"
    )
    if here == "br0":
        guest.load_drivers("bridge")
        guest.run("brctl addbr br0 && brctl addif br0 veth0")
    guest.run(f"ifconfig {here} 10.0.0.1 up")
    try:
        check_three_tiers(guest, f"veth 10000 /proc/{pid}/ns/net")
    finally:
        guest.run("ip link delete br0; ip link delete veth0")


@pytest.mark.parametrize("seed", [1, 2, 3])
@pytest.mark.slow
def test_roots_of_a_random_web_agree_with_the_witness(guest, seed):
    web = Gated(guest, f"random_web {seed} 10000")
    witness = Witness(guest)
    trace = Trace(guest, "--why --comm client")
    web.release()
    web.job.wait()
    profile = trace.stop()
    witness.stop()
    witness.read()
    check_chains_add_up(profile)
    found = shares(
        profile,
        lambda links: (
            links[-1]["tid"],
            links[-1]["cause"] if links[-1]["cause"] in ("cpu", "on-cpu") else "asleep",
        ),
    )
    true = true_roots(witness, profile.tids)
    errors = {root: found[root] - true[root] for root in found | true}
    print(true, "largest error:", max(errors.values(), key=abs))
    assert len(profile.tids) == 3 and sum(share > POINTS for share in true.values()) >= 4
    assert max(map(abs, errors.values())) <= POINTS


@pytest.mark.machine(disk_iops=shop.DISK_IOPS)
def test_queue_for_a_lock_leads_to_the_slow_holder(guest):
    # A wait that ends just after the trace has no known holder, so the trace needs several syncs.
    # A new filesystem's first sync would take about as long as the whole trace.
    guest.run("echo >/mnt/log && sync")
    guest.start("exec lock_queue 100000 /mnt/log").wait_for("ready")
    seconds = 3 * guest.kernel.slowness
    profile = Trace(guest, f"--why --comm worker --cause lock -o x.offcpu {seconds}").finish()
    assert shares(profile, who_and_why)["holder", "fsync"] > 70
    assert shares(profile, who_and_why)["worker", "lock"] == 0
    assert re.match(
        r"worker waited .* is for holder, which waits for fsync of /mnt/log \(vda\),"
        r" in hold > flush_log",
        without_ids(report_of(guest, "--comm worker")),
    )
    # The recording has the threads that were not selected too.
    shown = without_ids(report_of(guest, "--comm holder"))
    assert re.match(r"holder waited .{3,9} for fsync of /mnt/log", shown)


def test_holder_that_lacks_a_cpu_names_the_hog(guest):
    # In one session, because the scheduler may share a CPU equally between sessions.
    queue = guest.start("spinners 1 100000 & renice 10 $$ && exec taskset -c 1 lock_queue 100000")
    queue.wait_for("ready")
    profile = Trace(guest, "--why --comm worker --cause lock 2").finish()
    hogs = shares(profile, lambda links: links[-1].get("preempted_by", {}).get("comm"))
    assert hogs["spinners"] > 70 and shares(profile, who_and_why)["holder", "cpu"] > 30


def test_throttled_holder(guest):
    if guest.run(f"mount -t cgroup2 none {CGROUPS}", status=None).status:
        pytest.skip("this kernel has no cgroup v2")
    queue = guest.start("exec lock_queue 100000")
    queue.wait_for("ready")
    guest.run(
        f"cd {CGROUPS} && echo +cpu >cgroup.subtree_control && mkdir slow"
        f" && echo 10000 >slow/cpu.max && echo {queue.stdout().split()[0]} >slow/cgroup.procs"
    )
    try:
        profile = Trace(guest, "--why --comm worker --cause lock 2").finish()
    finally:
        guest.reset()
        guest.run(
            f"cd {CGROUPS} && rmdir slow && echo -cpu >cgroup.subtree_control;"
            f" cd / && umount {CGROUPS}"
        )
    assert shares(profile, who_and_why)["holder", "throttled"] > 60


@pytest.mark.each_kernel
def test_task_that_an_interrupt_lands_on_is_in_no_chain(guest):
    guest.start("exec spinners 1 100000")
    profile = Trace(guest, "--why --comm receiver -- taskset -c 1 late_packets 4").finish()
    packets = [wait for wait in profile.under("await_packet") if wait.sleep_ns > 100 * MS]
    assert [wait.line["waker"] for wait in packets] == [{"kind": "softirq"}] * 4
    assert set(shares(profile, len)) == {1}
    assert {("receiver", "sleep"), ("receiver", "network")} <= set(shares(profile, who_and_why))


@pytest.mark.each_kernel("5.10", "6.12")
def test_waker_of_another_user_is_unknown(guest):
    guest.run("chgrp offcpu /dev/offcpu && chmod 660 /dev/offcpu && mkfifo -m 666 fifo")
    pid = guest.start(f"exec {as_user('user', 'cat fifo')}").pid
    guest.start("while :; do echo; usleep 30000; done >fifo")
    guest.run(f"until grep -q cat /proc/{pid}/comm; do :; done")
    # The last wait has no waker yet, and on a slow kernel it is a large part of a second.
    profile = Trace(guest, f"--why -p {pid} --cause pipe --no-open-waits 1", "user").finish()
    roots = shares(profile, lambda links: (links[-1]["comm"], links[-1].get("reason")))
    assert roots["[hidden]", "hidden"] > 90
    assert set(shares(profile, lambda links: links[-1]["cause"])) == {"unknown"}


def test_lost_records_are_unknown_and_not_running(guest):
    guest.run("mkfifo fifo")
    guest.start("exec cat fifo >/dev/null")
    options = "--why --comm cat --cause pipe --buffer-size 16K --stack-size 1K -K"
    # The writer stops the reader, so cat's one wait is recorded, and most of its cause is lost.
    writer = "kill -STOP $PPID; naps 300 10000 >/dev/null; kill -CONT $PPID; sleep 0.3; echo"
    profile = Trace(guest, f"{options} -a -- sh -c 'exec >fifo; {writer}; sleep 0.1'").finish()
    assert profile.summary["lost"]
    # The naps take 3 s, and the sleeps after them 0.4 s.
    assert shares(profile, lambda links: links[-1].get("reason"))["no-record"] > 70


def steps_of(profile):
    steps = profile.lines("step")
    ends = [step["time_ns"] for step in steps]
    assert [step["time_ns"] - step["duration_ns"] for step in steps[1:]] == ends[:-1]
    return steps


MAKEFILE = b"""
all: written one two
fetched:
\tnaps 4 1000000
written: fetched
\tnaps 3000 1000
one two:
\tnaps 1 3000000
"""


@pytest.mark.icount
@pytest.mark.each_kernel("5.10", "6.12")
def test_critical_path_of_a_parallel_make(guest):
    guest.install("make")
    guest.write("Makefile", MAKEFILE)
    profile, naps = workloads.profile_of(guest, "make -s -j4", "--why -o x.offcpu")
    steps = steps_of(profile)
    slept = {}
    for step in steps:
        if step["cause"] == "sleep":
            slept[step["command"]] = slept.get(step["command"], 0) + step["duration_ns"]
    assert list(slept) == ["naps 4 1000000", "naps 3000 1000"]
    assert list(slept.values()) == pytest.approx([4 * SECOND, 3.15 * SECOND], rel=0.05)
    job_ns = max(nap.last for nap in naps) - min(nap.first for nap in naps)
    start_ns = 100 * MS * guest.kernel.slowness
    assert job_ns <= sum(step["duration_ns"] for step in steps) <= job_ns + start_ns
    assert steps[0]["command"] == steps[-1]["command"] == "make -s -j4"
    assert re.match(
        r"1\. The job took [78]\.\d+ s.*CRITICAL PATH"
        r".* naps 4 1000000: sleeps.* naps 3000 1000: sleeps",
        report_of(guest),
    )
    latency = guest.run("offcpu-read --weight latency --format report -- naps 1 2000000").stdout
    assert re.search(r"For [12]\.\d+ s of its .* ran on no CPU: --why", first_screen(latency))


def test_pipeline_leads_to_the_stage_that_computes(guest):
    guest.run("dd if=/dev/urandom of=noise bs=64k count=24")
    command = "sh -c 'cat noise | bzip2 -1 | cat >/dev/null'"
    profile = Trace(guest, f"--why -o x.offcpu -- {command}").finish()
    assert shares(profile, who_and_why).most_common(1)[0][0] == ("bzip2", "on-cpu")
    assert "is `bzip2 -1`, which runs on a CPU." in report_of(guest)


@pytest.mark.icount
def test_waiting_for_a_thread_that_is_not_born_yet_leads_to_its_maker(guest):
    command = "sh -c '(naps 1 500000 >/dev/null; /bin/echo) | head -1'"
    profile = Trace(guest, f"--why --comm head -- {command}").finish()
    assert shares(profile, who_and_why)["naps", "sleep"] > 100 - 10 * guest.kernel.slowness


@pytest.mark.icount
def test_descendants_are_selected_and_strangers_are_not(guest):
    guest.write("script", b"""
        while :; do sleep 1; done &
        sh -c '(exec naps 1000 100000) & while :; do usleep 100000; done' >/dev/null & parent=$!
        sleep 1; offcpu-read --why -p $parent --format json 2
    """)
    shown = guest.run("sh script").stdout
    assert set(re.findall(r'"type":"thread".*"comm":"(\w+)"', shown)) == {"sh", "naps", "usleep"}
