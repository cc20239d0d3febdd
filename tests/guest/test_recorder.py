# SPDX-License-Identifier: GPL-2.0
"""The always-on recorder misses no stall, and stays small and cheap."""

import re
from datetime import datetime, timezone

import pytest

from . import service
from .chains import shares
from .outputs import MS, SECOND, names, weight
from .service import ask, exact_lengths_ms, files, record
from .summaries import first_screen
from .workloads import skip_rest_if_slow

pytestmark = pytest.mark.icount


def stall_lengths(guest):
    return exact_lengths_ms(ask(guest, "--comm victim --cause lock").under("the_stall"))


@pytest.mark.each_kernel("6.1-compat", "6.12")
def test_idle_timers_are_summed_and_stalls_stay_exact(guest):
    # The timers fire at twice this rate. On PREEMPT_RT, ktimers' own short sleeps take half of it.
    options = f"{service.OPTIONS} --interval 4s --max-rate 200"
    during = "sleep 3; held_lock 6 900 500; sleep 2"
    record(guest, during, "started idle_ticks 200 500 500", options)
    assert stall_lengths(guest) == pytest.approx([500] * 6, abs=10)
    ticks = ask(guest, "--comm idle_ticks", f"log/{files(guest)[2]}")
    waits = ticks.under("await_work")
    on_cpu_ns = 40 * MS * guest.kernel.slowness
    # Each thread has a sum, and a part of a wait at each end of the interval. A millisecond in the
    # run queue gives a sleep a record of its own.
    assert len({wait.tid for wait in waits if "span_ns" in wait.line}) == 200
    skip_rest_if_slow(guest)
    assert len(waits) == pytest.approx(600, abs=20)
    assert weight(waits) == pytest.approx(800 * SECOND, abs=on_cpu_ns)
    assert all(wait.in_kernel("poll") and wait.line["cause"] == "idle" for wait in waits)
    assert ticks.summary["max_threshold_ns"] == 10 * MS


def test_rare_stalls_stay_exact_under_a_raised_threshold_and_a_query_says_so(guest):
    options = "--max-rate 100 -o log/trace.offcpu"
    record(guest, "sleep 2; held_lock 6 900 500", "started idle_ticks 300 300 900", options)
    assert stall_lengths(guest) == pytest.approx([500] * 6, abs=10)
    result = guest.run("offcpu-read -i log --from 4s --to 6s --format report")
    assert re.search(r"coarsely: waits under \d\.\d+ s were sampled", first_screen(result.stdout))
    assert "nothing was lost" not in result.stderr


def test_chain_finds_a_summed_sleep_and_an_unusual_one_is_kept(guest):
    record(guest, "poller 10", options=f"{service.OPTIONS} --interval 3s")
    naps = [wait for wait in ask(guest, "--comm poller").under("nap") if wait.sleep_ns]
    assert sum(wait.sleep_ns for wait in naps) == pytest.approx(10_450 * MS, rel=0.01)
    assert len(naps) < 50 and max(exact_lengths_ms(naps)) == pytest.approx(500, abs=50)
    roots = shares(
        ask(guest, "--why --comm client"),
        lambda links: (links[-1]["comm"], links[-1]["cause"], "nap" in names(links[-1]["user"])),
    )
    assert roots["poller", "sleep", True] > 97


def idle_seconds(output):
    (begin, idle_before), (end, idle_after) = (
        map(float, x.split()) for x in output.splitlines()[:2]
    )
    return end - begin, idle_after - idle_before


