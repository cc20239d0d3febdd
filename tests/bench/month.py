# SPDX-License-Identifier: GPL-2.0
"""How long --keep lasts on a busy server, and how long it takes to list a day's incidents."""

import gzip
import io
import statistics
import time
import zlib
from datetime import datetime, timedelta, timezone

from guest import service
from guest.outputs import SECOND
from views.recording import CHECK, MAGIC, START, numbers
from vm import host
from vm.guest import Guest

from .week import MINUTE, STAMP

KEEP = 2 << 30
MINUTES_IN_A_DAY = 24 * 60


def _number(stream: io.BytesIO) -> int:
    byte = stream.read(1)[0]
    return byte if byte < 0x80 else byte - 0x80 + (_number(stream) << 7)


def _moved(recording: bytes, minutes: int) -> bytes:
    """The same recording, as if it had been made so many minutes later."""
    plain = gzip.decompress(recording)
    stream, records = io.BytesIO(plain), bytearray()
    header = stream.read(len(MAGIC) + 1)
    while stream.tell() < len(plain):
        kind = _number(stream)
        body = stream.read(_number(stream))
        if kind == START:
            fields = io.BytesIO(body)
            flags, *clocks = (_number(fields) for _ in range(3))
            body = numbers(flags, *(ns + minutes * 60 * SECOND for ns in clocks)) + fields.read()
        elif kind == CHECK:
            body = numbers(zlib.crc32(records))
        records += numbers(kind, len(body)) + body
    return gzip.compress(header + records)


def measure(guest: Guest) -> None:
    guest.run("insmod /offcpu.ko")
    # The second minute is healthy, and the third has a stall.
    service.record(guest, "busy_server 30 200 150", timeout=1800)
    _, healthy, stalled, *_ = service.files(guest)
    whole, copy = (len(guest.read(f"log/{healthy}{end}")) for end in ("", ".reduced"))
    print("\nThe service, beside 60 threads and 500 requests a second")
    for name, size in ("whole files", whole), ("reduced copies", copy):
        print(f"  {name:30}{size * 60 / 1e6:8.2f} MB an hour, or", end=" ")
        print(f"{KEEP / 2 / size / 60:,.0f} hours in half of --keep")
    copies = [guest.read(f"log/{name}.reduced") for name in (healthy, stalled)]
    began = datetime.strptime(healthy.split(".")[0], STAMP).replace(tzinfo=timezone.utc)
    with host.scratch() as folder:
        for minute in range(MINUTES_IN_A_DAY):
            has_stall = minute % 60 == 30
            path = folder / f"{began + minute * MINUTE:{STAMP}}.000Z.offcpu.gz.reduced"
            path.write_bytes(_moved(copies[has_stall], minute - has_stall))
        begin, end = (f"{began + timedelta(days):%Y-%m-%dT%H:%M:%SZ}" for days in (0, 1))
        times = []
        for _ in range(5):
            started = time.monotonic()
            report = host.run(
                host.TOP / "offcpu-read", "-i", folder, "--from", begin, "--to", end,
                "--format", "report",
            )
            times.append(time.monotonic() - started)
            if not report.startswith("24 INCIDENTS") or "table_lock" not in report:
                raise host.HarnessError(f"the report lacks a stall in each hour:\n{report}")
    print(f"  {'the incidents of a day':30}{statistics.median(times):8.2f} s on the clock")
