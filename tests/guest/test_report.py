# SPDX-License-Identifier: GPL-2.0
"""The report of a real trace has the answer on its first screen."""

import re
import time

import pytest

from vm.guest import Guest

from .outputs import MS, SECOND, Profile
from .summaries import Report, first_screen
from .workloads import Gated, await_rest, measurements

WIDE = "COLUMNS=300 offcpu-read --format report"
# Its idle time passes at once, and its clock knows nothing of a busy host.
exact_time = pytest.mark.machine(cpus=1, count_instructions=True)


def test_two_deadlocked_threads_stand_out_among_five_hundred(guest: Guest) -> None:
    workload = Gated(guest, "deadlock 500")
    await_rest(guest, workload.pid)
    shown = guest.run(f"NO_COLOR=1 on_terminal offcpu-read -p {workload.pid} 0.3").stdout
    screen = first_screen(shown.replace("\r", ""))
    found = re.findall(r"\d+/(\d+) waits for (\w+), held by \S+ \S+ in (\w+) >", screen)
    wanted = re.findall(r"wants (\S+) (\d+)", workload.job.stdout())
    locks = {"transfer": "ledger", "audit": "accounts"}
    assert sorted(found) == sorted((tid, locks[function], function) for function, tid in wanted)
    assert "DEADLOCK: 2 threads" in screen.partition(" waits for ")[0]
    assert re.search(r" 500 .* idle work\+0x\w+, in await_work", " ".join(shown.split()))


@exact_time
def test_count_and_median_survive_sampling(guest: Guest) -> None:
    if guest.kernel.checks_itself:
        pytest.skip("this kernel takes as long to put a thread to sleep as the short sleeps last")
    # Some kernels have no precise timers until they have calibrated their clock a second time.
    result = guest.run(f"sleep 3; {WIDE} --by cause -- mixture 100")
    brief, lengthy = measurements(result.stderr)
    row = Report(result.stdout).row("BY", "sleep")
    assert (brief.sleeps, lengthy.sleeps) == (9900, 100)
    assert row.count == pytest.approx(10000, rel=0.05)
    assert row.p50_ns == pytest.approx(100_000, rel=0.1) and row.max_ns == pytest.approx(
        50 * MS, rel=0.02
    )


def time_of_day(realtime_ns: int) -> str:
    clock = time.strftime("%H:%M:%S", time.gmtime(realtime_ns // SECOND))
    return f"{clock}.{realtime_ns % SECOND // MS:03}"


@pytest.mark.slow
@exact_time
def test_three_stalls_are_found_in_ten_minutes(guest: Guest) -> None:
    said = guest.run("offcpu-read -o night.offcpu -- stalls 600", timeout=600).stdout
    stalls = [int(ns) for ns in re.findall(r"stalled (\d+)", said)]
    guest.run("rmmod offcpu")
    *longest, next_one = Report(guest.run(f"{WIDE} -i night.offcpu --top 4").stdout).longest()

    assert len(stalls) == 3 and next_one.ns < 100 * MS
    for wait in longest:
        assert wait.ns == pytest.approx(400 * MS, rel=0.01) and ", in main > look_up" in wait.label
    for ns in stalls:
        assert {wait.began for wait in longest} & {
            time_of_day(ns + step * MS) for step in (-1, 0, 1)
        }
        window = f"--from {time_of_day(ns - SECOND)} --to {time_of_day(ns + SECOND)}"
        profile = Profile(guest.run(f"offcpu-read -i night.offcpu --format json {window}").stdout)
        assert profile.summary["duration_ns"] > 590 * SECOND
        assert sum(wait.duration_ns > 100 * MS for wait in profile.waits) == 1
