# SPDX-License-Identifier: GPL-2.0
"""Writes recordings with known contents, by docs/recordings.md and with none of the reader."""

import zlib
from collections import Counter
from collections.abc import Sequence
from dataclasses import astuple, dataclass
from pathlib import Path

from guest.outputs import MS, SECOND

MAGIC = b"\x89offcpu\r\n\x1a\n"
START, TEXT, STACK, FORGET, EVENT, THREAD, END, CHECK, CHAIN_EVENT = range(1, 10)
TRAFFIC, REQUEST = 12, 13
DISK, FINDING = 18, 24
DISK_FLAGS = ["flush", "dirtied", "no-owner", "metadata"]
ROLES = [None, "state", "instant", "birth", "exec"]
STATES = ["R", "S", "D", "IO", "T", "I"]
WAKERS = ["unknown", "task", "softirq", "hardirq"]
FLAGS = {"sampled": 8, "open_start": 9, "open_end": 10, "on_cpu": 11, "kthread": 12, "quota": 13}
FLAGS |= {"needs_holder": 16, "serves": 21, "in_request": 22}
IDENTITY_ENDS = 2
BOOT_NS = 1000 * SECOND
# 2026-03-01 14:00:00 UTC
REALTIME_NS = 1_772_373_600 * SECOND

# A PID, a TID and a name.
Task = tuple[int, int, str]
APP: Task = (10, 10, "app")


@dataclass(frozen=True)
class Transport:
    """What TCP showed of a request or a call, in the order of the format."""

    address: str | None = None
    key: int = 0
    port: int = 0
    retransmits: int = 0
    resent_us: int = 0
    blocked_us: int = 0
    sent_us: int = 0
    ack_us: int = 100
    least_rtt_us: int = 100
    is_connect: bool = False
    is_resending: bool = False


def numbers(*values: int) -> bytes:
    out = bytearray()
    for value in values:
        while value >= 0x80:
            out.append(value & 0x7F | 0x80)
            value >>= 7
        out.append(value)
    return bytes(out)


