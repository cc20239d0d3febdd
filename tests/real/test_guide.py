# SPDX-License-Identifier: GPL-2.0
"""Problems planted in real servers. The reports of chosen processes go to build/guide/."""

import re

import pytest

from guest.summaries import Report, first_screen, without_ids
from vm import host, shop
from vm.guest import Guest

from . import servers

CGROUPS = "/sys/fs/cgroup"


def diagnose(guest: Guest, name: str, load: str, selection: str) -> Report:
    guest.start(f"exec {load}")
    guest.run(f"sleep 3; offcpu-read {selection} -o {name}.offcpu 5")
    report = f"offcpu-read -i {name}.offcpu --format report --top 5"
    saved = host.BUILD / "guide" / f"{name}.txt"
    saved.parent.mkdir(exist_ok=True)
    saved.write_text(guest.run(f"COLUMNS=80 {report}").stdout)
    # The guest has no locales, like a cron job on EL7.
    assert re.search(r"(?m)^ +[\d.]+  \|.*\| \S+$", saved.read_text())
    saved.with_suffix(".offcpu").write_bytes(guest.read(f"{name}.offcpu"))
    found = Report(without_ids(guest.run(f"COLUMNS=500 {report}").stdout))
    causes = {row.label: row.total_ns for row in found.rows("CAUSE")}
    other = causes.get("other", 0) / sum(causes.values())
    print(f"{name}: {other:.1%} of the waiting that is not idle has no known cause")
    assert other < 0.02
    return found


@pytest.mark.machine(disk_iops=100)
def test_slow_fsync(guest: Guest) -> None:
    guest.install("redis-server")
    server = guest.start(
        "exec redis-server --dir /mnt --appendonly yes --appendfsync always --bind 127.0.0.1"
    )
    server.wait_for("Ready to accept connections")
    report = diagnose(guest, "fsync", "redis-benchmark -q -c 4 -l -t set", f"-p {server.pid}")
    assert re.match(r"redis-server waited .* for fsync of /mnt/\S+\.aof \(vda\)", report.finding)
    assert "flushAppendOnlyFile" in report.finding


@pytest.mark.machine(memory_mb=4096)
def test_contended_lock(guest: Guest) -> None:
    server = servers.postgres(guest)
    guest.write(
        "hot.sql",
        b"""
        BEGIN; UPDATE pgbench_branches SET bbalance = bbalance + 1 WHERE bid = 1;
        \\sleep 50 ms
        COMMIT;
    """,
    )
    load = server.load.replace("-c 4 -T 20", "-n -c 6 -T 600 -f hot.sql")
    report = diagnose(guest, "lock", load, f"-p {server.pid}")
    assert re.match(
        r"postgres waited .* for a lock, in .* ProcSleep.*; held .*by postgres", report.finding
    )


def test_cpu_quota(guest: Guest) -> None:
    server = servers.nginx(guest)
    guest.run(
        f"mount -t cgroup2 none {CGROUPS} && cd {CGROUPS} && echo +cpu >cgroup.subtree_control"
        " && mkdir web && echo 10000 >web/cpu.max"
        " && for pid in $(pidof nginx); do echo $pid >web/cgroup.procs; done"
    )
    report = diagnose(guest, "quota", server.load, f"--cgroup-of {server.pid}")
    assert report.rows("CAUSE")[0].label == "throttled"


@pytest.mark.machine(memory_mb=4096, disk_iops=100)
def test_slow_redo_log(guest: Guest) -> None:
    guest.run("mkdir /mnt/redo")
    guest.install("mariadb-server")
    guest.run("mkdir data")
    client = "--no-defaults --socket=/tmp/socket"
    server = guest.start(
        f"exec mariadbd {client} --user=root --datadir=/tmp/data --skip-networking"
        " --skip-grant-tables --innodb-log-group-home-dir=/mnt/redo --innodb-log-file-size=8M"
    )
    server.wait_for("ready for connections", timeout=servers.SETUP_S)
    guest.run(f"mariadb {client} -e 'CREATE DATABASE shop; CREATE TABLE shop.orders (item INT)'")
    load = (
        f"mariadb-slap {client} --create-schema=shop -c 1 --number-of-queries=100000"
        " -q 'INSERT INTO orders VALUES (1)'"
    )
    report = diagnose(guest, "redo", load, f"-p {server.pid}")
    assert re.match(r"mariadbd waited .* /mnt/redo/ib_logfile0 \(vda\)", report.finding)


def ask_why(guest: Guest, name: str, seconds: int) -> str:
    shown = guest.run(f"COLUMNS=80 offcpu-read --comm nginx --format report {seconds}").stdout
    (host.BUILD / "guide").mkdir(exist_ok=True)
    (host.BUILD / "guide" / f"{name}.txt").write_text(shown)
    return without_ids(first_screen(shown))


@pytest.mark.machine(disk_iops=shop.DISK_IOPS)
def test_slow_peers_their_root_cause_and_one_that_never_answers(guest: Guest) -> None:
    shop.start(guest)
    for program, port, load in ("nginx", 8000, shop.LOAD), ("python3", 6379, "true"):
        report = diagnose(guest, program, load, f"--comm {program}")
        assert re.match(rf"{program}( shop.py)? waited .* for tcp 127.0.0.1:{port},",
                        report.finding)
    assert re.match(
        r"nginx .* held up by redis-server, which waits for fsync", ask_why(guest, "why", 10)
    )
    guest.run("killall ab; sleep 2; killall -STOP python3")
    guest.start(f"sleep 2; exec wget -q -O /dev/null {shop.URL}/")
    assert "kill -CONT" in ask_why(guest, "stopped", 8)


@pytest.mark.machine(disk_iops=shop.DISK_IOPS)
def test_bad_p99(guest: Guest) -> None:
    shop.start(guest)
    guest.start(shop.MIXED_LOAD)
    assert re.match(
        r"nginx .* of its requests take .* held up by redis-server, which waits for fsync",
        ask_why(guest, "tail", 10),
    )
