# SPDX-License-Identifier: GPL-2.0
"""How long a question about two minutes takes, in a folder with a week of the service's files."""

import os
import statistics
import time
from datetime import datetime, timedelta, timezone
from pathlib import Path

from guest import service
from vm import host
from vm.guest import Guest

MINUTE = timedelta(minutes=1)
MINUTES_IN_A_WEEK = 7 * 24 * 60
STAMP = "trace-%Y%m%dT%H%M%S"


def _record(guest: Guest, folder: Path) -> list[Path]:
    guest.run("insmod /offcpu.ko")
    idle = "started idle_ticks 2000 1000 1000"
    service.record(guest, "held_lock 32 5500 500", idle, timeout=1800)
    for name in service.files(guest):
        (folder / name).write_bytes(guest.read(f"log/{name}"))
    return sorted(folder.iterdir())


def measure(guest: Guest) -> None:
    with host.scratch() as folder:
        first, second, *_ = _record(guest, folder)
        began = datetime.strptime(first.name.split(".")[0], STAMP).replace(tzinfo=timezone.utc)
        # The files of the days before are never opened, so they may all be one.
        for minutes in range(1, MINUTES_IN_A_WEEK):
            os.link(second, folder / f"{began - minutes * MINUTE:{STAMP}}.000Z.offcpu.gz")
        begin, end = (f"{began + minutes * MINUTE:%Y-%m-%dT%H:%M:%SZ}" for minutes in (0.5, 2.5))
        print("\nTwo minutes out of a week, as a report, in ms on the clock")
        for options in (["--no-why"], []):
            times = []
            for _ in range(5):
                started = time.monotonic()
                report = host.run(
                    host.TOP / "offcpu-read", "-i", folder, "--from", begin, "--to", end,
                    "--format", "report", *options,
                )
                times.append(time.monotonic() - started)
                if "table_lock" not in report:
                    raise host.HarnessError(f"the report lacks the stalls:\n{report}")
            print(f"  {' '.join(options) or 'plain':30}{statistics.median(times) * 1000:10,.0f}")