class Recording:
    """Times count from the start of the first of a set of recordings. Stacks are root first."""

    def __init__(
        self,
        start_ns: int = 0,
        *,
        wakers: bool = False,
        wall: bool = False,
        system: bool = False,
        chains: bool = False,
        job: int = 0,
        boot: str = "boot",
        boot_ns: int = BOOT_NS,
        host: str = "db1",
        clock_ahead_ns: int = 0,
        labels: Sequence[tuple[str, str]] = (),
        reduced_ns: int = 0,
    ) -> None:
        self.body = bytearray()
        self._texts: dict[str, int] = {}
        self._stacks: dict[tuple[str, ...], int] = {}
        self._start_ns = self._now_ns = self._chain_ns = self._plain_ns = start_ns
        self._sleep_ns: Counter[Task] = Counter()
        self._runq_ns: Counter[Task] = Counter()
        self._kernel_threads: set[Task] = set()
        texts = [self._text(text) for text in (host, "6.1.0", boot, "own")]
        self.add(
            START,
            numbers(
                wakers | wall << 1 | system << 2 | chains << 4 | bool(reduced_ns) << 8,
                boot_ns + start_ns,
                REALTIME_NS + start_ns + clock_ahead_ns,
                10 * MS * wall,
                *texts,
                len(labels),
                *(self._text(t) for pair in labels for t in pair),
                *[job] * chains,
                *[reduced_ns] * bool(reduced_ns),
            ),
        )

    def add(self, kind: int, body: bytes) -> None:
        self.body += numbers(kind, len(body)) + body

    def _text(self, text: str | None) -> int:
        if text is not None and text not in self._texts:
            self._texts[text] = len(self._texts) + 1
            self.add(TEXT, text.encode(errors="surrogateescape"))
        return 0 if text is None else self._texts[text]

    def _stack(self, names: str | Sequence[str], dso: str) -> int:
        """A name may end in @ and its own DSO."""
        key = (dso, *(names.split() if isinstance(names, str) else names))
        if len(key) > 1 and key not in self._stacks:
            frames = b""
            for frame in key[:0:-1]:
                name, _, own_dso = frame.partition("@")
                texts = self._text(name), self._text(own_dso or dso), self._text("ab12")
                frames += numbers(1, 0x1000 + texts[0], 0x10, 0, *texts, 0)
            self._stacks[key] = len(self._stacks) + 1
            self.add(STACK, numbers(0, len(key) - 1) + frames)
        return self._stacks.get(key, 0)

    def _task(self, task: Task) -> tuple[int, int, int]:
        return task[0], task[1], self._text(task[2])

    def wait(
        self,
        end_ns: int,
        ns: int,
        user: str | Sequence[str] = "main",
        kernel: str = "",
        *,
        task: Task = APP,
        process: str | None = None,
        state: str = "S",
        runq_ns: int = 0,
        weight_ns: int = 0,
        syscall: str | None = None,
        cgroup: str | None = None,
        cpu: int = 0,
        waker: Task | str | None = None,
        waker_user: str = "",
        futex: int = 0,
        parallelism: int = 0,
        flags: str = "",
        attributes: dict[str, str] | None = None,
        holder: Task | None = None,
        sender: Task | None = None,
        role: str | None = None,
        span_ns: int = 0,
        longest: tuple[int, int, int, int] | None = None,
        ports: tuple[int, int] | None = None,
    ) -> None:
        """A weight makes it sampled, and a span a sum. `flags` are words of FLAGS."""
        on_cpu = "on_cpu" in flags
        bits = sum(1 << FLAGS[flag] for flag in flags.split())
        bits |= bool(weight_ns and not on_cpu) << FLAGS["sampled"]
        weight_ns = weight_ns or ns
        sleep_ns = 0 if state == "R" or on_cpu else weight_ns - runq_ns
        more: list[int] = []
        if waker:
            kind, who = (waker, (0, 0, "")) if isinstance(waker, str) else ("task", waker)
            more += [WAKERS.index(kind), runq_ns, *self._task(who)]
        if waker_user:
            more += [self._stack("vfs_write", "[kernel.kallsyms]"), self._stack(waker_user, "/app")]
        more += [value for value in (futex, parallelism) if value]
        bits |= bool(waker) | bool(waker_user) << 1 | bool(futex) << 3 | bool(parallelism) << 5
        if attributes:
            more += [len(attributes), *(self._text(t) for pair in attributes.items() for t in pair)]
        more += self._task(holder) if holder else ()
        more += self._task(sender) if sender else ()
        bits |= bool(attributes) << 14 | bool(holder) << 15 | bool(sender) << 17
        more += [span_ns, *(longest or ())] if span_ns else ()
        bits |= bool(span_ns) << 18 | bool(longest) << 19
        more += [IDENTITY_ENDS, 0, 0, ports[0], 0, 0, ports[1]] if ports else ()
        bits |= bool(ports) << 20
        self.add(
            CHAIN_EVENT if role else EVENT,
            numbers(
                *([ROLES.index(role), 0] if role else []),
                bits,
                end_ns - (self._chain_ns if role else self._plain_ns),
                cpu,
                STATES.index(state),
                ns,
                weight_ns,
                sleep_ns,
                *self._task(task),
                self._text(process or task[2]),
                self._text(syscall),
                self._text(cgroup),
                self._stack(kernel, "[kernel.kallsyms]"),
                self._stack(user, "/app"),
                *more,
            ),
        )
        self._now_ns = self._chain_ns = end_ns
        if role:
            return
        self._plain_ns = end_ns
        self._sleep_ns[task] += sleep_ns
        self._runq_ns[task] += 0 if on_cpu else weight_ns - sleep_ns
        if "kthread" in flags:
            self._kernel_threads.add(task)

    def _of_requests(self, kind: int, at_ns: int, name: str, task: Task, flags: int, *more: int):
        head = flags, at_ns - self._now_ns, 0, self._text(name), *self._task(task)
        self.add(kind, numbers(*head, self._text(task[2]), 0, *more))
        self._now_ns = at_ns

    def traffic(
        self, at_ns: int, name: str, lengths: Sequence[int], task: Task = APP, peer: bool = False,
        irregular: int = 0, still_open: int = 0,
    ) -> None:
        codes = [32 * (shift := max(ns.bit_length() - 6, 0)) + (ns >> shift) for ns in lengths]
        steps = [2 * (b - a) if b >= a else 2 * (a - b) - 1 for a, b in zip([0, *codes], codes)]
        self._of_requests(
            TRAFFIC, at_ns, name, task, peer, 0, sum(lengths), 0, max(lengths, default=0), 0,
            irregular, 0, still_open, 0, len(lengths), *steps,
        )

    def overflows(self, at_ns: int, name: str, count: int) -> None:
        self._of_requests(TRAFFIC, at_ns, name, (0, 0, ""), 8, *[0] * 10, count)

    def request(
        self, end_ns: int, name: str, ns: int, task: Task = APP, queued_ns: int = 0,
        is_open: bool = False, is_call: bool = False, tcp: Transport | None = None,
        ago_ns: int = 0,
    ) -> None:
        """One that a single thread has read and answered, or has made."""
        flags = is_call | (16 | tcp.is_connect << 5 | tcp.is_resending << 6 if tcp else 0)
        shown = (self._text(tcp.address), *astuple(tcp)[1:-2]) if tcp else ()
        self._of_requests(
            REQUEST, end_ns, name, task, flags, ago_ns, ns, 2 * is_open, queued_ns, 0, 0,
            *task[:2], 0, *shown,
        )

    def disk(
        self, end_ns: int, ns: int, task: Task, name: str = "vda", flags: str = "",
        is_kernel: bool = False,
    ) -> None:
        """A request of 1 MB that was served for `ns`, after as long in the queue."""
        bits = sum(1 << DISK_FLAGS.index(flag) for flag in flags.split())
        texts = self._text(name), self._text(f" {name} {name}1 "), *self._task(task)
        self.add(DISK, numbers(
            bits, is_kernel, end_ns - self._now_ns, ns, 2 * ns, *texts, self._text(task[2]), 0, 0,
            1, 1 << 20, 2 * ns, ns,
        ))

    def finding(self, kind: str, text: str, lost_ns: int) -> None:
        """Of a reduced recording. It has no victim and no chain."""
        texts = self._text(kind), self._text(text)
        self.add(FINDING, numbers(0, 0, 0, 0, *texts, lost_ns, 4, 0, 0, 0))

    def sample(self, at_ns: int, user: str, parallelism: int = 1, task: Task = APP) -> None:
        self.wait(
            at_ns, 0, user, task=task, weight_ns=10 * MS, parallelism=parallelism, flags="on_cpu"
        )

    def save(self, name: str, end_ns: int = 0) -> Path:
        """Ends it, with totals in which each thread ran whenever it did not wait."""
        duration_ns = (end_ns or self._now_ns) - self._start_ns
        for task, sleep_ns in self._sleep_ns.items():
            runq_ns = self._runq_ns[task]
            self.add(
                THREAD,
                numbers(
                    task in self._kernel_threads,
                    *self._task(task),
                    max(duration_ns - sleep_ns - runq_ns, 0),
                    sleep_ns,
                    runq_ns,
                    0,
                    0,
                    0,
                    1,
                ),
            )
        self.add(END, numbers(0, duration_ns, 0, 0, 0, 10 * MS, 10 * MS, 0))
        self.add(CHECK, numbers(zlib.crc32(self.body)))
        path = Path(name)
        path.write_bytes(MAGIC + b"\x01" + self.body)
        return path


