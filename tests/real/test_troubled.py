# SPDX-License-Identifier: GPL-2.0
"""With a fault planted in a server of each common kind, the report's first finding names it."""

import re
from pathlib import Path

import pytest

from guest.programs import put
from guest.summaries import without_ids

from . import servers

pytestmark = pytest.mark.machine(memory_mb=4096)

TROUBLED = Path(__file__).parent / "troubled"
SLOW = "tcp 127.0.0.1:9003"


@pytest.fixture(autouse=True)
def upstreams(guest):
    """That of port 5432 answers in 5 ms, and that of 9003 in 200 ms."""
    guest.start("exec web unix threads 1 keep a:1:2:99999999")


def start_script(guest, package, command, name):
    guest.install(package)
    guest.write(name, (TROUBLED / name).read_bytes())
    return servers.start_web(guest, f"{command} {name}")


def first_finding(guest, *loads, options=""):
    """Each load is a path, a number of clients, and the pause between a lone client's requests."""
    for path, clients, pause in loads:
        url = f"http://127.0.0.1:8080{path}"
        guest.start(f"while sleep {pause}; do wget -q -O /dev/null {url}; done" if pause else
                    f"exec ab -q -c {clients} -t 60 {url}")
    report = guest.run(f"sleep 2; COLUMNS=80 offcpu-read --format report {options} 6").stdout
    print(*report.splitlines()[:40], sep="\n")
    return without_ids(" ".join(report.split("\n\n")[0].split()))


def check_slow_upstream(guest):
    finding = first_finding(guest, ("/slow", 1, 0), ("/quick", 1, 0))
    assert re.search(rf"on tcp :8080 .* waits for {SLOW} .*Calls to {SLOW} take 2\d\d ms", finding)
    assert "5432" not in finding


def test_asyncio_with_a_slow_upstream_beside_a_quick_one(guest):
    start_script(guest, "python3", "python3", "loop.py")
    check_slow_upstream(guest)


def test_go_with_a_slow_upstream_beside_a_quick_one(guest):
    servers.start_web(guest, put(guest, "proxy-go"))
    check_slow_upstream(guest)


def test_sleep_inside_the_loop_of_asyncio(guest):
    start_script(guest, "python3", "python3", "loop.py")
    finding = first_finding(guest, ("/block", 1, 0.7), ("/quick", 2, 0))
    assert "back_off" in finding and "queueing behind it" in finding and "5432" not in finding


def test_program_run_inside_the_loop_of_node(guest):
    start_script(guest, "nodejs", "node", "loop.js")
    finding = first_finding(guest, ("/block", 1, 0.7), ("/", 2, 0))
    assert "SyncProcessRunner" in finding and "queueing behind it" in finding


@pytest.mark.machine(memory_mb=4096, disk_iops=8)
def test_full_pool_of_libuv(guest):
    start_script(guest, "nodejs", "node", "loop.js")
    finding = first_finding(guest, ("/sync", 24, 0))
    assert "is saturated" in finding and "Its 4 workers" in finding and "/mnt/log" in finding


def start_java(guest, mode):
    guest.install("openjdk-17-jdk-headless")
    put(guest, "Pooled.class")
    servers.start_web(guest, f"{servers.JAVA}/java -Xmx256m Pooled {mode}")


@pytest.mark.parametrize("mode", ["queue", "semaphore"])
def test_pool_of_connections_in_java(guest, mode):
    start_java(guest, mode)
    finding = first_finding(guest, ("/", 8, 0))
    assert re.search(rf"for a lock, .* Pooled\.borrow .* held up by .* waits for {SLOW}", finding)


def test_pauses_of_javas_collector(guest):
    start_java(guest, "gc")
    finding = first_finding(guest, ("/", 2, 0))
    assert re.search(r"garbage collection.* Pooled\.tidyCache", finding)


def test_thunder_lock_of_uwsgi(guest):
    guest.install("uwsgi-core", "uwsgi-plugin-python3")
    guest.write("app.py", b"""import socket
def application(environment, start):
    with socket.create_connection(("127.0.0.1", 9003)) as backend:
        backend.send(b"?")
        backend.recv(1)
    start("200 OK", [])
    return [b"ok"]
""")
    servers.start_web(guest, "uwsgi-core --plugin /usr/lib/uwsgi/plugins/python311_plugin.so"
                      " --master --processes 4 --thunder-lock --http-socket 127.0.0.1:8080"
                      " --wsgi-file app.py --disable-logging")
    assert "for a lock" not in first_finding(guest, options="--comm uwsgi-core")
    finding = first_finding(guest, ("/", 1, 0))
    assert f"waits for {SLOW}" in finding and "for a lock" not in finding
