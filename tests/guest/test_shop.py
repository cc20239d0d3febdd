# SPDX-License-Identifier: GPL-2.0
"""Debian's nginx, python3 and Redis, with problems planted in them."""

import re

import pytest

from vm import shop

from .chains import shares
from .outputs import MS, weight
from .reader import Trace
from .summaries import first_screen, without_ids

pytestmark = pytest.mark.machine(disk_iops=shop.DISK_IOPS)
SPINNING = """
import threading
def spin():
    while True:
        pass
for _ in range(4):
    threading.Thread(target=spin).start()
print("ready", flush=True)
"""


def trace_and_report(guest, options, seconds):
    profile = Trace(guest, f"{options} -o x.offcpu {seconds}").finish()
    report = guest.run(f"COLUMNS=80 offcpu-read -i x.offcpu {options} --format report").stdout
    print(report)
    return profile, first_screen(report)


@pytest.mark.slow
def test_proxy_is_idle_then_awaits_its_upstream_and_in_the_end_a_file(guest):
    shop.start(guest)
    profile, _ = trace_and_report(guest, "--comm nginx", 0.5)
    assert {wait.line["cause"] for wait in profile.waits if wait.sleep_ns > 100 * MS} == {"idle"}

    client = guest.start(f"until [ -e enough ]; do wget -q -O /dev/null {shop.URL}/slow; done")
    profile, screen = trace_and_report(guest, "--comm nginx", 2)
    assert re.match(r"nginx waited \S+ m?s for tcp 127.0.0.1:8000, in ", without_ids(screen))
    guest.run("touch enough")
    client.wait()

    guest.start(f"exec {shop.LOAD}")
    profile, screen = trace_and_report(guest, "--why --comm nginx", 4)
    chains = shares(profile, lambda links: tuple(link["comm"] for link in links[:3]))
    # On a slow kernel, much of the wait is for python3's own work.
    least = 50 if guest.kernel.slowness == 1 else max(chains.values())
    assert chains["nginx", "python3", "redis-server"] >= least
    assert re.match(
        r"nginx .* held up by redis-server, which waits for fsync"
        r" of /mnt/appendonlydir/\S+\.aof"
        r" \(vda\), in .*flushAppendOnlyFile.* nginx waits for tcp 127.0.0.1:8000"
        r" -> python3 shop.py waits for tcp 127.0.0.1:6379",
        without_ids(screen),
    )


def test_spinning_python_threads_wait_for_the_gil(guest):
    guest.install("python3")
    guest.write("spin.py", SPINNING.encode())
    guest.start("exec python3 spin.py").wait_for("ready")
    profile, screen = trace_and_report(guest, "--comm python3", 1)
    ended = [wait for wait in profile.waits if wait.sleep_ns and not wait.open]
    assert weight(w for w in ended if w.line["cause"] == "lock") == weight(ended) > 1000 * MS
    assert re.match(r"python3 spin.py waited \S+ m?s for [^,]*GIL", without_ids(screen))
