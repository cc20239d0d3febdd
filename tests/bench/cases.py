# SPDX-License-Identifier: GPL-2.0
"""The benchmark's workloads and profilers, and what makes a run count."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

from guest.workloads import Measured
from vm.host import HarnessError

UNITS = {"ns": 1, "us": 1e3, "ms": 1e6, "s": 1e9}


@dataclass(frozen=True)
class Work:
    name: str
    command: str  # with {} for an amount of work
    short: int
    long: int
    before: str = ""
    after: str = ""
    # Each run has so many threads that it needs a new offcputime.
    is_idle: bool = False
    shows_throughput: bool = False
    packages: tuple[str, ...] = ()
    programs: tuple[str, ...] = ()  # of tests/stacks.mk, which the guest gets in /opt

    def amounts(self, profiler: "Profiler") -> tuple[int, int]:
        return int(self.short * profiler.scale), int(self.long * profiler.scale)


# A reader meets new stacks for a while, and its tables grow. A short run would take that for a cost
# of each switch.
PING_PONG = Work("ping-pong", "pingpong {}", 16000, 96000)
SLEEPERS = Work("5,000 sleepers", "long_sleepers 5000 {}", 4, 20, is_idle=True)
POSTGRES = "/usr/lib/postgresql/15/bin"
LOGIN = "-h 127.0.0.1 -U user postgres"
PGBENCH = Work(
    "pgbench", f"{POSTGRES}/pgbench -n -M prepared -c 4 -t {{}} {LOGIN}", 50, 250,
    before=f"""mkdir -p -m 1777 /dev/shm /run/db
        [ -d /run/db/data ] || su user -c '{POSTGRES}/initdb -N --no-locale -D /run/db/data'
        su user -c '{POSTGRES}/pg_ctl -D /run/db/data -o "-k /tmp -h 127.0.0.1" start' >/dev/null
        {POSTGRES}/pgbench -i -q {LOGIN} 2>/dev/null""",
    after=f"su user -c '{POSTGRES}/pg_ctl -D /run/db/data stop'",
    shows_throughput=True, packages=("postgresql-15",),
)
# More would fill offcputime's table, which keeps the threads that have exited.
FORK_STORM = Work("fork storm", "fork_storm {}", 300, 2400)
ROUND_TRIPS = Work("round trips", "round_trips {}", 2500, 10000)
# `spawn 0` is linked with the C library, and does nothing.
SHELL = Work("shell", "for i in $(seq {}); do spawn 0; done", 150, 650)
REDIS = Work(
    "redis", "redis-benchmark -q -c 1 -t set,get -n {}", 1000, 5000,
    before="redis-server --save '' --bind 127.0.0.1 >/dev/null & server=$!; sleep 2",
    after="kill $server", packages=("redis-server",),
)
BUSY_REDIS = replace(
    REDIS, name="busy redis", command="redis-benchmark -q -c 8 -t set,get -n {}", short=2000,
    long=8000,
)


def _web(
    name: str, server: str, options: str, short: int, long: int,
    packages: tuple[str, ...] = (), programs: tuple[str, ...] = (),
) -> Work:
    """A web server under ab. It is warmed up first, so that a JIT has mostly finished."""
    load = f"ab -q -c 8 {options} -n {{}} http://127.0.0.1:8080/"
    return Work(
        name, load, short, long,
        before=f"""{server} >/dev/null & server=$!
            until wget -q -O /dev/null http://127.0.0.1:8080/; do kill -0 $server; sleep 1; done
            {load.format(long)} >/dev/null""",
        after="kill $server", packages=("apache2-utils", *packages), programs=programs,
    )


NGINX_CONF = """daemon off; user user; pid /tmp/nginx.pid; events {}
    http { access_log /tmp/access.log; server { listen 127.0.0.1:8080; root /tmp; } }"""
NGINX = _web(
    "nginx", f"head -c 4096 /dev/zero >index.html; echo '{NGINX_CONF}' >nginx.conf;"
    " nginx -c /tmp/nginx.conf", "-k", 2000, 8000, packages=("nginx-light",),
)
# The second compiler would go on for minutes, and its work differs from run to run.
JAVA = _web(
    "java", "/usr/lib/jvm/java-17-openjdk-amd64/bin/java -XX:TieredStopAtLevel=1 -cp /opt"
    " Server", "", 250, 1000, packages=("openjdk-17-jre-headless",), programs=("Server.class",),
)
GO = _web("go", "/opt/server-go", "", 250, 1250, programs=("server-go",))
# These are measured only under the report and perf's --off-cpu.
FOR_THE_REPORT = (ROUND_TRIPS, SHELL, NGINX, BUSY_REDIS, JAVA, GO)
WORKS = (
    PING_PONG,
    Work("token ring", "token_ring {}", 40, 140),
    Work("1,000 stacks", "pingpong_stacks {}", 4000, 24000),
    REDIS,
    FORK_STORM,
    SLEEPERS,
    PGBENCH,
    *FOR_THE_REPORT,
)


class DoesNotCount(HarnessError):
    pass


def _require(condition: object, why: str) -> None:
    if not condition:
        raise DoesNotCount(f"the run does not count: {why}")


def _waited_ns(measured: Sequence[Measured]) -> int:
    return sum(thread.ns - thread.cpu_ns for thread in measured)


def _total_of(measured: Sequence[Measured], rows: Sequence[tuple[bytes, bytes]]) -> int:
    """Adds up those rows of a TID and a number that belong to the measured threads."""
    tids = {thread.tid for thread in measured}
    return sum(int(number) for tid, number in rows if int(tid) in tids)


def _start_perf(command: str) -> str:
    return (
        f"{command} -N --no-bpf-event -o out"
        " -- sh -c ': >ready; exec sleep 100000' 2>said & profiler=$!;"
        " until [ -e ready ]; do kill -0 $profiler; sleep 1; done"
    )


@dataclass(frozen=True)
class Profiler:
    """`start` leaves it running as $profiler, writing to `out` and `said`. By default: none."""

    name: str
    # Cheap profilers need long runs, and perf's copies of stacks must fit in memory.
    scale: float = 2
    start: str = ""
    stop: str = ""

    def check(self, said: str, out: bytes, measured: Sequence[Measured], switches: int) -> None:
        pass


class Offcpu(Profiler):
    def __init__(self, name: str, options: str, scale: float = 2) -> None:
        start = (
            f"insmod /offcpu.ko; sleep 100000 & idle=$!; offcpu-read {options} >out 2>said &"
            " profiler=$!; until grep -q Tracing said; do kill -0 $profiler; sleep 0.1; done"
        )
        super().__init__(name, scale, start, "kill -INT $profiler; wait $profiler; kill $idle")

    @staticmethod
    def _time(said: str, pattern: str) -> float:
        found = re.search(pattern.format(r"([\d.]+) (\w+)"), said)
        return float(found[1]) * UNITS[found[2]] if found else 0

    def check(self, said: str, out: bytes, measured: Sequence[Measured], switches: int) -> None:
        _require(not re.search(r"were lost|record was lost|untraced", said), said)
        waited = self._time(said, "{} asleep") + self._time(said, "{} in the run queue")
        shown = self._time(said, "for {} of waiting") + self._time(said, "{} was filtered")
        _require(abs(shown - waited) <= waited / 50, said)
        if re.search(r"-p \$idle|--format|--state", self.start) or not measured:
            return
        if " -f " in self.start:
            lines = re.findall(rb"(?m)^(?:pingpong|long_sleepers);.* (\d+)$", out)
            total = 1000 * sum(map(int, lines))
        else:
            records = re.findall(rb"(?m)^\S+ \d+/(\d+) \S+ \S+ (\d+) offcpu-time:$", out)
            total = _total_of(measured, records)
        truth = _waited_ns(measured)
        _require(abs(total - truth) <= truth / 10, f"{total} ns were recorded, of {truth}")


class Offcputime(Profiler):
    def __init__(self) -> None:
        start = (
            "/usr/sbin/offcputime --stack-storage-size 16384 >out 2>said & profiler=$!;"
            " until ls -l /proc/$profiler/fd | grep -q bpf.link; do kill -0 $profiler; sleep 1;"
            " done"
        )
        super().__init__("offcputime", 1, start, "kill -INT $profiler; wait $profiler")

    def check(self, said: str, out: bytes, measured: Sequence[Measured], switches: int) -> None:
        # It rounds each wait down to microseconds, and leaves out a new thread's first.
        stacks = re.findall(rb"\((\d+)\)\n +(\d+)\n", out)
        total = 1000 * _total_of(measured, stacks)
        truth = _waited_ns(measured)
        _require(stacks and total >= truth * 0.8, f"{total} ns were recorded, of {truth}\n{said}")


class Perf(Profiler):
    def __init__(self, name: str, stacks: str, scale: float) -> None:
        # As one of 400 threads, it would get too little of the CPU to keep up.
        start = _start_perf(f"perf record -a -e sched:sched_switch {stacks} -r 1 -m 32M")
        super().__init__(name, scale, start, "kill -INT $profiler; wait $profiler || :; : >out")

    def check(self, said: str, out: bytes, measured: Sequence[Measured], switches: int) -> None:
        samples = re.search(r"\((\d+) samples\)", said)
        _require(samples and int(samples[1]) >= switches and " lost " not in said, said)


class PerfOffCpu(Profiler):
    def __init__(self) -> None:
        start = _start_perf("perf-off-cpu record -a --off-cpu -e dummy")
        stop = (
            "kill -INT $profiler; wait $profiler || :; mv out data;"
            " perf-off-cpu script -i data -G -F tid,period >out 2>>said"
        )
        super().__init__("perf --off-cpu", 2, start, stop)

    def check(self, said: str, out: bytes, measured: Sequence[Measured], switches: int) -> None:
        # It leaves out preemptions, which are half of the ping-pong's waiting.
        sums = re.findall(rb"(\d+) +(\d+)", out)
        total = _total_of(measured, sums)
        truth = _waited_ns(measured)
        _require(sums and total >= truth * 0.3, f"{total} ns were recorded, of {truth}\n{said}")


class LongWaits(Profiler):
    """It needs start.give_headers()."""

    def __init__(self) -> None:
        start = (
            "BCC_KERNEL_SOURCE=/headers python3 -u /usr/sbin/offcputime-bpfcc -m 10000"
            " --stack-storage-size 16384 >out 2>said & profiler=$!;"
            " until grep -q Tracing out; do kill -0 $profiler; sleep 1; done"
        )
        super().__init__("BCC -m 10000", 2, start, "kill -KILL $profiler; wait $profiler || :")


NONE = Profiler("none")
DEFAULTS = Offcpu("offcpu", "")
WHY = Offcpu("--why", "--why")
# What `offcpu-read 10` does on a terminal.
REPORT = Offcpu("report", "--format report")
PERF_OFF_CPU = PerfOffCpu()
PEERS = (
    PERF_OFF_CPU, LongWaits(), Offcputime(), Perf("perf -g", "-g", 1),
    Perf("perf dwarf", "--call-graph dwarf", 0.25),
)
AS_PERF = "--threshold 0 --unwind fp -U --state S,D -f"
MODES: dict[Work, Sequence[Profiler]] = {
    PING_PONG: (
        Profiler("loaded, no trace", start="insmod /offcpu.ko"),
        Offcpu("outside the filter", "-p $idle"),
        WHY,
        REPORT,
        Offcpu(AS_PERF, AS_PERF, 1),
        Offcpu("--threshold 0 -f", "--threshold 0 -f", 1),
    ),
    PGBENCH: (WHY, REPORT),
    REDIS: (REPORT,),
    SLEEPERS: [
        Offcpu(mode, mode)
        for mode in ("--format raw", "--format report --no-why", "--format flame --no-why", "-f")
    ],
}


def profilers(work: Work) -> list[Profiler]:
    if work in FOR_THE_REPORT:
        return [REPORT, PERF_OFF_CPU]
    return [DEFAULTS, *MODES.get(work, ()), *PEERS]
