# SPDX-License-Identifier: GPL-2.0
"""Chains cross the recordings of several hosts, clocks are corrected, and hosts stay apart."""

import json
import re
import shlex
import subprocess
from collections import Counter
from pathlib import Path

import pytest

from guest.outputs import MS, SECOND, names
from guest.summaries import first_screen
from vm import build, host

from . import reader
from .fleet import Host, ask
from .recording import Transport

BOTH = "--why -i web.offcpu db.offcpu"
# What a caller sees of a server behind address translation.
VIRTUAL = "tcp 10.96.0.1:5432"


def two_hosts(ahead_ns=3 * SECOND, kinds=1, names=("web.offcpu", "db.offcpu"), **more):
    """Ten seconds. The kinds' requests have equal lengths, and overlap."""
    web, db = Host("web"), Host("db", ahead_ns)
    for turn in range(30):
        for kind in range(kinds):
            ask(web, db, (100 + turn * 251) * MS + kind, 1 + turn * kinds + kind, kind, **more)
    web.save(10 * SECOND, names[0])
    db.save(10 * SECOND, names[1])


def chains_of_web(arguments=BOTH):
    profile = reader.profile(f"{arguments} --slower-than 1ms")
    return [c for r in profile.lines("request") if r["host"] == "web" for c in r["chains"]]


def shares(chains):
    sums = Counter()
    for chain in chains:
        sums[chain["links"][0].get("network"), chain["links"][-1]["host"]] += chain["weight_ns"]
    return {key: 100 * ns / sums.total() for key, ns in sums.items()}


@pytest.mark.parametrize("ahead_s", [0, 3, -3, 3600])
def test_chain_crosses_hosts_whatever_their_clocks_say(ahead_s):
    two_hosts(ahead_s * SECOND, peer=VIRTUAL)
    assert shares(chains_of_web()) == pytest.approx(
        {("matched", "db"): 90.9, ("round-trip", "web"): 9.1}, abs=1
    )
    profile = reader.profile(BOTH)
    assert [(line["host"], line["clock_ahead_ns"]) for line in profile.lines("host")] in (
        [("web", 0), ("db", ahead_s * SECOND)], [("db", ahead_s * SECOND), ("web", 0)]
    )
    assert profile.summary["duration_ns"] == 10 * SECOND
    [calls] = profile.lines("upstream")
    assert calls["network_ns"] == pytest.approx(30 * 20 * MS, rel=0.01)
    assert calls["network_ns"] + calls["peer_ns"] + calls["unclear_ns"] == calls["total_ns"]


def test_report_has_one_finding_with_the_root_on_the_other_host():
    two_hosts()
    report = reader.output(f"{BOTH} --format report", COLUMNS="80")
    assert re.match(
        r"1\. app@web \(10\) on tcp :80 takes 2\d\d ms .* held up by app@db \(10\), which waits for"
        r" fsync of /data/log", first_screen(report)
    )
    assert "\n2. " not in report and "CLOCKS, now corrected: db was 3.00 s ahead." in report


def test_no_match_is_wrong_among_many_like_connections():
    two_hosts(kinds=40, peer=VIRTUAL)
    crossing = [chain["links"] for chain in chains_of_web() if len(chain["links"]) > 1]
    assert len(crossing) > 250
    for call, work in crossing:
        assert call["network"] == "matched"
        assert names(call["user"])[0].replace("ask", "work") == names(work["user"])[0]


def test_match_by_address_alone_is_likely():
    two_hosts(0, server_key=0)
    assert shares(chains_of_web())["likely-matched", "db"] == pytest.approx(90.9, abs=1)
    assert reader.profile(BOTH).lines("finding")[0]["certainty"] == "likely"
    assert "had no call to check their clocks by" in reader.output(f"{BOTH} --format report")


def test_address_that_two_hosts_have_matches_neither():
    web, servers = Host("web"), [Host(name, address=VIRTUAL) for name in ("a", "b")]
    for turn in range(30):
        ask(web, servers[turn % 2], (100 + turn * 251) * MS, 0)
    paths = " ".join(str(each.save(10 * SECOND)) for each in (web, *servers))
    assert set(shares(chains_of_web(f"--why -i {paths}"))) == {
        ("peer", "web"), ("round-trip", "web")
    }


def test_equal_keys_at_other_times_are_no_match_and_move_no_clock():
    web, db = Host("web"), Host("db")
    for turn in range(20):
        ask(web, db, (100 + turn * 251) * MS, 1 + turn)
    web.serve(6 * SECOND, 50 * MS, 0)
    web.call(6 * SECOND, 50 * MS, VIRTUAL, "other", Transport(key=99))
    db.serve(8 * SECOND, 50 * MS, 99)
    web.save(10 * SECOND), db.save(10 * SECOND)
    assert {line["clock_ahead_ns"] for line in reader.profile(BOTH).lines("host")} == {0}
    assert [
        chain["links"][0]["network"] for chain in chains_of_web()
        if "other" in names(chain["links"][0]["user"])
    ] == ["peer"]


def test_peer_without_a_recording_gets_the_command_to_run_there():
    two_hosts(peer=VIRTUAL)
    screen = first_screen(reader.output("-i web.offcpu --format report", COLUMNS="80"))
    assert "run this on 10.96.0.1: sudo offcpu-read --port 5432 10" in screen


