# SPDX-License-Identifier: GPL-2.0
"""Chains, the wait-for graph and the critical path, from recordings with known answers."""

import re
import subprocess

import pytest

from guest.chains import check_chains_add_up
from guest.outputs import MS, parse_folded
from guest.summaries import Report, first_screen

from . import reader, recording, stories
from .stories import APP, NGINX, REDIS, Story


def chains_of(arguments):
    """Milliseconds, by the name and the cause or reason of each link."""
    profile = reader.profile(f"--why {arguments}")
    return {
        " > ".join(
            f"{link['comm']} {link.get('reason', link['cause'])}" for link in chain["links"]
        ): round(chain["weight_ns"] / MS, 1)
        for chain in profile.lines("chain")
    }


def report_of(arguments, width=300):
    return reader.output(f"--why {arguments} --format report --top 5", COLUMNS=str(width))


def test_chain_passes_through_senders_and_kernel_threads():
    assert chains_of(f"-i {stories.checkout()} --comm nginx") == {
        "nginx network > worker-1 network > redis fsync > jbd2/vda-8 fsync": 700,
        "nginx network > worker-1 on-cpu": 200,
        "nginx network > worker-1 no-record": 100,
    }
    check_chains_add_up(reader.profile("-i checkout.offcpu --why"))


@pytest.mark.parametrize("lost_ms", [range(100, 900), range(200, 1000)])
def test_time_of_lost_instants_goes_to_no_other_chain(lost_ms):
    story = Story()
    story.runs(APP, 0, lost_ms.start, "main render")
    story.runs(APP, lost_ms.stop, 1000, "main render")
    story.asks(NGINX, 0, 1000, "main proxy", 8000, APP)
    name = story.save("lost.offcpu", 1000, lost_ms=lost_ms)
    assert chains_of(f"-i {name} --comm nginx") == {
        "nginx network > worker-1 on-cpu": pytest.approx(200, abs=2),
        "nginx network > worker-1 no-record": pytest.approx(800, abs=2),
    }


def test_any_thread_and_span_can_be_asked_about_afterwards():
    reader.run(f"-i {stories.checkout()} --why --comm nginx --from 0.9s -o again.offcpu")
    assert chains_of("-i again.offcpu --comm nginx --from 0.1s --to 0.3s") == {
        "nginx network > worker-1 network > redis fsync > jbd2/vda-8 fsync": 100,
        "nginx network > worker-1 on-cpu": 100,
    }
    assert chains_of("-i again.offcpu -p 30") == {"redis fsync > jbd2/vda-8 fsync": 700.2}


def test_without_why_the_events_for_chains_show_nowhere():
    reader.run(f"-i {stories.checkout()} -o plain.offcpu")
    for name in "checkout", "plain":
        profile = reader.profile(f"-i {name}.offcpu")
        assert (len(profile.waits), profile.samples, profile.lines("chain")) == (5, [], [])
    assert "was recorded without --why" in reader.refusal("-i plain.offcpu --why", 1)


def test_no_line_ends_between_a_time_and_its_unit():
    name = stories.checkout()
    for width in range(60, 90):
        assert not re.search(r"\d\n *m?s\b", report_of(f"-i {name}", width))


def test_report_leads_with_the_roots():
    shown = report_of(f"-i {stories.checkout()} --comm nginx", 80)
    assert max(map(len, shown.splitlines())) <= 80
    assert re.match(
        r"1\. nginx \(10\) waited 1.00 s for tcp 127.0.0.1:8000, in main > proxy. That is 50.0% of"
        r" the trace's 2.00 s. In the end, 70.0% of the wait is for redis \(30\), which waits for"
        r" fsync of /data/log \(vda\), in main > flush\. .*"
        r" 700 ms 70.0% nginx \(10\) waits for tcp 127.0.0.1:8000"
        r" -> shop/worker \(20\) waits for tcp 127.0.0.1:6379, in main > checkout"
        r" -> redis \(30\) waits for fsync .*"
        r" 200 ms 20.0% nginx .* -> shop/worker \(20\) runs in main > render"
        r" 100 ms 10.0% nginx .* -> unknown: worker has no record .* It rests on only 50 instants",
        first_screen(shown),
    )
    longest = Report(report_of("-i checkout.offcpu --comm nginx")).sections["LONGEST WAITS"]
    assert re.search(
        r"nginx 10/10.*\n.*-> shop/worker .*\n.*-> redis .*\n.*70.0% of it", "\n".join(longest)
    )


