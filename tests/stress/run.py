# SPDX-License-Identifier: GPL-2.0
"""Loads and unloads the module, and then runs eight traces at once, while processes, CPUs,
connections, disk requests and hangs come and go.

It fails on a kernel warning, a leak, or a profile whose time does not add up.
"""

import argparse
import contextlib
import random
import signal
import time
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

from guest.outputs import Profile
from guest.reader import as_user
from vm import host, initramfs, kernels
from vm.guest import Guest, Job, boot
from vm.qemu import Machine

MACHINE = Machine(cpus=4, memory_mb=4096, disk_iops=2000)
TRACES = 8
ROUNDS_AT_ONCE = 50
# Long enough for the debug kernel on a busy host. Reaching it means a hang.
TIMEOUT_S = 900
SLOWEST = "seconds at most from a signal to its reader's end"
OPTIONS = (
    "", "--wall", "--wakers", "--threshold 0 --buffer-size 64K", "--unwind fp --threshold 1ms",
    "--context load,freq,idle", "--weight latency", "--comm churn", "-C 1,3", "--max-threads 64",
    "-k --state S,D,I", "--interval 2s", "--why", "--why --interval 2s --max-rate 100",
    "--why --max-threads 512", "--why --wall",
)
HOTPLUG = """trap 'stop=1' TERM; n=0
    until [ "$stop" ]; do
        online=/sys/devices/system/cpu/cpu$((n % 3 + 1))/online
        echo 0 >$online && sleep 1 && echo 1 >$online && sleep $rest || exit 1
        n=$((n + 1))
    done; echo $n"""

# Each is repeated. The second network loses packets, and its clients are killed in mid-call.
ROUNDS = {
    # A request that hangs would stop the event loop for good, so only the pool gets one.
    "rounds of requests": "for server in 'tcp pool 4 close h:1:1:0' 'unix loop 1 keep'"
    " 'tcp6 forks 0 close'; do web $server d:4:10:0 a:2:50:0 >/dev/null; done",
    "rounds of lossy calls": """unshare -n sh -c '
        ifconfig lo up; /usr/sbin/tc qdisc add dev lo root netem delay 1ms loss 10%
        tier serve 1 2 big 0 & tier serve 2 1 closed 0 & tier serve 3 8 deaf 0 &
        tier serve 4 8 work 1 & sleep 2
        tier ask 127.0.0.1 1 4 99 slow-read & tier ask 127.0.0.1 2 4 1 keep &
        tier ask 127.0.0.1 3 1 1 flood & tier ask 127.0.0.1 4 4 999 close &
        sleep 6; kill -9 $(jobs -p) $(pidof tier); wait' >/dev/null 2>&1""",
    "rounds of disk writes": "dd if=/dev/zero of=/mnt/a bs=64k count=32 2>/dev/null"
    "; direct_writes 50 /mnt/a >/dev/null; sync; rm /mnt/a; sleep 1",
    "hangs": "deadlock 2 >/dev/null & first=$!; flock /tmp/held sleep 5 & flock /tmp/held true &"
    " fsfreeze --freeze /mnt; mkdir -p /mnt/b$n & touch /mnt/c & sleep 5"
    "; fsfreeze --unfreeze /mnt; kill -9 $first; wait",
}
REPEAT = """trap 'stop=1' TERM; n=0; until [ "$stop" ]; do ({0}); n=$((n + 1)); done; echo $n"""

# Two looks show whether a reader is stuck, or only gets too little CPU time.
THREAD_STATES = """for look in 1 2; do
        cat /proc/loadavg; ls -lL /proc/{0}/fd/1
        for thread in /proc/{0}/task/*; do cat $thread/stat $thread/schedstat $thread/stack; done
        sleep 10
    done"""


@contextlib.contextmanager
def background_load(guest: Guest, counts: Counter[str], pause_ms: int) -> Iterator[None]:
    jobs = [
        ("processes", guest.start(f"exec churn {pause_ms}")),
        ("processes", guest.start("exec " + as_user("user", f"churn {pause_ms}"))),
        ("CPUs taken down and up", guest.start(f"rest={5 + pause_ms // 20}; {HOTPLUG}")),
        *((name, guest.start(REPEAT.format(command))) for name, command in ROUNDS.items()),
    ]
    yield
    for _, job in jobs:
        job.signal(signal.SIGTERM)
    for name, job in jobs:
        counts[name] += int(job.wait(timeout=TIMEOUT_S).stdout)


@dataclass
class Reader:
    job: Job
    file: str
    ending: str
    due: float = 0  # when it gets or got its signal; 0 until it traces
    is_signalled: bool = False


