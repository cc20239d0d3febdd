# SPDX-License-Identifier: GPL-2.0
"""--interval cuts a trace into files, with no gap between them."""

import signal
from collections import Counter

from vm.guest import Guest

from . import reader
from .outputs import SECOND, Profile, weight
from .reader import Trace, refusal
from .summaries import parse_prom, prom_cause_ns
from .workloads import Gated


def listing(guest: Guest, pattern: str = "") -> list[str]:
    return [name for name in guest.run("ls -A out").stdout.split() if pattern in name]


def await_files(guest: Guest, count: int) -> None:
    guest.run(f"until [ $(ls out | grep -c jsonl) -ge {count} ]; do sleep 0.2; done")


def totals(profile: Profile) -> Counter[tuple[int, str]]:
    sums = Counter[tuple[int, str]]()
    for thread in profile.threads:
        for key in ("traced_ns", "oncpu_ns", "sleep_ns", "runq_ns"):
            sums[thread["tid"], key] += thread[key]
    return sums


def test_intervals_leave_no_gap_even_when_the_reader_is_stopped(guest: Guest) -> None:
    guest.run("mkdir out")
    workload = Gated(guest, "spawn 1 naps 1000 130000")
    whole = Trace(guest, f"-p {workload.pid} --threshold 0")
    job = reader.start(
        guest,
        f"-p {workload.pid} --threshold 0 --wall --interval 1s"
        " -o out/a.jsonl -o out/a.offcpu -o out/a.prom",
    )
    workload.release()
    await_files(guest, 2)
    guest.run(f"kill -STOP {job.pid}; sleep 2.5; kill -CONT {job.pid}")
    await_files(guest, len(listing(guest, "jsonl")) + 1)
    job.signal(signal.SIGTERM)
    job.wait()
    reference = whole.stop()
    pieces = [Profile(guest.read(f"out/{name}").decode()) for name in listing(guest, "jsonl")]
    inputs = " ".join(f"-i out/{name}" for name in listing(guest, "offcpu"))
    merged = Profile(guest.run(f"offcpu-read {inputs} --format json").stdout)

    assert len(pieces) >= 4 and not listing(guest, ".part")
    assert [piece.end_ns for piece in pieces[:-1]] == [
        piece.start["time_ns"] for piece in pieces[1:]
    ]
    assert {piece.summary["duration_ns"] % SECOND for piece in pieces[:-1]} == {0}
    apart = [wait for piece in pieces for wait in piece.waits]
    assert weight(merged.waits) == weight(apart)
    merged_lines = [wait.line for wait in merged.waits]
    assert all(wait.line in merged_lines for wait in apart if not wait.line["open"])
    # A recording does not store traced_ns, so only the live json has the module's own figure.
    assert totals(merged) == sum(map(totals, pieces), Counter())
    for piece in pieces[1:]:
        assert piece.thread(workload.pid)["traced_ns"] == piece.summary["duration_ns"]

    # Each nap of the uncut trace is there, in pieces, and as one wait once they are merged.
    naps = [
        nap for nap in reference.under("nap") if nap.state == "S" and nap.time_ns <= merged.end_ns
    ]
    cuts = 0
    for nap in naps:
        parts, [joined] = (
            [w for w in waits if w.tid == nap.tid and nap.begin_ns < w.time_ns <= nap.time_ns]
            for waits in (apart, merged.waits)
        )
        assert joined.weight_ns == nap.weight_ns and "nap" in joined.user
        assert weight(parts) == nap.weight_ns and "nap" in parts[-1].user
        cuts += len(parts) - 1
    assert cuts > 0

    prom = guest.read("out/a.prom").decode()
    assert prom_cause_ns(prom) == weight(merged.waits) + weight(merged.samples)
    assert parse_prom(prom)["offcpu_traced_seconds_total"] * SECOND == merged.summary["duration_ns"]


def test_short_rest_of_a_cut_wait_is_exact_and_has_its_waker(guest: Guest) -> None:
    guest.run("mkdir out")
    workload = Gated(guest, "spawn 1 naps 1000 370000")
    job = reader.start(
        guest, f"-p {workload.pid} --threshold 900ms --wakers --interval 1s -o out/a.jsonl"
    )
    workload.release()
    await_files(guest, 4)
    job.signal(signal.SIGTERM)
    job.wait()
    rests = []
    for name in listing(guest, "jsonl")[1:4]:
        piece = Profile(guest.read(f"out/{name}").decode())
        for nap in piece.under("nap"):
            is_rest = nap.begin_ns == piece.start["time_ns"]
            assert nap.sampled != is_rest
            rests += [nap] * (is_rest and nap.sleep_ns > 0)
    # One interval may begin between two naps.
    assert len(rests) >= 2 and all(rest.line["waker"]["kernel"] for rest in rests)


def test_next_interval_records_nothing_before_its_start(guest: Guest) -> None:
    running, waiting = map(int, guest.run("taskset 1 early_follower").stdout.split())
    assert running > 0 and waiting == 0


def test_keep_deletes_only_our_oldest_and_exec_sees_whole_files(guest: Guest) -> None:
    old = "20200101T000000.000Z"
    foreign = [f"ab-{old}.jsonl", f"a-{old}.jsonl.gz", "a-notes.jsonl", "a.jsonl", f"b-{old}.jsonl"]
    ours = [f"a-{old}.jsonl", f".a-{old}.jsonl.part"]
    link = f"a-{old.replace('2020', '2019')}.jsonl"
    guest.run(
        f"mkdir out && cd out && head -c 9000 /dev/zero | tee {' '.join(foreign + ours)}"
        f" && ln -s a.jsonl {link}"
    )
    # --keep does not wait for a slow --exec program.
    guest.write("check", b"""#!/bin/sh
        ending=$(tail -n 1 "$1" | cut -c 10-16)
        [ -e "$1" ] || ending=${ending:-deleted}
        echo "$ending $1" >>log
    """)
    workload = Gated(guest, "naps 1 1")
    job = reader.start(
        guest,
        f"-p {workload.pid} --interval 1s --keep 4K --exec ./check"
        " --label zone=eu -o out/a.jsonl",
    )
    guest.run("until [ $(cat log | wc -l) -ge 4 ]; do sleep 0.2; done")
    job.signal(signal.SIGINT)
    job.wait()
    seen = [line.split() for line in guest.read("log").decode().splitlines()]
    kept = sorted(set(listing(guest)) - {*foreign, link})

    assert {*foreign, link} <= set(listing(guest)) and 1 <= len(kept) < len(seen)
    assert kept == [path.removeprefix("out/") for _, path in seen[-len(kept):]]
    assert {ending for ending, _ in seen} - {"deleted"} == {"summary"}
    assert sum(len(guest.read(f"out/{name}")) for name in kept) <= 4096
    assert Profile(guest.read(f"out/{kept[0]}").decode()).start["labels"] == {"zone": "eu"}
    assert "nowhere/" in refusal(guest, "--interval 1s -o nowhere/a.offcpu", 1)
    assert "-o FILE" in refusal(guest, "--interval 1s --format pprof", 2)


def test_recording_reads_the_same_without_module_root_or_binaries(guest: Guest) -> None:
    guest.run(
        "cp $(which handoff) gone && offcpu-read --wakers --wall --context load"
        " -o a.offcpu -o a.jsonl -- ./gone 5 1 pipe; rm gone; rmmod offcpu; chmod 644 a.offcpu"
    )
    shown = guest.run("su user -c 'offcpu-read -i /tmp/a.offcpu --format json'").stdout
    assert shown == guest.read("a.jsonl").decode() and Profile(shown).under("consume")