def test_folded_has_whole_chains_and_the_same_total():
    stacks = parse_folded(reader.output(f"-i {stories.checkout()} --why --comm nginx -f -U"))
    first = ("nginx", "main", "proxy", "[waits for]", "worker-1")
    assert stacks == {
        (*first, "main", "checkout", "[waits for]", "redis", "main", "flush")
        + ("[waits for]", "jbd2/vda-8"): 700_000,
        (*first, "main", "render", "[on-cpu]"): 200_000,
        (*first, "[unknown: no-record]"): 100_000,
        ("nginx", "main", "serve"): 500_000,
    }


def test_short_waits_share_the_weight_of_the_sampled_ones():
    story = Story()
    for ms in range(0, 800, 2):
        if ms % 8:
            story.runs(APP, ms, ms + 2, "render")
        else:
            story.waits(APP, ms + 0.6, ms + 1.2, "nap", syscall="nanosleep", waker="hardirq",
                        role="state", weight_ns=600_000)
        story.asks(NGINX, ms + 0.5, ms + 1.5, "proxy", 8000, APP, role="state", weight_ns=MS)
    # This one covers no instant, and so cannot be followed itself.
    story.asks(NGINX, 799.7, 799.8, "proxy", 8000, APP, weight_ns=400 * MS)
    assert chains_of(f"-i {story.save('short.offcpu', 800)} --comm nginx") == pytest.approx(
        {"nginx network > worker-1 on-cpu": 300, "nginx network > worker-1 sleep": 100}, abs=0.2
    )


def test_short_waits_without_any_instant_are_unknown():
    story = Story()
    story.asks(NGINX, 1.2, 1.4, "proxy", 8000, APP, weight_ns=10 * MS)
    chains = chains_of(f"-i {story.save('rare.offcpu', 100)}")
    assert chains == {"nginx network > [unknown] too-short": 10}


def test_open_wait_goes_on_with_its_holder_and_a_deadlock_ends():
    story, still = Story(), {"flags": "open_end", "syscall": "futex"}
    story.waits(NGINX, 10, 110, holder=APP, attributes={"object": "a"}, **still)
    story.waits(APP, 10, 110, holder=NGINX, attributes={"object": "b"}, **still)
    story.asks(REDIS, 60, 110, "replicate", 6380, None, flags="open_end")
    assert chains_of(f"-i {story.save('hung.offcpu', 110)}") == {
        "nginx lock > worker-1 lock": 100,
        "worker-1 lock > nginx lock": 100,
        "redis network > [unknown] open": 50,
    }


def test_event_loop_that_another_client_wakes_first_leads_to_the_answer():
    story, client, other = Story(), (50, 50, "client"), (60, 60, "other")
    request = {"evidence": "request", "kind": "socket", "object": "tcp :80"}
    story.waits(other, 0, 59.5, "nap", syscall="nanosleep", waker="hardirq")
    story.waits(NGINX, 0, 60, "proxy", waker="softirq", sender=other, attributes=request)
    story.runs(APP, 0, 100, "render")
    story.asks(NGINX, 60.2, 99.6, "proxy", 8000, APP)
    story.asks(client, 0, 100, "fetch", 80, NGINX)
    chains = chains_of(f"-i {story.save('loop.offcpu', 100)} --comm client")
    assert chains == {"client network > nginx network > worker-1 on-cpu": 100}