WRITER: Task = (20, 21, "writer")
KWORKER: Task = (5, 5, "kworker/0:1")


def shop(name: str = "shop.offcpu") -> Path:
    """Ten seconds with some of everything. The waits take 11,850 ms."""
    made = Recording(wakers=True, labels=[("zone", "eu")])
    made.wait(
        1000 * MS,
        400 * MS,
        "main commit fdatasync@/lib/libc.so.6",
        "vfs_fsync_range io_schedule",
        state="IO",
        runq_ns=20 * MS,
        syscall="fdatasync",
        cgroup="/shop/db",
        waker="hardirq",
    )
    made.wait(
        2000 * MS,
        300 * MS,
        "main take pthread_mutex_lock@/lib/libc.so.6",
        "futex_wait",
        syscall="futex",
        futex=0x1234,
        cgroup="/shop/db",
        waker=WRITER,
        waker_user="flush unlock",
    )
    made.wait(3000 * MS, 100 * MS, "main compute", state="R", cpu=1, cgroup="/shop/db")
    made.wait(4000 * MS, MS // 10, "main ask", "sk_wait_data", weight_ns=10 * MS, cgroup="/shop/db")
    made.wait(
        5000 * MS, 40 * MS, "", "kthread submit_bio_wait", task=KWORKER, state="D", flags="kthread"
    )
    made.wait(
        6000 * MS,
        1000 * MS,
        "serve epoll_wait@/lib/libc.so.6",
        "ep_poll",
        task=WRITER,
        process="shop",
        cgroup="/shopping",
        waker="softirq",
    )
    made.wait(
        10 * SECOND,
        10 * SECOND,
        "main wait4@/lib/libc.so.6",
        "do_wait",
        task=(30, 30, "sh"),
        flags="open_start open_end",
    )
    return made.save(name)
