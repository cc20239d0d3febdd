# SPDX-License-Identifier: GPL-2.0
"""Goroutines and asyncio's tasks explain requests, and are findings of their own."""

import re

import pytest

from vm import host

from .outputs import SECOND, Profile
from .programs import put
from .summaries import first_screen, without_ids
from .workloads import skip_rest_if_slow

pytestmark = pytest.mark.icount
SLOW = "tcp 127.0.0.1:9003"


def trace(guest, seconds, options=""):
    report = guest.run(f"sleep 1; COLUMNS=80 offcpu-read --why {options} -o x.offcpu -o x.jsonl"
                       f" -o x.folded -o - --format report {seconds}").stdout
    print(report)
    return without_ids(first_screen(report)), Profile(guest.read("x.jsonl").decode())


def ask(guest, url, clients, pause):
    guest.start(f"sleep 0.5; for n in $(seq {clients}); do while sleep {pause}; do"
                f" wget -q -O /dev/null http://127.0.0.1:{url}; done & done; wait")


def start_goroutines(guest, mode):
    job = guest.start(f"mkfifo never; exec {put(guest, 'goroutines')} {mode} <>never")
    job.wait_for("ready")
    return job.pid


def under(profile, function):
    return [line for line in profile.lines("task") if function in [f["name"] for f in line["user"]]]


@pytest.mark.usefixtures("slow_disk")
def test_tail_of_a_go_server_names_its_handler_its_mutex_and_the_holder(guest):
    guest.start(f"exec {put(guest, 'orders-go')} data/journal")
    ask(guest, "8082/order", 8, 0.01)
    ask(guest, "8082/", 2, 0.06)
    screen, profile = trace(guest, 3)
    assert re.match(r"orders-go on tcp :8082 .* waits for a lock on main\.journalLock, in"
                    r" main\.saveOrder .* held up by orders-go, which waits for fsync", screen)
    [queue] = [line for line in under(profile, "main.saveOrder") if line["cause"] == "lock"]
    assert (queue["lang"], queue["object"]["name"]) == ("go", "main.journalLock")
    # A client pauses for 10 ms of each 320, and one of the others holds the lock.
    assert queue["weight_ns"] == pytest.approx((8 * 310 / 320 - 1) * 3 * SECOND, rel=0.1)
    assert re.search(rb"(?m)^\[tasks\];orders-go;.*;main.saveOrder;sync", guest.read("x.folded"))
    again = Profile(guest.run("offcpu-read -i x.offcpu --why --format json").stdout)
    assert [again.lines(kind) for kind in ("task", "finding")] == [
        profile.lines(kind) for kind in ("task", "finding")]


def test_call_of_a_goroutine_has_its_handler_and_its_socket(guest):
    guest.start("exec web unix stuck 0 keep a:1:1:0")
    guest.start(f"exec {put(guest, 'orders-go')} journal")
    ask(guest, "8082/price", 1, 0.1)
    ask(guest, "8082/", 2, 0.05)
    screen, profile = trace(guest, 3, "--comm orders-go")
    skip_rest_if_slow(guest)
    assert re.match(rf"orders-go on tcp :8082 .* waits for {SLOW}, in main\.getPrice", screen)
    assert SLOW in [line.get("object", {}).get("name") for line in under(profile, "main.getPrice")]


def test_call_of_a_task_has_its_coroutine_and_its_socket(guest):
    guest.install("python3")
    guest.start("exec web unix stuck 0 keep a:1:1:0")
    guest.write("loop.py", (host.TOP / "tests/real/troubled/loop.py").read_bytes())
    guest.start("exec python3 loop.py")
    guest.run("until wget -q -O /dev/null http://127.0.0.1:8080/; do sleep 0.5; done")
    ask(guest, "8080/slow", 1, 0.1)
    ask(guest, "8080/quick", 2, 0.05)
    screen, profile = trace(guest, 3, "--comm python3")
    skip_rest_if_slow(guest)
    assert re.match(rf"python3.* on tcp :8080 .* waits for {SLOW}, in handle \(loop.py", screen)
    heaviest = under(profile, "handle")[0]
    assert (heaviest["lang"], heaviest["cause"], heaviest["object"]["name"]) == (
        "python", "network", SLOW)


def test_goroutines_that_are_stuck_in_a_silent_process(guest):
    start_goroutines(guest, "stuck")
    guest.run("sleep 5")
    screen, _ = trace(guest, 2)
    assert re.match(r"HANG: 7 goroutines of goroutines wait for a lock on mutex 0x\w+, in"
                    r" main\.lockLedger", screen)


def test_goroutines_that_pile_up(guest):
    start_goroutines(guest, "leak")
    screen, _ = trace(guest, 2)
    assert re.match(r"HANG: \d+ goroutines .* in main\.giveResult .* They pile up", screen)


def test_ten_thousand_idle_goroutines_are_no_finding_and_cost_little(guest):
    pid = start_goroutines(guest, "crowd")
    screen, profile = trace(guest, 2)
    assert screen.startswith("Nothing stands out")
    [idle] = [line for line in under(profile, "main.takeOrder") if line["cause"] == "idle"]
    assert idle["count"] == 10000
    ticks = {}
    for runtimes in "none", "auto":
        ticks[runtimes] = int(guest.run(f"""
            offcpu-read --why --runtimes {runtimes} -p {pid} -o x.jsonl 12 & sleep 1
            used() {{ awk '{{ n += $1 }} END {{ printf "%d", n }}' /proc/$!/task/*/schedstat; }}
            before=$(used); sleep 10; echo $(($(used) - before)); wait""").stdout)
    print(ticks)
    assert 0 < ticks["auto"] - ticks["none"] < 0.02 * 10 * SECOND
