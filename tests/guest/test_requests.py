# SPDX-License-Identifier: GPL-2.0
"""Requests are counted and timed as their clients time them, and the first finding says why."""

import json
import re
from collections import Counter
from dataclasses import dataclass

import pytest

from .outputs import MS, SECOND, Profile, names
from .reader import Trace, as_user
from .summaries import first_screen
from .workloads import skip_rest_if_slow

pytestmark = pytest.mark.icount

API = "tcp :8085"
SLOW = "tcp 127.0.0.1:9003"
POINTS = 3


@dataclass(frozen=True)
class Run:
    profile: Profile
    count: int
    p50_ns: int
    p99_ns: int
    planted_ns: list[int]

    @property
    def api(self):
        [service] = [line for line in self.profile.lines("service") if line["comm"] == "api"]
        return service

    @property
    def finding(self):
        return self.profile.lines("finding")[0]

    @property
    def findings_of_api(self):
        return [f for f in self.profile.lines("finding") if f.get("listener") == API]

    @property
    def requests(self):
        return [line for line in self.profile.lines("request") if line["comm"] == "api"]

    def check_figures(self):
        assert (self.api["requests"], self.api["missed"]) == (self.count, 0)
        assert self.api["p50_ns"] == pytest.approx(self.p50_ns, rel=0.05)
        assert self.api["p99_ns"] == pytest.approx(self.p99_ns, rel=0.05)


def serve(guest, arguments, options="", user="root"):
    trace = Trace(guest, f"--why -o x.offcpu {options} -- web {arguments}", user)
    profile = trace.finish()
    numbers = [int(n) for n in re.findall(r"\d+", trace.job.stdout())]
    for request in profile.lines("request"):
        assert sum(chain["weight_ns"] for chain in request["chains"]) == request["duration_ns"]
    print(*(finding["text"] for finding in profile.lines("finding")), sep="\n")
    return Run(profile, *numbers[:3], numbers[3:])


def report(guest, options=""):
    text = guest.run(f"COLUMNS=80 offcpu-read -i x.offcpu --format report {options}").stdout
    print(text[:3000])
    return first_screen(text)


def places(finding):
    return [names(link["user"]) for link in finding["links"]]


def stages(run):
    """The percentage of the slow requests' time in each stage."""
    sums = Counter()
    for request in run.requests:
        for chain in request["chains"]:
            sums[chain["stage"]] += chain["weight_ns"]
    return Counter({stage: 100 * ns / sums.total() for stage, ns in sums.items()})


@pytest.mark.each_kernel
def test_tail_leads_to_the_stall_under_the_lock(guest):
    run = serve(guest, "tcp threads 5 keep d:4:150:5 r:1:3:600")
    skip_rest_if_slow(guest)
    run.check_figures()
    assert run.finding["kind"] == "tail" and run.finding["listener"] == API
    first, root = run.finding["links"]
    assert (first["cause"], first["object"]["name"]) == ("lock", "log_lock")
    assert "rotate_log" in names(root["user"])
    assert re.match(r"1\. api \(\d+\) on tcp :8085 answers in 5\.\d+ ms, but 1\.8%", report(guest))


@pytest.mark.each_kernel
def test_too_few_workers_are_saturated_and_the_database_is_not_blamed(guest):
    run = serve(guest, "tcp threads 2 close d:20:20:0")
    skip_rest_if_slow(guest)
    run.check_figures()
    assert run.finding["kind"] == "saturated" and "Its 2 workers" in run.finding["text"]
    assert run.api["queued_ns"] / run.api["total_ns"] == pytest.approx(0.9, abs=0.02)
    [db] = [line for line in run.profile.lines("upstream") if line["comm"] == "api"]
    assert (db["peer"], db["requests"]) == ("tcp 127.0.0.1:5432", 400)
    assert db["p50_ns"] == pytest.approx(5 * MS, rel=0.05)
    assert [finding["listener"] for finding in run.profile.lines("finding")[:-1]
            if "listener" in finding] == [API]


def test_baseline_shows_the_queue_that_has_come(guest):
    serve(guest, "tcp threads 2 close d:2:100:0")
    guest.run("mv x.offcpu before.offcpu")
    serve(guest, "tcp threads 2 close d:20:20:0")
    screen = report(guest, "--baseline before.offcpu")
    skip_rest_if_slow(guest)
    assert re.match(r"New finding: api \(\d+\) on tcp :8085 is saturated", screen)
    assert re.search(r"[\d.]+ us before api on tcp :8085 .* 4\d\.\d ms after api on", screen)


