# SPDX-License-Identifier: GPL-2.0
"""Reduced recordings keep what matters, and a query of them is right or says why it cannot be."""

import gzip
import random
import re
import shutil
import subprocess
from collections import Counter
from datetime import datetime, timedelta
from pathlib import Path
from zoneinfo import ZoneInfo

import pytest

from guest.outputs import MS, SECOND, names

from . import reader
from .recording import BOOT_NS, EVENT, REALTIME_NS, Recording, numbers
from .service_files import LISTENER, MINUTE, disk, name_of, retry, series
from .stories import APP, LOG, REDIS, Story, two_tails

HOUR = 60 * MINUTE
FAULTS = {1: disk(2000), 2: disk(3000), 4: retry(1500)}


def reduce(folder, gone=()):
    reader.run(f"--reduce -i {folder}")
    for path in gone:
        path.unlink()


def report(arguments, **environment):
    return " ".join(reader.output(f"-i {arguments} --format report", **environment).split())


def profile(arguments):
    return reader.profile(f"--why -i {arguments}")


def incidents(arguments, **environment):
    """The time and the words of each."""
    listed = report(arguments, **environment).partition("Each interval was judged")[0]
    parts = re.split(r"\d+\. (\d{4}-\S+ \S+ to (?:\d{4}-\S+ )?[\d:]+)", listed)
    return [*zip(parts[1::2], parts[2::2])]


def without(line, *keys):
    return {key: value for key, value in line.items() if key not in keys}


@pytest.mark.parametrize("sample", ["requests1", "service1", "invented"])
def test_copy_has_the_findings_percentiles_and_totals_of_its_file(sample):
    if sample == "invented":
        path = two_tails()
    else:
        path = Path(shutil.copy(reader.SAMPLES / f"{sample}.offcpu.gz", "."))
    reduce(path)
    whole, reduced = profile(path), profile(f"{path}.reduced")
    assert reduced.start["reduced"] and not reduced.waits
    assert whole.lines("finding") or sample == "service1"
    assert [
        without(line, "time_ns", "duration_ns", "intervals") for line in reduced.lines("finding")
    ] == whole.lines("finding")
    assert reduced.lines("service") == whole.lines("service")
    assert [without(line, "filtered_ns") for line in reduced.threads] == [
        without(line, "filtered_ns") for line in whole.threads
    ]
    by_cause, kept = Counter(), Counter()
    for wait in whole.waits:
        by_cause[wait.line["cause"]] += wait.sleep_ns
        by_cause[wait.line.get("runq_cause")] += wait.runq_ns
    for line in reduced.lines("total"):
        kept[line["cause"]] += line["weight_ns"]
    assert kept == +by_cause


def test_slowest_requests_and_longest_waits_keep_their_chains():
    paths = series("log", 6, FAULTS)
    whole = profile("log")
    reduce("log", paths)
    reduced = profile("log")
    assert len(whole.lines("request")) == 3 and reduced.lines("request") == whole.lines("request")
    assert reduced.lines("service") == whole.lines("service")
    waits = [wait for wait in reduced.lines("long_wait") if wait["comm"] == APP[2]]
    assert [wait["duration_ns"] for wait in waits] == [3000 * MS, 2000 * MS]
    assert waits[0]["time_ns"] == BOOT_NS + 2 * MINUTE + 13 * SECOND
    assert [names(link["user"])[0] for link in waits[0]["links"]] == ["checkout", "flush"]
    shown = report("log")
    chain = r"-> redis \(30\) waits for fsync of /data/log \(vda\), in main > flush"
    assert re.search(rf"SLOWEST REQUESTS 3.00 s 14:02:10.000 [^>]*{chain}", shown)
    assert re.search(
        rf"LONGEST WAITS .*3.00 s 14:02:10.000 worker-1 [^-]*main > checkout {chain}", shown
    )
    assert "reduced copies, of 2026-03-01 14:00:00 to 2026-03-01 14:06:00" in shown
    assert "240 s sleep" not in shown
    assert "242 s sleep; 99.4% of it is cron" in report("log --top 9")


