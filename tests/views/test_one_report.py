# SPDX-License-Identifier: GPL-2.0
"""The report follows chains with no flag, and its first paragraph says no less than without."""

import re
from pathlib import Path

import pytest

from guest.outputs import MS

from . import reader, stories
from .stories import APP, NGINX, REDIS, Story

CLIENT = (50, 50, "client")
ROOT = "In the end, 70.0% of the wait is for redis (30), which waits for fsync of /data/log"
LISTENS = {"evidence": "request", "kind": "socket", "object": "tcp :80"}
LOCK = {"syscall": "futex", "futex": 0x1000, "attributes": {"object": "accept_lock"}}


def finding_of(arguments):
    report = reader.output(f"{arguments} --format report", COLUMNS="1000")
    return report.split("\n\n")[0].removeprefix("1. ")


def test_report_is_the_same_with_and_without_why():
    arguments = f"-i {stories.checkout()} --comm nginx --format report"
    assert reader.output(arguments) == reader.output(f"{arguments} --why")
    plain = finding_of(f"{arguments} --no-why")
    assert "In the end" not in plain
    assert finding_of(arguments).startswith(f"{plain} {ROOT}")
    assert ROOT in reader.output("-i checkout.offcpu --comm nginx --format flame")


@pytest.mark.parametrize("options", ["--weight count", "--no-why"])
def test_options_that_do_not_fit_leave_chains_off(options):
    shown = reader.output(f"-i {stories.checkout()} {options} --format report")
    assert "nginx" in shown and "ROOT CAUSE" not in shown


@pytest.mark.parametrize("name", ["x.folded", "x.jsonl", "x.svg", "x.offcpu", "x.offcpu.gz"])
def test_report_beside_an_output_does_not_change_it(name):
    arguments = f"-i {stories.checkout()} --comm nginx"
    reader.run(f"{arguments} -o {name}")
    alone = Path(name).read_bytes()
    assert ROOT in finding_of(f"{arguments} -o {name} -o -")
    assert Path(name).read_bytes() == alone
    if "offcpu" in name:
        assert finding_of(f"-i {name}") == finding_of(f"{arguments} --no-why")


def test_recording_of_a_job_selects_it_for_every_output():
    story = Story()
    story.executes(CLIENT, 0, "client")
    for task in CLIENT, REDIS:
        story.waits(task, 10, 900, "main save", syscall="fsync", waker="hardirq")
    name = story.save("job.offcpu", 1000, job=50)
    assert finding_of(f"-i {name}").startswith("client (50) waited 890 ms for fsync")
    assert reader.output(f"-i {name} -f") == "client;main;save 890000\n"


def test_holder_and_root_are_both_named():
    story = Story()
    story.waits(REDIS, 0, 899.5, "main save", syscall="fsync", waker="hardirq")
    story.waits(APP, 0, 900, "main take pthread_mutex_lock", waker=REDIS, **LOCK)
    assert re.match(
        r"worker-1 \(20\) waited 900 ms for a lock on accept_lock, .*; held by redis"
        r" .* 90.0% of the"
        r" trace's .* 100% of the wait is for redis \(30\), which waits for fsync",
        finding_of(f"-i {story.save('held.offcpu', 1000)} -p 20"),
    )


def test_small_root_is_no_finding():
    story = Story()
    story.waits(NGINX, 0, 990, "main serve", syscall="accept", waker="softirq")
    story.waits(NGINX, 990.5, 991.5, "main serve", state="R")
    assert finding_of(f"-i {story.save('calm.offcpu', 1000)}").startswith("Nothing stands out")


def test_root_that_rests_on_one_instant_is_not_named():
    story = Story()
    story.runs(APP, 0, 2, "render")
    story.asks(NGINX, 0.5, 1.5, "proxy", 8000, APP, role="state", weight_ns=MS)
    story.asks(NGINX, 799.7, 799.8, "proxy", 8000, APP, weight_ns=400 * MS)
    finding = finding_of(f"-i {story.save('once.offcpu', 800)} --comm nginx")
    assert finding.startswith("nginx (10) waited 400 ms") and "In the end" not in finding


def polls_for(**server):
    story = Story()
    story.waits(CLIENT, 0.5, 1.5, "main ask", state="R")
    for ms in range(2, 1000, 100):
        story.waits(REDIS, ms, ms + 97.5, "main save", waker="hardirq", **server)
        story.waits(CLIENT, ms, ms + 98, "main ask", syscall="poll", waker=REDIS)
    return story.save("pair.offcpu", 1002)


def test_selected_client_that_polls_for_an_answer_leads_to_its_server():
    name = polls_for(syscall="fsync")
    assert re.match(
        r"client \(50\) waited 980 ms for another thread, in main > ask\. .*"
        r" 100% of the wait is for redis \(30\), which waits for fsync, in main > save\."
        r" \[likely\]$",
        finding_of(f"-i {name} -p 50"),
    )
    assert finding_of(f"-i {name}").startswith("redis (30) waited")


def test_unclear_sleep_that_an_idle_thread_ends_stays_unclear():
    finding = finding_of(f"-i {polls_for(syscall='accept')} -p 50")
    assert finding.startswith("Nothing stands out") and "980 ms is unclear" in finding


def spare_worker(peer_port, is_open):
    story, spare = Story(), (21, 22, "worker-1")
    ending = {"flags": "open_start open_end", "holder": APP} if is_open else {"waker": APP}
    story.waits(spare, 0, 1000, "main take pthread_mutex_lock", **LOCK, **ending)
    story.waits(
        APP, 0, 1000 if is_open else 999.9, "main serve", syscall="epoll_wait", attributes=LISTENS,
        ports=(80, peer_port), flags="open_start open_end" if is_open else "",
    )
    return story.save("spare.offcpu", 1000)


@pytest.mark.parametrize("is_open", [False, True])
@pytest.mark.parametrize("options", ["", "--no-why"])
def test_spare_worker_at_an_accept_lock_is_idle(is_open, options):
    finding = finding_of(f"-i {spare_worker(0, is_open)} {options}")
    assert finding.startswith("Nothing stands out")


@pytest.mark.parametrize("is_open", [False, True])
def test_lock_whose_holder_waits_for_its_client_is_a_finding(is_open):
    finding = finding_of(f"-i {spare_worker(40000, is_open)}")
    assert re.search(r"waited (at least )?1.00 s .*for a lock on accept_lock", finding)
