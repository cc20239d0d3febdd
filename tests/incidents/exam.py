# SPDX-License-Identifier: GPL-2.0
"""What an incident is, the commands that set one up, and how an answer is graded."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

import pytest

from real import servers
from vm.guest import Guest

PROGRAMS = Path(__file__).parent / "programs"
TROUBLED = Path(servers.__file__).parent / "troubled"
COMMAND = "COLUMNS=80 offcpu-read --format report 10"
CGROUPS = "/sys/fs/cgroup"
SLOW = "tcp 127.0.0.1:9003"


@dataclass(frozen=True)
class Incident:
    """`steps` starts the healthy twin, yields, and then plants the fault in it."""

    steps: Callable[[Guest], Iterator[None]]
    facts: tuple[str, ...]  # patterns that the first finding must have


ALL = []


def incident(*facts: str, disk_iops: int = 0):
    """A disk is throttled by the host's clock, so a guest with one cannot count instructions."""
    marks = [pytest.mark.machine(memory_mb=4096, disk_iops=disk_iops)] if disk_iops else [
        pytest.mark.icount, pytest.mark.machine(memory_mb=4096)]

    def register(steps):
        ALL.append(pytest.param(Incident(steps, facts), id=steps.__name__, marks=marks))

    return register


def first_finding(report: str) -> str:
    """As one line, or empty if the report has none."""
    found = re.match(r"1\. (.*\n(?:   .*\n)*)", report)
    return " ".join(found[1].split()) if found else ""


def grade(report: str, facts: tuple[str, ...]) -> str:
    finding = first_finding(report)
    if all(re.search(fact, finding) for fact in facts):
        return "right"
    return "misleading" if finding and "unknown" not in finding else "missed"


def put_program(guest: Guest, name: str) -> str:
    folder = PROGRAMS if (PROGRAMS / name).exists() else TROUBLED
    guest.write(name, (folder / name).read_bytes())
    return name


def ask(guest: Guest, path: str = "/", clients: int = 1, pause: float = 0.15) -> None:
    """Each client pauses between an answer and its next request."""
    guest.start(f"for n in $(seq {clients}); do while sleep {pause}; do"
                f" wget -q -O /dev/null http://127.0.0.1:8080{path}; done & done; wait")


def start_upstreams(guest: Guest) -> None:
    """That of port 5432 answers in 5 ms, and that of 9003 in 200 ms."""
    guest.start("exec web unix threads 1 keep a:1:2:99999999")


def start_script(guest: Guest, package: str, command: str, name: str) -> int:
    guest.install(package)
    return servers.start_web(guest, f"{command} {put_program(guest, name)}")


def start_shop(guest: Guest, options: str = "--threads 8") -> int:
    """gunicorn with programs/store.py, which has a path for each kind of work."""
    start_upstreams(guest)
    put_program(guest, "store.py")
    guest.install("gunicorn")
    return servers.start_web(guest, f"gunicorn -b 127.0.0.1:8080 -t 0 {options} store:app")


def start_redis(guest: Guest, options: str = "") -> int:
    guest.install("redis-server")
    server = guest.start(f"exec redis-server --bind 127.0.0.1 --save '' {options}")
    server.wait_for("Ready to accept connections")
    return server.pid


def move_to_cgroup(guest: Guest, name: str, program: str) -> str:
    guest.run(f"[ -e {CGROUPS}/cgroup.procs ] || mount -t cgroup2 none {CGROUPS}; cd {CGROUPS}"
              f" && echo +cpu +memory +io >cgroup.subtree_control && mkdir -p {name}"
              f" && for pid in $(pidof {program}); do echo $pid >{name}/cgroup.procs; done")
    return f"{CGROUPS}/{name}"
