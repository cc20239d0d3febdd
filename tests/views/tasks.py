# SPDX-License-Identifier: GPL-2.0
"""What must hold for the tasks of every release of Go and of CPython. They run on the host."""

import re
import subprocess
from collections import Counter
from dataclasses import dataclass

import pytest

from vm import host

from . import reader

SOURCES = host.TOP / "tests/workloads/stacks"
SCRIPT = SOURCES / "tasks.py"


@dataclass(frozen=True)
class Seen:
    count: int
    state: str
    reason: str
    evidence: str
    fd: int
    address: int
    stack: str  # the leaf first, with ";" after each frame


def read(readings, *command, damage=0):
    done = subprocess.run(
        [host.BUILD / "sanitized/read_tasks", str(readings), str(damage), *command],
        capture_output=True, env=reader.ENVIRONMENT, text=True, errors="replace", timeout=600)
    assert done.returncode == 0, done.stderr
    rows = [line.split("\t")[1:] for line in done.stdout.split("\n") if line.startswith("wait\t")]
    return done.stdout, [Seen(int(row[0]), *row[1:4], int(row[4]), int(row[5], 0), row[6])
                         for row in rows if len(row) == 7]


def under(seen, function):
    [found] = [wait for wait in seen if function in wait.stack]
    return found


def objects_of(output):
    return [int(word, 0) for word in re.search(r"objects (.*)", output)[1].split()]


def without_runtime(names):
    """Go's dump hides these, and the wrappers that its compiler makes for embedded methods."""
    return tuple(name for name in names
                 if name and not name.startswith(("runtime.", "net.(*TCPConn).")))


def check_goroutines_that_stand_still(program):
    """Go's dump marks the calls that were inlined. Those have no frame."""
    output, seen = read(1, program, "still")
    theirs = Counter()
    for reason, text in re.findall(r"(?m)^goroutine \d+ \[(.*)\]:\n((?:(?!timed).+\n)+)", output):
        names = re.findall(r"(?m)^(?!created by|wait\t)(\S+)\((?!\.\.\.\))[^()]*\)$", text)
        theirs[reason, without_runtime(names)] += reason != "running"
    ours = Counter()
    for wait in seen:
        if "main." in wait.stack and "main.main" not in wait.stack:
            assert "runtime.goexit" in wait.stack.split(";")[-2]
            ours[wait.reason, without_runtime(wait.stack.split(";"))] += wait.count
    assert ours == +theirs and ours.total() == 6
    fd, ledger, orders = objects_of(output)[:3]
    assert under(seen, "lockLedger").address == ledger
    assert (under(seen, "takeOrder").address, under(seen, "readPeer").fd) == (orders, fd)
    assert under(seen, "main.main").state == "in-thread"


def check_tasks_that_stand_still(python, *options):
    output, seen = read(1, python, SCRIPT, "still", *options)
    assert Counter({wait.stack: wait.count for wait in seen}) == Counter(
        re.findall(r"(?m)^task (.*)", output))
    fd, ledger = objects_of(output)
    assert (under(seen, "lock_ledger").address, under(seen, "read_peer").fd) == (ledger, fd)
    assert [under(seen, name).reason for name in ("lock_ledger", "take_order", "read_peer", "nap")
            ] == ["lock", "queue", "socket", "timer"]


# Each way has a depth of its own, so a stack that was torn would mix the two.
GO_WAYS = (r"(runtime\.\w+;)+time\.Sleep;main\.(short;(main\.descend;){4}main\.viaShort"
           r"|long;(main\.descend;){10}main\.viaLong);main\.round;runtime\.goexit\S*;")
PYTHON_WAYS = r"sleep:\d+;(short:\d+;(descend:\d+;){2}|long:\d+;(descend:\d+;){4})one_round:\d+;"


def check_churn(readings, least_reads, ways, *command):
    output, seen = read(readings, *command, "churn")
    waits = [wait for wait in seen if wait.evidence == "timer"
             and re.search("descend|short|long", wait.stack)]
    assert [wait for wait in waits if not re.fullmatch(ways, wait.stack)] == []
    counts = [sum(w.count for w in waits if way in w.stack) for way in ("short", "long")]
    timed = [float(word) for word in re.search(r"timed (.*)", output)[1].split()]
    raced = sum(wait.count for wait in seen if wait.state == "raced")
    print(f"{sum(counts)} reads, {raced} raced; shares {counts[0] / sum(counts):.1%}"
          f" against {timed[0] / sum(timed):.1%}")
    assert sum(counts) >= least_reads
    return counts[0] / sum(counts) == pytest.approx(timed[0] / sum(timed), abs=0.05)
