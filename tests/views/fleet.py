# SPDX-License-Identifier: GPL-2.0
"""Recordings of invented hosts that call one another. All their servers have the same IDs."""

import zlib
from dataclasses import replace
from pathlib import Path

from guest.outputs import MS, SECOND

from .recording import BOOT_NS, Recording, Transport

PERIOD_NS = 5 * MS
LOG = {"kind": "file", "object": "/data/log"}


class Host:
    """Takes events in any order. Its times are true ones, and its recording has its own clocks."""

    def __init__(self, name, ahead_ns=0, address=None):
        self.name, self.address = name, address or f"tcp {name}:80"
        self._ahead_ns = ahead_ns
        self._events = []

    def _add(self, end_ns, method, *arguments, **more):
        self._events.append((end_ns, method, arguments, more))

    def sync(self, begin_ns, ns, function, thread=0):
        self._add(
            begin_ns + ns, "wait", ns, f"main {function}", task=_task(thread), syscall="fsync",
            waker="hardirq", attributes=LOG, state="IO",
        )

    def serve(self, begin_ns, ns, key, thread=0):
        self._add(begin_ns + ns, "traffic", "tcp :80", [ns], _task(thread))
        self._add(
            begin_ns + ns, "request", "tcp :80", ns, _task(thread),
            tcp=Transport(self.address, key, 80),
        )

    def call(self, begin_ns, ns, peer, function, tcp, thread=0, is_recorded=True):
        """The call's record comes a second after its wait, as from the module."""
        end_ns, task, port = begin_ns + ns, _task(thread), 40000 + thread
        self._add(
            end_ns, "wait", ns, f"main {function}", "sk_wait_data", task=task, waker="softirq",
            syscall="connect" if tcp.is_connect else "recvfrom", ports=(port, 80),
            attributes={"kind": "socket", "object": peer, "evidence": "answer"},
        )
        self._add(end_ns, "traffic", peer, [ns], task, peer=True)
        if is_recorded:
            self._add(
                end_ns + SECOND, "request", peer, ns, task, is_call=True,
                tcp=replace(tcp, port=port), ago_ns=SECOND,
            )

    def record(self, end_ns, period_ns=PERIOD_NS):
        made = Recording(
            chains=True, system=True, host=self.name, boot=f"boot of {id(self)}",
            boot_ns=BOOT_NS + zlib.crc32(self.name.encode()), clock_ahead_ns=self._ahead_ns,
        )
        for ns in range(period_ns // 3, end_ns, period_ns):
            self._add(ns, "wait", 0, "", task=(0, 0, ""), weight_ns=period_ns, role="instant")
        for at_ns, method, arguments, more in sorted(self._events, key=lambda event: event[0]):
            getattr(made, method)(at_ns, *arguments, **more)
        return made

    def save(self, end_ns, name=None, period_ns=PERIOD_NS):
        path = Path(name or f"{self.name}.offcpu")
        path.parent.mkdir(parents=True, exist_ok=True)
        return self.record(end_ns, period_ns).save(str(path), end_ns)


def _task(thread):
    return 10, 10 + thread, "app"


def ask(caller, server, begin_ns, key, kind=0, *, peer=None, way_ns=10 * MS, ns=200 * MS,
        server_key=None):
    """A request to `caller` that calls `server`, which syncs a file. Each kind has a thread."""
    call_ns = ns + 2 * way_ns
    rtt_us = 2 * way_ns // 1000
    tcp = Transport(key=key, ack_us=rtt_us, least_rtt_us=rtt_us)
    caller.serve(begin_ns, call_ns, 0, kind)
    caller.call(begin_ns, call_ns, peer or server.address, f"ask_{kind}", tcp, kind)
    server.serve(begin_ns + way_ns, ns, key if server_key is None else server_key, kind)
    server.sync(begin_ns + way_ns, ns, f"work_{kind}", kind)
