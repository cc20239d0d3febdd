# SPDX-License-Identifier: GPL-2.0
"""A real server's profile agrees with the kernel's own clocks for its thread."""

import re
from dataclasses import dataclass

import pytest

from vm.guest import Guest

from . import flamegraph
from .outputs import MS, SECOND, parse_folded, weight
from .reader import Trace


@dataclass(frozen=True)
class Clocks:
    wall_ns: int
    oncpu_ns: int
    runq_ns: int
    switches: int

    @classmethod
    def read(cls, guest: Guest, tid: int) -> "Clocks":
        uptime = float(guest.read("/proc/uptime").split()[0])
        oncpu_ns, runq_ns, _ = map(int, guest.read(f"/proc/{tid}/schedstat").split())
        # Its third figure misses a switch of a thread that was preempted on its way to sleep.
        switches = re.findall(rb"ctxt_switches:\s+(\d+)", guest.read(f"/proc/{tid}/status"))
        return cls(int(uptime * SECOND), oncpu_ns, runq_ns, sum(map(int, switches)))


@pytest.mark.slow
def test_redis_totals_agree_with_its_own_clocks(guest: Guest) -> None:
    guest.install("redis-server")
    # Sharing a CPU with its client gives the server runq time to account for.
    server = guest.start("exec taskset 1 redis-server --save '' --bind 127.0.0.1")
    server.wait_for("Ready to accept connections")

    before = Clocks.read(guest, server.pid)
    trace = Trace(guest, f"-p {server.pid} -o redis.folded")
    began = Clocks.read(guest, server.pid)
    guest.run("taskset 1 redis-benchmark -q -c 8 -n 4000 -t set,get; sleep 0.5")
    ended = Clocks.read(guest, server.pid)
    profile = trace.stop()
    after = Clocks.read(guest, server.pid)

    thread = profile.thread(server.pid)
    tick = 10 * MS  # of /proc/uptime
    assert ended.wall_ns - began.wall_ns - tick <= thread["traced_ns"]
    assert thread["traced_ns"] <= after.wall_ns - before.wall_ns + tick
    assert ended.switches - began.switches - 1 <= thread["waits"]
    assert thread["waits"] <= after.switches - before.switches + 2
    # The scheduler reads its clock at a wakeup and often not again at the switch.
    margin = thread["traced_ns"] // 10
    for clock in ("oncpu_ns", "runq_ns"):
        assert getattr(ended, clock) - getattr(began, clock) - margin <= thread[clock], clock
        assert thread[clock] <= getattr(after, clock) - getattr(before, clock) + margin, clock

    waits = [wait for wait in profile.waits if wait.tid == server.pid]
    sleeps = [wait for wait in waits if wait.state == "S" and not wait.open]
    assert weight(w for w in sleeps if w.in_kernel("epoll_")) > weight(sleeps) * 0.9

    folded = guest.read("redis.folded").decode()
    total_us = sum(parse_folded(folded).values())
    boxes = flamegraph.draw(folded)
    assert total_us == pytest.approx(weight(profile.waits) / 1000, abs=len(profile.waits))
    assert boxes["all"] == total_us and boxes["redis-server"] > 0
    assert boxes["epoll_pwait" if guest.kernel.arch == "arm64" else "epoll_wait"] > 0


def record_under_load(guest: Guest, pid: int, name: str, arguments: str = "") -> str:
    return guest.run(f"offcpu-read -p {pid} -o {name} {arguments} 3").stdout


def start_loaded_redis(guest: Guest, folder: str) -> int:
    """One client, which sets a key a hundred times a second."""
    guest.install("redis-server")
    server = guest.start(
        f"exec redis-server --save '' --bind 127.0.0.1 --dir {folder} --appendonly yes"
        " --appendfsync no"
    )
    server.wait_for("Ready to accept connections")
    guest.start("exec redis-cli -r -1 -i 0.01 incr orders >/dev/null")
    guest.run("until [ \"$(redis-cli exists orders)\" = 1 ]; do usleep 10000; done")
    return server.pid


@pytest.mark.slow
def test_comparison_leads_with_the_fsync_of_appendfsync_always(guest: Guest) -> None:
    pid = start_loaded_redis(guest, "/mnt")
    record_under_load(guest, pid, "before.offcpu")
    guest.run("redis-cli config set appendfsync always")
    report = record_under_load(guest, pid, "after.offcpu", "-o - --baseline before.offcpu")
    finding, worse, *_ = (" ".join(paragraph.split()) for paragraph in report.split("\n\n"))
    fsync = r"waits for fsync of /mnt/appendonlydir/\S+aof"
    assert re.match(rf"New finding: redis-server \(\d+\) on tcp :6379 .* {fsync}", finding)
    assert re.match(rf"Worse: redis-server {fsync}:", worse)


@pytest.mark.slow
@pytest.mark.icount
def test_two_runs_of_the_same_load_give_no_finding(guest: Guest) -> None:
    for name in ("first.offcpu", "second.offcpu"):
        guest.install("redis-server")
        guest.run(f"""
            offcpu-read -o {name} -- sh -c '
                redis-server --save "" --bind 127.0.0.1 &
                until redis-cli ping; do usleep 10000; done
                redis-benchmark -q -c 8 -n 3000 -t set,get
                redis-cli shutdown' >/dev/null
        """)
    report = guest.run("offcpu-read -i second.offcpu --baseline first.offcpu").stdout
    assert report.startswith("Nothing changed by more than noise.\n")
    # Which three rows are the largest is itself noise.
    assert len(re.findall(r"noise  \S+, \w+", report)) == 3