def test_wait_that_spans_two_files_has_one_chain():
    first, second = Story(), Story()
    first.asks(NGINX, 0, 100, "proxy", 8000, None, flags="open_end")
    first.waits(APP, 0, 100, "nap", syscall="nanosleep", flags="open_end")
    second.waits(APP, 100, 199.5, "nap", syscall="nanosleep", waker="hardirq", flags="open_start")
    second.asks(NGINX, 100, 200, "proxy", 8000, APP, flags="open_start")
    files = f"-i {first.save('1.offcpu', 100)} -i {second.save('2.offcpu', 300, 100)}"
    assert chains_of(f"{files} --comm nginx") == {"nginx network > worker-1 sleep": 200}


def test_runnable_root_names_who_had_the_cpu():
    story = Story()
    story.runs((40, 40, "hog"), 0, 100, "spin", cpu=1)
    story.waits(APP, 0, 99.5, "render", state="R", cpu=1)
    story.asks(NGINX, 0, 100, "proxy", 8000, APP)
    shown = report_of(f"-i {story.save('hog.offcpu', 100)} --comm nginx")
    assert (
        "100% of the wait is for worker (20), which waits for a free CPU, which hog has"
        in first_screen(shown)
    )


def knots_of(name, options=""):
    return re.search(r"Knots, .*: (.*)\.", report_of(f"-i {name} {options}"))[1].split("; ")


def test_knots_are_where_the_waiting_ends():
    assert knots_of(stories.checkout(), "--comm nginx") == ["[disk vda]"]
    story = Story()
    for ms in range(0, 1000, 200):
        story.runs(REDIS, ms, ms + 100, "work")
        story.asks(APP, ms, ms + 100, "ask", 1, REDIS)
        story.runs(APP, ms + 100, ms + 200, "work")
        story.asks(REDIS, ms + 100, ms + 200, "ask", 2, APP)
    story.asks(NGINX, 0, 1000, "proxy", 8000, APP)
    [knot] = knots_of(story.save("cycle.offcpu", 1000))
    assert sorted(knot.split(" and ")) == ["redis", "worker"]


def test_graphviz_reads_the_graph_with_any_names():
    odd = (20, 20, 'a"\\N&lt;\n<b>')
    story = Story()
    story.waits(odd, 0, 99.5, "nap", syscall="nanosleep", waker="hardirq")
    story.asks(NGINX, 0, 100, "proxy", 8000, odd)
    reader.run(f"-i {story.save('odd.offcpu', 100)} --why --comm nginx -o graph.dot")
    picture = subprocess.run(
        ["dot", "-Tsvg", "graph.dot"], capture_output=True, check=True, text=True
    )
    labels = re.findall(r"<text[^>]*>(.*)</text>", picture.stdout)
    assert {"nginx", "a&quot;\\N&amp;lt;\\x0a&lt;b&gt;", "[timer]", "(knot)", "100 ms"} <= set(
        labels
    )


def test_options_that_do_not_fit_are_refused():
    assert "add --why" in reader.refusal(f"-i {recording.shop()} -o graph.dot", 2)
    assert "chains add up time" in reader.refusal("-i shop.offcpu --why --weight count", 2)