def test_request_with_many_chains_still_adds_up():
    story = Story()
    for turn in range(20):
        story.waits(APP, 100 * turn, 100 * turn + 100, f"main step{turn}", syscall="nanosleep")
    story.serves(APP, 0, 2000, LISTENER)
    story.counts(2000, LISTENER, [2000], task=APP)
    reduce(story.save("a.offcpu", 2000))
    [request] = profile("a.offcpu.reduced").lines("request")
    assert sum(chain["weight_ns"] for chain in request["chains"]) == 2000 * MS
    assert [chain["links"][0].get("reason") for chain in request["chains"]] == [None] * 8 + [
        "reduced"
    ]


@pytest.mark.parametrize("count", [2, 3])
def test_wait_and_request_that_span_intervals_count_once(count):
    Path("log").mkdir()
    for index in range(count):
        begin_ns, is_last = index * MINUTE, index == 2
        made = Recording(begin_ns, system=True, chains=True)
        end_ns = begin_ns + (SECOND if is_last else MINUTE)
        flags = "open_start " * (index > 0) + "open_end" * (not is_last)
        made.wait(
            end_ns, end_ns - max(begin_ns, 58 * SECOND), "main flush", task=REDIS, state="IO",
            syscall="fsync", attributes=LOG, flags=flags,
        )
        made.traffic(end_ns, LISTENER, [63 * SECOND] * is_last, REDIS, still_open=not is_last)
        made.request(end_ns, LISTENER, end_ns - 58 * SECOND, REDIS, is_open=not is_last)
        path = made.save(name_of("log", begin_ns), begin_ns + MINUTE)
        reduce(path, [path])
    reduced = profile("log")
    [wait], [service], [request] = map(reduced.lines, ["long_wait", "service", "request"])
    assert wait["duration_ns"] == request["duration_ns"] == (60 + count) * SECOND
    assert wait.get("open_end", False) == request["open"] == (count == 2)
    assert (service["requests"], service["unanswered"]) == (count - 2, 3 - count)


def test_like_findings_are_one_incident_until_they_pause():
    reduce("log", series("log", 14, FAULTS | {12: disk(1000)}))
    first, second, third = incidents("log")
    assert first[0] == "2026-03-01 14:01:00 to 14:03:00"
    assert "in 2 intervals; the worst, from 14:02:00" in first[1]
    assert re.search(r"requests take (2.9|3.0)", first[1])
    assert "redis (30), which waits for fsync of /data/log" in first[1]
    assert second[0] == "2026-03-01 14:04:00 to 14:05:00" and "retry" in second[1]
    assert third[0] == "2026-03-01 14:12:00 to 14:13:00"
    finding = profile("log").lines("finding")[0]
    assert (finding["time_ns"], finding["duration_ns"]) == (BOOT_NS + 3 * MINUTE, 2 * MINUTE)
    assert finding["lost_ns"] == pytest.approx(5 * SECOND, rel=0.02)


def test_many_incidents_are_brief_and_keep_their_roots():
    faults = {index: disk(500 + index) for index in range(52)}
    reduce("log", series("log", 104, {2 * i: f for i, f in faults.items()}, length_ns=6 * MINUTE))
    listed = incidents("log")
    assert len(listed) == 50 and listed == sorted(listed) and "--top 52 lists all" in listed[-1][1]
    assert all("In the end, redis (30) waits for fsync" in words for _, words in listed)
    assert len(incidents("log --top 52")) == 52


@pytest.mark.parametrize("zone", ["UTC", "Pacific/Auckland", "America/Los_Angeles"])
def test_from_yesterday_lists_the_incidents_since_that_days_midnight(zone):
    now = datetime.now(ZoneInfo(zone))
    midnight = (now - timedelta(days=1)).replace(hour=0, minute=0, second=0, microsecond=0)
    ahead_ns = int(midnight.timestamp()) * SECOND - 2 * HOUR - REALTIME_NS
    faults = {1: disk(900), 2: retry(900), 5: disk(900), 7: retry(900)}
    paths = series("log", 8, faults, length_ns=HOUR, ahead_ns=ahead_ns)
    reduce("log", paths[:4])
    Path(f"{paths[-1]}.reduced").unlink()
    listed = incidents("log --from yesterday", TZ=zone)
    if datetime.now(ZoneInfo(zone)).day != now.day:
        return test_from_yesterday_lists_the_incidents_since_that_days_midnight(zone)
    began = [datetime.fromtimestamp(midnight.timestamp() + h * 3600, now.tzinfo) for h in (0, 3, 5)]
    assert [when[:19] for when, _ in listed] == [f"{time:%F %T}" for time in began]
    assert ["retry" in words for _, words in listed] == [True, False, True]