def test_chain_passes_a_host_in_the_middle():
    web, api, db = Host("web"), Host("api", -2 * SECOND), Host("db", 5 * SECOND)
    for turn in range(30):
        begin_ns = (100 + turn * 251) * MS
        web.serve(begin_ns, 222 * MS, 0)
        web.call(begin_ns, 222 * MS, api.address, "forward", Transport(key=1000 + turn))
        api.serve(begin_ns + MS, 220 * MS, 1000 + turn, thread=0)
        api.call(begin_ns + MS, 220 * MS, db.address, "query", Transport(key=1 + turn))
        db.serve(begin_ns + 11 * MS, 200 * MS, 1 + turn)
        db.sync(begin_ns + 11 * MS, 200 * MS, "commit")
    paths = " ".join(str(each.save(10 * SECOND)) for each in (web, api, db))
    profile = reader.profile(f"--why -i {paths}")
    [finding] = profile.lines("finding")
    assert [link["host"] for link in finding["links"]] == ["web", "api", "db"]
    assert {line["host"]: line["clock_ahead_ns"] / SECOND for line in profile.lines("host")} == {
        "web": 0, "api": -2, "db": 5
    }


def test_folder_of_folders_is_read_between_two_times():
    two_hosts(names=(
        "fleet/a/trace-20260301T140000.000Z.offcpu", "fleet/b/trace-20260301T140003.000Z.offcpu"
    ))
    span = "--why -i fleet --from 14:00:02 --to 14:00:04"
    assert shares(chains_of_web(span))["matched", "db"] == pytest.approx(90.9, abs=2)
    assert {line["host"]: line["requests"] for line in reader.profile(span).lines("service")} == {
        "web": 8, "db": 8
    }


def test_span_that_each_host_has_cut_out_keeps_its_matches():
    two_hosts(names=(
        "a/trace-20260301T140000.000Z.offcpu", "b/trace-20260301T140003.000Z.offcpu"
    ))
    for folder, name in ("a", "web"), ("b", "db"):
        reader.run(f"-i {folder} --from 13:59 --to 14:01 --why -o {name}.offcpu")
    assert shares(chains_of_web())["matched", "db"] == pytest.approx(90.9, abs=1)


def test_file_made_of_several_hosts_gives_the_same_answer():
    two_hosts()
    reader.run(f"{BOTH} -o both.offcpu")
    for kind in "host", "finding", "service", "upstream", "chain":
        again = reader.profile("--why -i both.offcpu").lines(kind)
        assert again == reader.profile(BOTH).lines(kind) != []


@pytest.mark.parametrize("view", [
    "folded", "script", "bcc", "dot", "svg", "flame", "report --top 5", "trace",
    "hist --by program",
])
def test_view_names_each_hosts_program(view):
    two_hosts()
    why = "" if view in ("script", "bcc", "trace") else "--why"
    shown = reader.output(f"-i web.offcpu db.offcpu {why} --format {view}")
    assert "app@web" in shown and "app@db" in shown


def test_equal_ids_of_two_hosts_stay_apart():
    two_hosts()
    by_host = Counter()
    for line in reader.output("-i web.offcpu db.offcpu --by host --format folded").splitlines():
        by_host[line.split(";")[0]] += int(line.split()[-1])
    assert by_host == {"web": 30 * 220_000, "db": 30 * 200_000}
    events = json.loads(reader.output("-i web.offcpu db.offcpu --format trace"))["traceEvents"]
    threads = {e["args"]["name"]: e["tid"] for e in events if e["name"] == "thread_name"}
    assert threads["app@web"] != threads["app@db"]
    assert {line["host"] for line in reader.profile(BOTH).threads} == {"web", "db"}
    assert 'listener="tcp :80@db"' in reader.output(f"{BOTH} --format prom")


def test_two_machines_of_one_name_stay_apart():
    web, db = Host("localhost"), Host("localhost")
    ask(web, db, SECOND, 1, peer=VIRTUAL)
    web.save(3 * SECOND, "web.offcpu"), db.save(3 * SECOND, "db.offcpu")
    assert [line["host"] for line in reader.profile(BOTH).lines("host")] == [
        "localhost", "localhost#2"
    ]


def read_fleet(count, threads):
    """The peak of memory in KB, to read ten minutes of pairs of hosts without the sanitizers."""
    folder, seconds = f"fleet{count}x{threads}", 600
    for pair in range(count // 2):
        web, db = Host(f"web{pair}"), Host(f"db{pair}", pair * 100 * MS)
        for turn in range(4 * (seconds - 2)):
            for kind in range(threads):
                key = (pair << 24) + threads * turn + kind + 1
                ask(web, db, (100 + turn * 250) * MS + kind, key, kind)
        for each in web, db:
            each.save(seconds * SECOND, f"{folder}/{each.name}/x.offcpu", 20 * MS)
    command = f"{host.TOP}/offcpu-read --why -i {folder} -o {folder}.txt --format report"
    used = subprocess.run(
        ["/usr/bin/python3", "-c", MEASURE, *shlex.split(command)],
        capture_output=True, text=True, check=True,
    )
    size = sum(path.stat().st_size for path in Path(folder).rglob("*.offcpu"))
    print(count, threads, used.stdout, size)
    assert "held up by app@db" in first_screen(Path(f"{folder}.txt").read_text())
    return int(used.stdout.split()[0])


MEASURE = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:], check=True)
used = resource.getrusage(resource.RUSAGE_CHILDREN)
print(used.ru_maxrss, used.ru_utime + used.ru_stime)
"""


@pytest.mark.slow
def test_memory_for_fifty_hosts_does_not_grow_with_their_files():
    build.make("offcpu-read")
    # Five threads on each host are the fewest that fill the history of chains.
    assert read_fleet(50, 10) < 1.1 * read_fleet(50, 5) < 1024 * 1024
