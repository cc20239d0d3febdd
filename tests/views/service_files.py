# SPDX-License-Identifier: GPL-2.0
"""Invented files of the service: each interval of one server, with or without a fault."""

from datetime import datetime, timezone
from pathlib import Path

from guest.outputs import MS, SECOND

from .recording import REALTIME_NS, Recording
from .stories import APP, LOG, NETWORK, REDIS

MINUTE = 60 * SECOND
PERIOD_NS = 10 * MS
LISTENER = "tcp :8000"
CRON = (3, 3, "cron")


def _instants(made, begin_ns, end_ns):
    for ns in range(begin_ns + PERIOD_NS // 2, end_ns, PERIOD_NS):
        made.wait(ns, 0, "", task=(0, 0, ""), weight_ns=PERIOD_NS, role="instant")


def disk(ms):
    """A request waits for Redis, which syncs its log."""

    def plant(made, begin_ns):
        end_ns = begin_ns + ms * MS
        _instants(made, begin_ns, end_ns)
        made.wait(
            end_ns, ms * MS, "main flush", task=REDIS, state="IO", syscall="fsync",
            waker="hardirq", attributes=LOG,
        )
        made.wait(
            end_ns, ms * MS, "main checkout", task=APP, waker="softirq", sender=REDIS,
            attributes=NETWORK | {"object": "tcp 127.0.0.1:6379"},
        )
        made.request(end_ns, LISTENER, ms * MS, APP)
        made.traffic(end_ns, LISTENER, [ms * MS], APP)

    return plant


def retry(ms):
    """A request sleeps."""

    def plant(made, begin_ns):
        end_ns = begin_ns + ms * MS
        _instants(made, begin_ns, end_ns)
        made.wait(end_ns, ms * MS, "main retry", task=APP, syscall="nanosleep", waker="hardirq")
        made.request(end_ns, LISTENER, ms * MS, APP)
        made.traffic(end_ns, LISTENER, [ms * MS], APP)

    return plant


def series(folder, count, faults=None, *, length_ns=MINUTE, ahead_ns=0, host="db1"):
    """`faults` gives some intervals one, ten seconds after their start. The first interval begins
    at 14:00 UTC on 1 March 2026, and `ahead_ns` later."""
    Path(folder).mkdir(parents=True, exist_ok=True)
    paths = []
    for index in range(count):
        begin_ns = index * length_ns
        made = Recording(
            begin_ns, system=True, chains=True, clock_ahead_ns=ahead_ns, host=host, boot=host
        )
        for turn in range(4):
            lengths = [(2 + index % 7 + n % 5) * MS for n in range(60)]
            made.traffic(begin_ns + (1 + turn) * SECOND, LISTENER, lengths, APP)
        if fault := (faults or {}).get(index):
            fault(made, begin_ns + 10 * SECOND)
        made.wait(begin_ns + 50 * SECOND, 40 * SECOND, "main nap", task=CRON, syscall="nanosleep")
        paths.append(made.save(name_of(folder, begin_ns + ahead_ns), begin_ns + length_ns))
    return paths


def name_of(folder, offset_ns):
    began = datetime.fromtimestamp((REALTIME_NS + offset_ns) // SECOND, timezone.utc)
    return f"{folder}/trace-{began:%Y%m%dT%H%M%S}.000Z.offcpu"