def test_long_span_has_the_same_findings_in_each_format_and_form():
    paths = series("log", 8, FAULTS, length_ns=10 * MINUTE)
    assert not incidents("log")
    reduce("log")
    listed, whole = incidents("log"), profile("log")
    assert len(listed) == 2 and whole.waits and "reduced" not in whole.start
    assert incidents("log --by cause") == listed and "BY cause" in report("log --by cause")
    reader.run("-i log --why -o a.html -o a.jsonl")
    assert all(line["text"][:40] in Path("a.html").read_text() for line in whole.lines("finding"))
    assert not incidents("log --from 14:10 --to 14:30")
    for path in paths[:3]:
        path.unlink()
    assert incidents("log") == incidents(" ".join(map(str, Path("log").iterdir()))) == listed
    assert profile("log").lines("finding") == whole.lines("finding")


def test_report_of_a_long_span_opens_no_whole_file():
    paths = series("log", 8, FAULTS, length_ns=10 * MINUTE)
    reduce("log")
    for path in paths:
        path.write_bytes(b"")
    shown, messages = reader.run("-i log --format report")
    assert shown.startswith("2 INCIDENTS") and "offcpu-read:" not in messages


def test_span_grows_to_whole_intervals_and_says_so():
    reduce("log", series("log", 6, FAULTS))
    for span in "--from 14:02:30 --to 14:03:30", "--from 150s --to 210s":
        assert "of 2026-03-01 14:02:00 to 2026-03-01 14:04:00" in report(f"log {span}")
        assert profile(f"log {span}").lines("service")[0]["requests"] == 2 * 240 + 1
    assert len(incidents("log --from 14:02 --to 14:03")) == 1
    assert report("log --from 14:03 --to 14:04").startswith("Nothing stands out in any interval")
    assert "was not recorded" in reader.refusal("-i log --from 15:00 --to 15:01 --format report", 1)


OBSTACLES = {
    "--comm redis --format report": "--comm", "--port 8000 --format report": "--port",
    "--by object --format report": "--by", "--no-why --format report": "--no-why",
    "--weight count --format report": "--weight", "--format json": "json without --why",
    "--why -f": "the format folded", "": "the format script", "-o a.html": "the format flame",
    "--why -o a.jsonl -o b.offcpu": "the format raw",
}


@pytest.mark.parametrize("options", OBSTACLES)
def test_query_that_needs_whole_files_says_so(options):
    paths = series("log", 4, FAULTS)
    reduce("log", paths[:2])
    reduced = "the recordings up to 2026-03-01 14:02:00 are reduced"
    message = reader.refusal(f"-i log --from 14:01 {options}", 1)
    assert f"{reduced}, and {OBSTACLES[options]} needs whole ones" in message
    assert [path.name for path in Path().iterdir()] == ["log"]
    messages = reader.run(f"-i log {options}")[1]
    assert f"{reduced}, and are left out" in messages and "for 120 s" in messages
    assert "reduced" not in reader.run(f"-i log --from 14:02:00 {options}")[1]


def test_baseline_and_pipe_are_refused():
    paths = series("log", 2)
    reduce("log", paths[:1])
    assert "--baseline needs whole ones" in reader.refusal(
        f"-i {paths[1]} --baseline {paths[0]}.reduced", 1
    )
    copy = Path(f"{paths[0]}.reduced").read_bytes()
    assert "is reduced" in reader.run("-i - --format report", 1, copy)[1]
    assert "--reduce needs -i" in reader.refusal("--reduce", 2)
    assert "--comm does not go with --reduce" in reader.refusal("--reduce -i log --comm a", 2)