@pytest.mark.parametrize("server", ["tcp6 threads 4 keep", "tcp forks 0 close", "tcp pool 4 keep"])
def test_healthy_server_has_its_clients_figures_and_no_finding(guest, server):
    run = serve(guest, f"{server} d:3:70:2", "--port 8085")
    skip_rest_if_slow(guest)
    run.check_figures()
    assert run.profile.lines("finding") == [] and run.api["unanswered"] == 0
    assert run.api["opening"] == (6 if "keep" in server else 0)
    assert report(guest, "--port :8085").startswith("Nothing stands out in these requests.")


@pytest.mark.each_kernel
def test_unix_socket_has_its_queue_where_the_kernel_shows_it(guest):
    run = serve(guest, "unix threads 2 close d:8:25:0", "--port /tmp/api.sock")
    assert (run.api["listener"], run.api["requests"]) == ("unix /tmp/api.sock", run.count)
    if not guest.run("grep -q _event_sk_data_ready /proc/kallsyms", status=None).status:
        run.check_figures()
        assert run.finding["kind"] == "saturated"
    else:
        assert "queued_ns" not in run.api and 5 * MS < run.api["p50_ns"] < 6 * MS


def test_pool_is_followed_through_its_hand_over(guest):
    run = serve(guest, "tcp pool 4 keep d:2:150:5 s:1:4:300")
    skip_rest_if_slow(guest)
    run.check_figures()
    assert run.finding["kind"] == "tail"
    assert "ask_slow" in places(run.finding)[0] and "run_query" in places(run.finding)[-1]
    assert stages(run)["served"] > 97


def test_queue_inside_the_program_is_saturation_too(guest):
    run = serve(guest, "tcp pool 2 keep d:20:20:0")
    run.check_figures()
    assert run.api["queued_ns"] < run.api["total_ns"] / 10
    assert run.finding["kind"] == "saturated" and "Its 2 workers" in run.finding["text"]


def test_event_loop_is_slow_for_its_slow_upstream_and_not_its_busy_one(guest):
    run = serve(guest, "tcp loop 0 keep d:4:200:1 s:1:6:10")
    skip_rest_if_slow(guest)
    run.check_figures()
    assert run.finding["kind"] == "tail"
    assert run.finding["links"][0]["object"]["name"] == SLOW
    assert "run_query" in places(run.finding)[-1]
    assert re.search(rf"Calls to {SLOW} take (199|20\d) ms", run.finding["text"])
    assert stages(run)["called"] > 97


def test_call_that_blocks_the_loop_is_named_and_no_upstream_is_blamed(guest):
    # These clients never pause, so the loop always blocks with calls under way.
    run = serve(guest, "tcp loop 0 keep d:4:150:0 b:1:3:200")
    skip_rest_if_slow(guest)
    assert run.finding["kind"] == "tail" and "nap" in places(run.finding)[0]
    assert "queueing behind it" in run.finding["text"]
    [db] = [line for line in run.profile.lines("upstream") if line["comm"] == "api"]
    assert db["max_ns"] < 30 * MS and db["queued_ns"] > 200 * MS


def test_long_polls_are_parked_and_no_finding(guest):
    run = serve(guest, "tcp loop 0 keep d:2:200:1 p:2:2:0 u:1:2:600")
    skip_rest_if_slow(guest)
    assert run.findings_of_api == [] and len(run.requests) == 4
    assert stages(run)["parked"] > 97


def test_streams_behind_one_worker_get_no_percentile(guest):
    """Questions and answers alternate, every 5 ms. Only the last answers show that 8 were open."""
    run = serve(guest, "tcp pool 1 keep D:1:100:0")
    assert not run.api["request_and_answer"] and "p50_ns" not in run.api


def test_streams_whose_calls_outlast_them_get_no_percentile(guest):
    """The trace sees neither end of the connection. Answers come every 25 ms, and take 200."""
    guest.run("web tcp loop 0 keep S:1:400:25 & sleep 1; offcpu-read --why -o x.jsonl 2; kill $!")
    run = Run(Profile(guest.read("x.jsonl").decode()), 0, 0, 0, [])
    assert not run.api["request_and_answer"] and "p50_ns" not in run.api


def test_shares_of_the_tail_agree_with_the_servers_own(guest):
    run = serve(guest, "tcp threads 1 keep m:1:300:1")
    found = Counter()
    for request in run.requests:
        for chain in request["chains"]:
            frames = set(names(chain["links"][0]["user"]))
            found[tuple(frames & {"nap", "compute", "ask_slow"})] += chain["weight_ns"]
    for name, ns in zip(("nap", "compute", "ask_slow"), run.planted_ns):
        share = 100 * found[name,] / found.total()
        print(name, share, 100 * ns / sum(run.planted_ns))
        assert share == pytest.approx(100 * ns / sum(run.planted_ns), abs=POINTS)


def test_request_ends_with_the_last_byte_of_its_answer(guest):
    run = serve(guest, "tcp threads 1 keep t:1:3:0")
    run.check_figures()
    assert run.finding["kind"] == "slow" and "nap" in places(run.finding)[0]


