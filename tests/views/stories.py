# SPDX-License-Identifier: GPL-2.0
"""Recordings made with --why, from what each thread did and when. Times are in milliseconds."""

from guest.outputs import MS

from .recording import Recording

PERIOD_MS = 2
NGINX, APP, REDIS = (10, 10, "nginx"), (20, 21, "worker-1"), (30, 30, "redis")
JOURNAL = (5, 5, "jbd2/vda-8")
NETWORK = {"evidence": "answer", "kind": "socket"}
LOG = {"kind": "file", "object": "/data/log", "device": "vda"}


class Story:
    """It has an instant in the middle of each period."""

    def __init__(self):
        self._events = []

    def _add(self, end_ms, ms=0, *stacks, **details):
        self._events.append((int(end_ms * MS), int(ms * MS), stacks, details))

    def waits(self, task, begin_ms, end_ms, *stacks, **details):
        self._add(end_ms, end_ms - begin_ms, *stacks, task=task, **details)

    def asks(self, task, begin_ms, end_ms, place, port, sender, **details):
        peer = NETWORK | {"object": f"tcp 127.0.0.1:{port}"}
        waker = {"waker": "softirq", "sender": sender} if sender else {}
        self.waits(task, begin_ms, end_ms, place, attributes=peer, **waker, **details)

    def runs(self, task, begin_ms, end_ms, stack, **details):
        for ms in range(begin_ms + 1, end_ms, PERIOD_MS):
            self._add(ms, 0, stack, task=task, flags="on_cpu", role="state", **details)

    def counts(self, ms, listener, lengths_ms, **details):
        lengths = [int(length * MS) for length in lengths_ms]
        self._add(ms, 0, listener, lengths, method=Recording.traffic, **details)

    def serves(self, task, begin_ms, end_ms, listener, **details):
        length = (end_ms - begin_ms) * MS
        self._add(end_ms, 0, listener, length, method=Recording.request, task=task, **details)

    def has_disk(self, task, begin_ms, end_ms, **details):
        length = (end_ms - begin_ms) * MS
        self._add(end_ms, 0, length, task, method=Recording.disk, **details)

    def forks(self, parent, ms, child):
        self._add(ms, 0, "", task=child, waker=parent, role="birth")

    def executes(self, task, ms, command):
        self._add(ms, 0, "", task=task, role="exec", attributes={"command": command})

    def save(self, name, end_ms, begin_ms=0, job=0, lost_ms=(), boot="boot"):
        for ms in range(begin_ms + 1, end_ms, PERIOD_MS):
            if ms not in lost_ms:
                self._add(ms, 0, "", task=(0, 0, ""), weight_ns=PERIOD_MS * MS, role="instant")
        made = Recording(begin_ms * MS, system=True, chains=True, job=job, boot=boot)
        for end_ns, ns, stacks, details in sorted(self._events, key=lambda event: event[0]):
            if method := details.pop("method", None):
                method(made, end_ns, *stacks, **details)
            else:
                made.wait(end_ns, ns, *stacks, **details)
        return made.save(name, end_ms * MS)


def slow_tail(name="tail.offcpu", listener="tcp :8000", irregular=0):
    """600 requests take 5 ms, and 10 wait 300 ms for a disk. Two of each have a record."""
    story = Story()
    for begin_ms in (100, 500):
        story.asks(APP, begin_ms - 20, begin_ms - 15, "main query", 6379, None, syscall="recvfrom")
        story.serves(APP, begin_ms - 20, begin_ms - 15, listener)
        story.waits(APP, begin_ms, begin_ms + 300, "main rotate", "vfs_fsync io_schedule",
                    state="IO", syscall="fsync", waker="hardirq")
        story.serves(APP, begin_ms, begin_ms + 300, listener)
    for ms in range(900, 910):
        story.counts(ms, listener, [5] * 60 + [300], task=APP, irregular=irregular)
    return story.save(name, 1000)


def checkout(name="checkout.offcpu"):
    """nginx waits 1,000 ms: 700 for the journal's disk, 200 for a computation, 100 unknown."""
    story = Story()
    story.waits(
        JOURNAL, 200, 900, "", "kthread jbd2_journal_commit_transaction", state="IO",
        waker="hardirq", flags="kthread",
    )
    story.waits(
        REDIS, 200, 900.2, "main flush", "jbd2_log_wait_commit", state="D", waker=JOURNAL,
        syscall="fdatasync", attributes=LOG,
    )
    story.runs(APP, 0, 200, "main render", process="shop")
    story.asks(APP, 200, 900.4, "main checkout", 6379, REDIS, process="shop")
    story.asks(NGINX, 0, 1000, "main proxy", 8000, APP)
    story.waits(NGINX, 1000, 1500, "main serve", syscall="accept", waker="softirq")
    return story.save(name, 2000)


def two_tails(name="tails.offcpu"):
    """Each second, 100 requests take 4 ms. At 1 s one is queued for 100 ms, runs for 20 and waits
    280 for Redis's disk. At 3 s one sleeps for 300 ms. At 5 s one is still open."""
    story, listener = Story(), "tcp :8000"
    for begin_ms in range(0, 5000, 1000):
        story.counts(begin_ms + 900, listener, [4] * 50, task=APP)
        story.counts(begin_ms + 901, listener, [4] * 50, task=APP)
        for ms in range(begin_ms + 600, begin_ms + 640, 10):
            story.runs(APP, ms, ms + 4, "main render")
            story.serves(APP, ms, ms + 4, listener)
    story.runs(APP, 1000, 1100, "main other")
    story.runs(APP, 1100, 1120, "main parse")
    story.waits(REDIS, 1120, 1399.5, "main flush", "jbd2_log_wait_commit", state="D",
                waker="hardirq", syscall="fdatasync", attributes=LOG)
    story.asks(APP, 1120, 1399.8, "main checkout", 6379, REDIS)
    story.serves(APP, 1000, 1400, listener, queued_ns=100 * MS)
    # This count lies in the slot after its request.
    story.counts(2050, listener, [400], task=APP)
    story.waits(APP, 3000, 3299.8, "main retry", syscall="nanosleep", waker="hardirq")
    story.serves(APP, 3000, 3300, listener)
    story.counts(3500, listener, [300], task=APP)
    story.waits(APP, 4900, 5000, "main take", syscall="futex", flags="open_end")
    story.counts(5000, listener, [], task=APP, still_open=1)
    story.serves(APP, 4900, 5000, listener, is_open=True)
    return story.save(name, 5000)
