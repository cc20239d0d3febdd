# SPDX-License-Identifier: GPL-2.0
"""The formats agree with one another, and reach their reader in time."""

import re
import shlex
import signal

import pytest

from vm.guest import Guest

from . import flamegraph, workloads
from .outputs import SECOND, Profile, has_run, parse_folded, parse_script, weight
from .reader import Trace

AWKWARD_NAMES = ["[ET_NET 0]", "a;b", "#w", "X", "</script>", "", "two\nlines", 'q"\\', "pool 1"]


@pytest.mark.icount
def test_script_is_the_default_and_alone_on_standard_output(guest: Guest) -> None:
    result = guest.run("offcpu-read -- naps 1 100000")
    [nap] = workloads.measurements(result.stderr)
    records = [r for r in parse_script(result.stdout) if "do_nanosleep" in r.frames]
    [record] = [r for r in records if r.frames[0] != "[sampled]"]
    assert (record.comm, record.pid, record.tid) == ("naps", nap.pid, nap.tid)
    assert nap.first <= record.time_us * 1000 <= nap.last
    assert has_run(record.frames, "nap", "one_round", "main")
    assert record.frames.index("do_nanosleep") < record.frames.index("nap")


@pytest.mark.icount
def test_script_marks_sampled_and_open_waits(guest: Guest) -> None:
    workload = workloads.Gated(guest, "naps 50 2000")
    trace = Trace(guest, f"-p {workload.pid} -o out.txt")
    # The wait at the gate is the open one. Below the threshold, it has a record only by chance.
    guest.run("sleep 0.02")
    workload.run()
    waits = trace.finish().waits
    records = parse_script(guest.read("out.txt").decode())
    assert any(wait.sampled for wait in waits) and any(wait.open for wait in waits)
    assert len(records) == len(waits)
    for record, wait in zip(records, waits):
        assert (record.tid, record.cpu, record.weight_ns) == (wait.tid, wait.cpu, wait.weight_ns)
        assert record.time_us == wait.time_ns // 1000
        assert ("[sampled]" in record.frames[:2]) == wait.sampled
        assert ("[open]" in record.frames[:2]) == wait.open


@pytest.mark.icount
@pytest.mark.parametrize("options", ["-f", "--format folded", "-f -d"])
def test_folded_runs_from_the_root_with_user_frames_first(guest: Guest, options: str) -> None:
    result = guest.run(f"offcpu-read {options} --threshold 0 -- naps 3 50000")
    naps = workloads.measurements(result.stderr)
    stacks = {s: us for s, us in parse_folded(result.stdout).items() if "nap" in s}
    assert sum(n.least_ns for n in naps) <= sum(stacks.values()) * 1000
    stack = max(stacks, key=stacks.__getitem__)
    assert stacks[stack] <= sum(nap.ns for nap in naps) // 1000
    assert stack[0] == "naps" and has_run(stack, "main", "one_round", "nap")
    assert has_run(stack[stack.index("nap"):], "do_nanosleep", "schedule")
    assert has_run(stack, "nap", "-") == ("-d" in options.split())


@pytest.mark.icount
def test_format_option_and_extension_choose_the_format(guest: Guest) -> None:
    guest.run("offcpu-read -o out.log -- naps 1 50000")
    assert parse_script(guest.read("out.log").decode())
    text = guest.run("offcpu-read --format json -- naps 1 50000").stdout
    assert Profile(text).start["kernel"] == guest.run("uname -r").stdout.strip()


@pytest.mark.icount
def test_awkward_thread_names_keep_their_totals_in_every_format(guest: Guest) -> None:
    words = [*map(shlex.quote, AWKWARD_NAMES), "\"$(printf 'bad\\377\\303')\""]
    command = "sleepers " + " ".join(f"{word} 100" for word in words)
    profile, sleeps = workloads.profile_of(guest, command, "-o out.txt -o out.folded")

    names = {int(sleep.name): sleep.the_sleep(profile).comm for sleep in sleeps}
    assert [names[i] for i in range(len(AWKWARD_NAMES))] == AWKWARD_NAMES
    assert names[len(AWKWARD_NAMES)].encode().startswith(b"bad")

    records = parse_script(guest.read("out.txt").decode())
    assert [(r.tid, r.weight_ns) for r in records] == [(w.tid, w.weight_ns) for w in profile.waits]

    folded = guest.read("out.folded").decode()
    stacks = parse_folded(folded)
    total_us = sum(stacks.values())
    assert total_us == pytest.approx(weight(profile.waits) / 1000, abs=len(profile.waits))
    asleep = [stack for stack in stacks if "do_nanosleep" in stack and "schedule" in stack]
    assert len({stack[0] for stack in asleep}) == len(words)
    assert len({stack.index("sleep_once") for stack in asleep}) == 1, "a name became two frames"
    assert flamegraph.draw(folded)["all"] == total_us


@pytest.mark.parametrize("name, ending", [("json", '"nap"'), ("script", "offcpu-time")])
def test_record_is_streamed_within_a_second(guest: Guest, name: str, ending: str) -> None:
    # The second nap keeps the trace alive, with nothing more to push the first one out.
    workload = workloads.Gated(guest, "naps 1 100000 1000000000")
    reader = guest.start(
        f"offcpu-read --format {name} --no-open-waits -m 50ms -p {workload.pid} |"
        f" {{ grep -q {shlex.quote(ending)}; echo arrived $(cat /proc/uptime); }}"
    )
    reader.wait_for("Tracing")
    workload.release()
    reader.wait_for("arrived", timeout=20)
    [nap] = workloads.measurements(workload.job.stdout())
    assert 0 <= float(reader.stdout().split()[1]) * SECOND - nap.first
    assert float(reader.stdout().split()[1]) * SECOND - nap.last < SECOND


def test_status_line_is_live_on_a_terminal_only(guest: Guest) -> None:
    guest.start("exec naps 10000 20000")
    terminal = guest.start("exec on_terminal offcpu-read -o out.txt")
    terminal.wait_for("Tracing")
    plain = guest.run("offcpu-read -o plain.txt 2.5").stderr
    terminal.signal(signal.SIGINT)
    shown = terminal.wait().stdout
    updates = {line for line in re.findall(r"\r([^\r\n]+)", shown) if "records" in line}
    assert len(updates) >= 2, shown
    assert "\r" not in plain and "\x1b" not in plain
    assert parse_script(guest.read("out.txt").decode())