def test_thread_with_a_request_in_hand_is_not_idle(guest):
    guest.run("offcpu-read --why -a -o x.jsonl --"
              " sh -c 'web tcp threads 2 keep h:1:1:0 a:1:1:9000 & sleep 2'")
    profile = Profile(guest.read("x.jsonl").decode())
    [request], finding = profile.lines("request"), profile.lines("finding")[0]
    assert request["open"] and profile.lines("service")[0]["unanswered"] == 1
    assert "has left 1 request without an answer" in finding["text"]
    assert "wait_for_ever" in places(finding)[0]
    stuck = [wait for wait in profile.waits if "wait_for_ever" in wait.user and wait.sleep_ns]
    assert [wait.line["cause"] for wait in stuck] == ["lock"]


def test_format_without_chains_keeps_its_causes_beside_a_report(guest):
    guest.run("offcpu-read -o x.jsonl -o - --format report"
              " -- web tcp threads 2 keep h:1:1:0 a:1:1:200")
    profile = Profile(guest.read("x.jsonl").decode())
    stuck = [wait for wait in profile.waits if "wait_for_ever" in wait.user and wait.sleep_ns]
    assert [wait.line["cause"] for wait in stuck] == ["idle"]
    assert profile.lines("service") == []


def test_requests_that_nobody_reads_are_reported_and_fire_the_trigger(guest):
    log = guest.run("mkdir out; (sleep 1; exec web tcp stuck 0 keep a:3:1:0) &"
                    " offcpu-read --trigger 1s --port 8085 --cause fsync -o out/stall.offcpu 6;"
                    " kill $!; offcpu-read -i out --why -o x.jsonl").stderr
    assert log.count("a stall: ") == log.count(f"a stall: a request on {API} has lasted") == 1
    profile = Profile(guest.read("x.jsonl").decode())
    [service] = profile.lines("service")
    assert (service["listener"], service["requests"], service["unanswered"]) == (API, 0, 3)
    assert "has not been accepted by api" in profile.lines("finding")[0]["text"]


def test_intervals_count_each_request_once(guest):
    timed = guest.run("mkdir out; offcpu-read --why --interval 1s -o out/x.offcpu.gz -o api.prom"
                      " -- web tcp threads 3 keep d:2:250:5 b:1:8:100").stdout
    count = int(timed.split()[1])
    guest.run("offcpu-read -i out --why -o x.jsonl")
    run = Run(Profile(guest.read("x.jsonl").decode()), *map(int, timed.split()[1:4]), [])
    skip_rest_if_slow(guest)
    run.check_figures()
    assert len(run.requests) == 8 and run.api["unanswered"] == 0
    buckets = dict(re.findall(rf'duration_seconds_bucket{{listener="{API}",le="(.*)"}} (\d+)',
                              guest.read("api.prom").decode()))
    assert [int(buckets[le]) for le in ("0.0025", "0.25", "+Inf")] == [0, count - 8, count]


def test_recording_gives_the_same_services_requests_and_findings(guest):
    run = serve(guest, "tcp loop 0 keep d:2:50:1 s:1:2:10 b:1:1:100")
    lines = guest.run("offcpu-read -i x.offcpu --why --format json").stdout.splitlines()
    for kind in ("finding", "service", "upstream", "request"):
        again = [line for line in map(json.loads, lines) if line["type"] == kind]
        assert again == run.profile.lines(kind) != []


def test_user_sees_only_her_own_requests(guest):
    guest.run("chgrp offcpu /dev/offcpu && chmod 660 /dev/offcpu")
    trace = "offcpu-read --why -a -o x.jsonl -- sh -c 'sleep 2; web tcp threads 2 keep d:1:20:0'"
    guest.run(f"(sleep 0.5; web unix threads 2 keep s:1:3:0) & {as_user('user', trace)}; wait")
    profile = Profile(guest.read("x.jsonl").decode())
    found = {line["listener"]: line["requests"] for line in profile.lines("service")}
    assert found == {API: 20, "tcp :5432": 20}
    assert all(line["max_ns"] < SECOND / 10 for line in profile.lines("upstream"))


def test_full_table_counts_what_it_misses_and_idle_connections_give_way(guest):
    """The table has room for 256 ends of connections."""
    # Before 5.4 the default is 128, and a connection that is dropped comes too late.
    guest.run("echo 4096 >/proc/sys/net/core/somaxconn")
    quick = serve(guest, "tcp loop 0 keep a:300:2:700", "--max-threads 512")
    assert quick.api["requests"] > 512
    held = serve(guest, "tcp loop 0 keep p:300:1:0 u:1:1:500", "--max-threads 512")
    assert held.api["requests"] <= 256
    for run in quick, held:
        assert run.api["requests"] + run.api["missed"] == run.count