def test_hosts_stay_apart():
    web = series("all/web", 6, {1: disk(2000)}, host="web")
    series("all/db", 6, {1: disk(3000), 4: retry(900)}, host="db", ahead_ns=7 * SECOND)
    reduce("all", web[:3])
    assert [(when[11:19], words.split()[1]) for when, words in incidents("all")] == [
        ("14:01:00", "web,"), ("14:01:07", "db,"), ("14:04:07", "db,")
    ]
    reduced = profile("all")
    services = {line["host"]: line["max_ns"] for line in reduced.lines("service")}
    assert services == {"web": 2000 * MS, "db": 3000 * MS}
    assert all(
        {link["host"] for link in line["links"]} == {line["host"]}
        for line in reduced.lines("finding")
    )
    assert "redis@db" in report("all") and "no call to check" not in report("all")
    reader.run("-i all --from 14:04 --why -o both.offcpu")
    assert "several hosts" in reader.refusal("--reduce -i both.offcpu", 1)


def test_file_of_the_first_release_is_reduced_too():
    shutil.copy(reader.SAMPLES / "version1.offcpu", "old.offcpu")
    reduce("old.offcpu")
    whole = reader.profile("-i old.offcpu")
    assert [line["sleep_ns"] for line in profile("old.offcpu.reduced").threads] == [
        line["sleep_ns"] for line in whole.threads
    ]


def test_damaged_copy_gives_way_to_its_file_and_else_costs_only_itself():
    paths = series("log", 6, FAULTS)
    reduce("log", paths[:2])
    listed = incidents("log")
    Path(f"{paths[2]}.reduced").write_bytes(bytes(100))
    assert incidents("log") == listed
    paths[2].unlink()
    shown, messages = reader.run("-i log --format report")
    assert "14:01:00 to 14:02:00" in shown and "60.0 s of this span was not recorded" in shown
    assert f"{paths[2]}.reduced is not a recording" in messages


def test_copy_that_does_not_fit_leaves_nothing_and_keeps_the_old_one():
    [path] = series("log", 1, {0: disk(900)})
    reduce("log")
    before = {file: file.read_bytes() for file in Path("log").iterdir()}
    done = subprocess.run(
        ["prlimit", "--fsize=100", reader.PROGRAM, "--reduce", "-i", path],
        capture_output=True, env=reader.ENVIRONMENT,
    )
    assert done.returncode == 1 and b"cannot write" in done.stderr
    assert {file: file.read_bytes() for file in Path("log").iterdir()} == before


def test_changed_bytes_are_noticed():
    reduce(two_tails())
    good, chance = gzip.decompress(Path("tails.offcpu.reduced").read_bytes()), random.Random(1)
    for _ in range(25):
        bad = bytearray(good)
        bad[chance.randrange(len(bad))] ^= chance.randrange(1, 256)
        Path("bad.offcpu.reduced").write_bytes(bad)
        assert "offcpu-read: " in reader.run("-i bad.offcpu.reduced --format report", None)[1]


def test_copy_of_an_empty_recording_whose_clock_was_at_zero():
    path = Recording(clock_ahead_ns=-REALTIME_NS).save("a.offcpu")
    reduce(path)
    assert profile(f"{path}.reduced").summary["duration_ns"] == 0


def test_results_and_events_never_share_a_file():
    made = Recording(chains=True)
    made.add(23, numbers(0, 1, 1, SECOND))
    assert "is damaged" in reader.run(f"-i {made.save('a.offcpu', SECOND)} --format report", 1)[1]
    made = Recording(chains=True, reduced_ns=SECOND)
    made.add(EVENT, numbers(0, MS, 0, 1, MS, MS, MS, 1, 1, 1, 1, 0, 0, 0, 0))
    assert "is damaged" in reader.run(f"-i {made.save('b.offcpu', SECOND)} --format report", 1)[1]


def test_finding_as_the_format_describes_it_stays_text():
    made = Recording(chains=True, reduced_ns=MINUTE)
    made.finding("wait", "app \x1b[2Jwaits.", SECOND)
    path = made.save("a.offcpu", MINUTE)
    assert incidents(path) == [
        ("2026-03-01 14:00:00 to 14:01:00", r", 1.00 s lost: app \x1b[2Jwaits. ")
    ]