@pytest.mark.slow
@pytest.mark.only_on("6.12")
def test_service_beside_2000_idle_threads(guest):
    two_minutes = "cat /proc/uptime; held_lock 20 5500 500 >/dev/null; cat /proc/uptime"
    output, _ = record(
        guest, f"sleep 61; {two_minutes}", f"started idle_ticks 2000 1000 1000; {two_minutes}",
        timeout=900,
    )
    assert stall_lengths(guest) == pytest.approx([500] * 20, abs=10)
    lines = output.splitlines(keepends=True)
    (_, untraced), (seconds, traced) = (idle_seconds("".join(x)) for x in (lines[:2], lines[2:]))
    size = len(guest.read(f"log/{files(guest)[1]}"))
    print(f"{(untraced - traced) / seconds:.2%} of a core, {size * 60 / 1e6:.1f} MB an hour")
    # A quarter of that time is for the reduced copies.
    assert untraced - traced < 0.015 * seconds and size * 60 < 14.5e6


@pytest.mark.slow
def test_one_stall_beside_10000_threads_that_wake_ten_times_a_second(guest):
    if guest.kernel.checks_itself:
        pytest.skip("this kernel cannot switch 100,000 times a second")
    before = "echo 200000 >/proc/sys/kernel/threads-max; ulimit -u 20000"
    record(
        guest, "held_lock 1 1500 500", f"{before}; started idle_ticks 10000 100 100", timeout=900
    )
    assert stall_lengths(guest) == pytest.approx([500], abs=50)


@pytest.mark.slow
@pytest.mark.only_on("6.12")
def test_memory_for_each_file_that_is_kept(guest):
    def kilobytes(before):
        during = "rm ready; sleep 5; grep RssAnon /proc/$reader/status"
        output, _ = record(guest, during, before, f"{service.OPTIONS} --interval 1s")
        return int(output.split()[1])

    name = "log/trace-20200101T0000${n%???}.${n#??}Z.offcpu.gz.reduced"
    alone, beside = kilobytes(""), kilobytes(f"for n in $(seq 10000 19999); do : >{name}; done")
    print(alone, beside)
    assert len(service.copies(guest)) > 10_000 and 0 < beside - alone < 10_000 * 0.25


# Each file in the folder takes memory until --keep is reached, so the files are moved away.
CHURN = """
    cp $(which naps) program; mkdir archive
    for hour in $(seq {hours}); do
        for turn in $(seq 60); do
            name=job-$hour-$turn-$(head -c 150 /dev/zero | tr '\\0' x)
            cp program $name; ./$name 3 10000000 >/dev/null; rm $name; sleep 30
        done
        echo memory $(grep RssAnon /proc/$reader/status) $(ls /proc/$reader/fd | wc -l)
        for copy in log/*.reduced; do mv ${{copy%.reduced}} $copy archive; done
    done
    mv archive/* log
"""


@pytest.mark.slow
@pytest.mark.only_on("6.12")
def test_day_with_a_churn_of_programs(guest):
    during = f"held_lock 10 8000000 700 & {CHURN.format(hours=24)}"
    output, _ = record(guest, during, options=f"{service.OPTIONS} --max-rate 100", timeout=7200)
    memory = [tuple(map(int, row)) for row in re.findall(r"RssAnon: (\d+) kB (\d+)", output)]
    print(memory)
    assert len(memory) == 24 and len(files(guest)) > 1440
    assert max(kb for kb, _ in memory) < memory[0][0] * 1.1 + 512
    assert max(fds for _, fds in memory) < memory[0][1] + 10
    stalls = [int(ns) // SECOND for ns in re.findall(r"stalled (\d+)", output)]
    assert len(stalls) == 10
    for seconds in stalls:
        begin, end = (
            f"{datetime.fromtimestamp(seconds + offset, timezone.utc):%Y-%m-%dT%H:%M:%SZ}"
            for offset in (-60, 60)
        )
        span = f"--why --from {begin} --to {end}"
        # Making a profile checks that its time adds up.
        assert ask(guest, span).summary["lost"] == 0
        report = guest.run(f"offcpu-read -i log {span} --cause lock --format report").stdout
        assert re.match(
            r"1\. .* waited 70\d ms for a lock on table_lock.* -> holder .* sleeps in .*slow_step",
            first_screen(report),
        )
