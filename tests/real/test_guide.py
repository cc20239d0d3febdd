# SPDX-License-Identifier: GPL-2.0
"""The three problems of docs/guide.md. The reports that it quotes go to build/guide/."""

import pytest

from guest.summaries import Report
from vm import host
from vm.guest import Guest

from . import servers

CGROUPS = "/sys/fs/cgroup"


def diagnose(guest: Guest, name: str, load: str, selection: str) -> Report:
    guest.start(f"exec {load}")
    guest.run(f"sleep 3; offcpu-read {selection} -o {name}.offcpu 5")
    report = f"offcpu-read -i {name}.offcpu --format report"
    saved = host.BUILD / "guide" / f"{name}.txt"
    saved.parent.mkdir(exist_ok=True)
    saved.write_text(guest.run(report).stdout)
    saved.with_suffix(".offcpu").write_bytes(guest.read(f"{name}.offcpu"))
    return Report(guest.run(f"COLUMNS=500 {report}").stdout)


@pytest.mark.machine(disk_iops=100)
def test_slow_fsync(guest: Guest) -> None:
    guest.install("redis-server")
    server = guest.start(
        "exec redis-server --dir /mnt --appendonly yes --appendfsync always --bind 127.0.0.1"
    )
    server.wait_for("Ready to accept connections")
    report = diagnose(guest, "fsync", "redis-benchmark -q -c 4 -l -t set", f"-p {server.pid}")
    assert report.rows("PLACE")[0].label.startswith("fsync: ")
    assert "flushAppendOnlyFile" in report.rows("PLACE")[0].label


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
    assert report.rows("CAUSE")[0].label == "lock" and "ProcSleep" in "".join(
        report.sections["CALL TREE"]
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