def test_critical_path_stays_with_the_last_waker():
    make, slow, quick, stranger = [(pid, pid, "make") for pid in (50, 51, 52, 60)]
    story = Story()
    story.executes(make, 10, "make -j2")
    story.executes(stranger, 12, "login --password secret")
    for ms, child, command in (20, quick, "quick"), (30, slow, "slow --fetch"):
        story.forks(make, ms, child)
        story.executes(child, ms + 2, command)
    story.waits(make, 40, 500, syscall="wait4", waker=quick)
    story.waits(slow, 100, 800, syscall="connect", waker=stranger)
    story.waits(make, 502, 900, syscall="wait4", waker=slow)
    profile = reader.profile(
        f"-i {story.save('job.offcpu', 1000, job=50)} --why -o - -o again.offcpu"
    )
    steps = [(s["command"], s["cause"], s["duration_ns"] // MS) for s in profile.lines("step")]
    assert steps == [
        ("make -j2", "on-cpu", 20),
        ("make -j2", "on-cpu", 2),
        ("slow --fetch", "on-cpu", 68),
        ("slow --fetch", "network", 700),
        ("slow --fetch", "on-cpu", 100),
        ("make -j2", "on-cpu", 100),
    ]
    with open("again.offcpu", "rb") as again:
        assert b"secret" not in again.read()


def test_long_critical_path_is_shortened_and_keeps_its_sums():
    story, tool = Story(), (50, 50, "tool")
    story.executes(tool, 0, "tool")
    for ms in range(0, 200_000, 20):
        story.waits(tool, ms + 5, ms + 20, syscall="nanosleep", waker="hardirq")
    steps = reader.profile(f"-i {story.save('long.offcpu', 200_000, job=50)} --why").lines("step")
    assert len(steps) < 8192 and sum(step["duration_ns"] for step in steps) == 200_000 * MS
    assert sum(step["duration_ns"] for step in steps if step["cause"] == "sleep") == 150_000 * MS


def two_hosts():
    """PID 30 is redis on one host, where it has no record, and a backup on the other."""
    one, other = Story(), Story()
    one.runs(REDIS, 0, 100, "main lookup")
    one.asks(NGINX, 0, 1000, "main proxy", 6379, REDIS)
    other.waits((30, 30, "backup"), 0, 900, "main save", syscall="fsync", waker="hardirq")
    other.forks((10, 10, "cron"), 950, (40, 40, "job"))
    one.waits((40, 40, "bystander"), 1000, 1100, "main save", syscall="fsync", waker="hardirq")
    return one.save("one.offcpu", 2000), other.save("other.offcpu", 2000, boot="another")


@pytest.mark.parametrize("inputs", ["one.offcpu other.offcpu", "both.offcpu", "both.offcpu.gz"])
def test_equal_pids_of_two_hosts_are_not_linked(inputs):
    one, other = two_hosts()
    reader.run(f"-i {one} {other} --why -o both.offcpu -o both.offcpu.gz")
    assert chains_of(f"-i {inputs}") == chains_of(f"-i {one}") | chains_of(f"-i {other}") == {
        "nginx network > redis on-cpu": 100, "nginx network > redis no-record": 900,
        "backup fsync": 900, "bystander fsync": 100,
    }
    assert "bystander fsync" not in chains_of(f"-i {inputs} -p 10")
    check_chains_add_up(reader.profile(f"-i {inputs} --why"))


def test_middle_of_a_chain_that_is_too_long_is_unknown():
    names = [f"{letter}-server" for letter in "abcdefghijklmnopqrst"]
    tasks = [(100 + n, 100 + n, name) for n, name in enumerate(names)]
    story = Story()
    for n, task in enumerate(tasks[:-1]):
        story.asks(task, 0, 1000 + (20 - n) / 100, "main ask", 8000 + n, tasks[n + 1])
    story.waits(tasks[-1], 0, 1000, "main save", syscall="fsync", waker="hardirq")
    arguments = f"-i {story.save('long.offcpu', 2000)} -p 100"
    [chain] = reader.profile(f"--why {arguments}").lines("chain")
    assert [link.get("reason", link["comm"]) for link in chain["links"]] == [
        *names[:8], "too-many", *names[-7:]
    ]
    assert "over 11 more threads" in report_of(arguments)
    assert "[unknown: too-many]" in reader.output(f"--why {arguments} -f -o x.html -o -")
    edges = re.findall(r"(\S+) -> (\S+)$", report_of(f"{arguments} --top 20"), re.MULTILINE)
    assert {edge for edge in edges if "h-server" in edge or "n-server" in edge} == {
        ("g-server", "h-server"), ("h-server", "[unknown]"), ("n-server", "o-server")
    }
