# SPDX-License-Identifier: GPL-2.0
"""The documented upload, to a stand-in on loopback that has Pyroscope's default rules."""

import gzip
import os
import re
import socket
import subprocess
import threading
import time
from collections import Counter
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path
from urllib.parse import parse_qs, urlsplit

import pytest

from guest.outputs import MS, SECOND
from vm import host

from . import reader
from .recording import BOOT_NS, REALTIME_NS, Recording

NAMED_BY_TYPE = {"cpu": "process_cpu", "alloc_": "memory", "mutex_": "mutex", "block_": "block"}


def varints(data):
    value = shift = 0
    for byte in data:
        value |= (byte & 0x7F) << shift
        shift += 7
        if byte < 0x80:
            yield value
            value = shift = 0


def fields(data):
    """Of a protobuf message: the values of each field's number."""
    found, at = {}, 0

    def number():
        nonlocal at
        begin = at
        while data[at] >= 0x80:
            at += 1
        at += 1
        return next(varints(data[begin:at]))

    while at < len(data):
        tag, value = number(), number()
        if tag & 7 == 2:
            value, at = data[at:at + value], at + value
        found.setdefault(tag >> 3, []).append(value)
    return found


def ingest(store, query, body):
    """Raises for a profile that the store would refuse."""
    data = gzip.decompress(body)
    profile = fields(data)
    texts = [text.decode() for text in profile[6]]
    types = [texts[fields(kind)[1][0]] for kind in profile[1]]
    known = [name for kind in types for part, name in NAMED_BY_TYPE.items() if part in kind]
    name = "wall" if "wall" in types else known[0] if known else types[-1]
    assert query["format"] == ["pprof"] and len(profile[2]) <= 16_000
    # The whole unpacked size is charged against the limit on a burst.
    assert len(data) < 2_000_000
    assert time.time() - profile[9][0] / SECOND < 3600
    for sample in map(fields, profile[2]):
        labels = frozenset((texts[x[1][0]], texts[x[2][0]]) for x in map(fields, sample[3]))
        store[name, query["name"][0], labels] += [*varints(sample[2][0])][types.index(name)]
    assert len(store) <= 5000


@pytest.fixture
def store():
    """Nanoseconds by series."""
    series = Counter()

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            url = urlsplit(self.path)
            assert url.path == "/ingest"
            ingest(
                series, parse_qs(url.query), self.rfile.read(int(self.headers["Content-Length"]))
            )
            self.send_response(200)
            self.end_headers()

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever).start()
        yield series, f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


@pytest.mark.parametrize(("stacks", "name_size"), [(3, 1), (20_000, 1), (3000, 2000)])
def test_documented_upload_is_filed_under_its_name_and_host_with_its_total(
    store, stacks, name_size
):
    series, url = store
    [script] = re.findall(r"```sh\n(.*?)```", (host.TOP / "docs/always-on.md").read_text(), re.S)
    Path("send").write_text(script)
    start_ns = time.time_ns() - REALTIME_NS
    made = Recording(start_ns, boot_ns=BOOT_NS - start_ns)
    for n in range(stacks):
        task = (10, 10 + n % 6000, f"worker-{n % 6000}")
        made.wait(start_ns + (n + 1) * MS, MS, f"main {'f' * name_size}{n}", task=task)
    reader.run(f"-i {made.save('x.offcpu')} -o x.pb.gz")
    environment = {"PATH": os.environ["PATH"], "PROFILE_STORE": url}
    subprocess.run(["sh", "send", "x.pb.gz"], env=environment, check=True)
    assert {key[:2] for key in series} == {("waiting", f"db{{host={socket.gethostname()}}}")}
    assert sum(series.values()) == stacks * MS