class Readers:
    """Keeps eight readers going, and ends each in one of three ways."""

    def __init__(self, guest: Guest, counts: Counter[str], seed: int) -> None:
        self._guest = guest
        self._counts = counts
        self._random = random.Random(seed)
        self._running: dict[int, Reader] = {}

    def _start(self, slot: int) -> Reader:
        options = self._random.choice(OPTIONS)
        # Two slots are a user's, whose limit of four traces leaves room for intervals.
        user = "user" if slot < 2 and "-k" not in options else "root"
        file = f"trace{slot}.jsonl"
        command = as_user(user, f"offcpu-read --format json {options}")
        ending = self._random.choice(["ended", "ended", "killed", "stopped"])
        return Reader(self._guest.start(f"exec {command} >{file}"), file, ending)

    def _check(self, reader: Reader) -> None:
        first, *intervals = self._guest.read(reader.file).decode().split('{"type":"start"')
        assert intervals and not first
        for text in intervals:
            try:
                profile = Profile('{"type":"start"' + text)
            except AssertionError as error:
                (host.BUILD / "stress.jsonl").write_text('{"type":"start"' + text)
                raise host.HarnessError(
                    f"`{reader.job.command}` wrote build/stress.jsonl, which is wrong: {error}"
                ) from error
            self._counts["records"] += profile.summary["records"]
            self._counts["records lost"] += profile.summary["lost"]
            self._counts["threads whose time adds up"] += len(profile.threads)

    def _is_over(self, reader: Reader) -> bool:
        job, now = reader.job, time.monotonic()
        if not reader.due:
            if "Tracing" in job.stderr():
                reader.due = now + self._random.uniform(1, 12)
            elif job.has_ended():
                job.wait(status=0)
        elif job.has_ended():
            job.wait(status=137 if reader.ending == "killed" else 0)
            if reader.ending != "killed":
                self._check(reader)
            self._counts[SLOWEST] = max(self._counts[SLOWEST], int(now - reader.due))
            self._counts[f"readers {reader.ending.replace('continued', 'stopped')}"] += 1
            return True
        elif reader.is_signalled and now > reader.due + TIMEOUT_S:
            threads = self._guest.run(THREAD_STATES.format(job.pid), None, TIMEOUT_S).stdout
            raise self._guest.qemu.fail(f"`{job.command}` does not end:\n{threads}")
        elif now > reader.due and reader.ending == "stopped":
            job.signal(signal.SIGSTOP)
            reader.ending, reader.due = "continued", now + self._random.uniform(1, 12)
        elif now > reader.due and not reader.is_signalled:
            job.signal(signal.SIGCONT)
            job.signal(signal.SIGKILL if reader.ending == "killed" else signal.SIGINT)
            reader.is_signalled, reader.due = True, time.monotonic()
        return False

    def run(self, until: float) -> None:
        while time.monotonic() < until or self._running:
            for slot in range(TRACES):
                if slot in self._running and self._is_over(self._running[slot]):
                    del self._running[slot]
                if slot not in self._running and time.monotonic() < until:
                    self._running[slot] = self._start(slot)
            self._guest.qemu.check_console()
            time.sleep(0.5)


def stress(guest: Guest, args: argparse.Namespace) -> Counter[str]:
    counts, began = Counter[str](), time.monotonic()
    guest.install("iproute2")
    guest.load_drivers("sch_netem")
    # Short grace periods hide fewer races, and let the rounds end in time. So does less load.
    guest.run("echo 1 >/sys/kernel/rcu_expedited; echo 0 >/sys/kernel/rcu_normal")
    with background_load(guest, counts, pause_ms=300):
        for done in range(0, args.rounds, ROUNDS_AT_ONCE):
            rounds = min(ROUNDS_AT_ONCE, args.rounds - done)
            guest.run(f"reload {rounds}", timeout=TIMEOUT_S)
            counts["rounds of insmod and rmmod"] += rounds
            host.note(f"{done + rounds} rounds in {time.monotonic() - began:.0f} s")
    with background_load(guest, counts, pause_ms=0):
        guest.run("insmod /offcpu.ko && chgrp offcpu /dev/offcpu && chmod 660 /dev/offcpu")
        # However long that took, the traces get half of the time.
        left_s = max(began + 60 * args.minutes - time.monotonic(), 30 * args.minutes)
        Readers(guest, counts, args.seed).run(time.monotonic() + left_s)
    guest.reset()
    guest.check_leaks()
    return counts


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kernel", default="")
    parser.add_argument("--minutes", type=float, default=30)
    parser.add_argument("--rounds", type=int, default=1000)
    parser.add_argument("--seed", type=int, default=1)
    args = parser.parse_args()
    for kernel in kernels.find_all(args.kernel or "debug,6.12-rt"):
        with host.scratch() as folder:
            with boot(kernel, initramfs.create(kernel, folder / "root"), MACHINE) as guest:
                began = time.monotonic()
                counts = stress(guest, args)
        print(f"{kernel.release} is clean after {(time.monotonic() - began) / 60:.0f} minutes:")
        for name, count in sorted(counts.items()):
            print(f"{count:>12,} {name}")
    return 0


if __name__ == "__main__":
    host.exit_with(main)
