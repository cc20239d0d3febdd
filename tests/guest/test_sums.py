# SPDX-License-Identifier: GPL-2.0
"""Only waits that were proven alike are added up, and no output's answer depends on that."""

import re
from collections import Counter

import pytest

from vm import host

from . import service
from .outputs import MS, SECOND, Profile, parse_folded, parse_script, weight
from .programs import put
from .summaries import without_ids
from .service import ask, files, record
from .workloads import skip_rest_if_slow
from .summaries import (
    Report, first_screen, flame_total, parse_bcc, parse_histograms, parse_prom, parse_trace,
)

pytestmark = pytest.mark.icount

PARAMETERS = "/sys/module/offcpu/parameters"
PYTHON = "python3 -S timeouts.py"
# Of the workload "periodic": the count and the time of each place or object, and its cause.
TRUTH = {
    "first_caller": (20, 400 * MS, "sleep"),
    "second_caller": (180, 3600 * MS, "sleep"),
    "tcp 127.0.0.1:7001": (100, 2000 * MS, "network"),
    "tcp 127.0.0.1:7002": (100, 2000 * MS, "network"),
    "tcp 127.0.0.1:7003": (20, 400 * MS, "network"),
    "tcp 127.0.0.1:7004": (180, 3600 * MS, "network"),
    "tcp :7005": (200, 5980 * MS, "idle"),
}
SHOWN = "--top 30 --cause sleep,network,idle,cpu"
# Three readers see the same waits at once. A second output that lists each wait turns sums off.
THREE_READERS = f"""set -e
    export COLUMNS=300
    mkfifo gate; GATE=gate periodic >ready & target=$!
    until grep -q ready ready; do usleep 1000; done
    trace() {{
        name=$1; shift
        offcpu-read -p $target --comm caller,descriptor,peer,length --threshold 0 "$@" \
            2>$name.messages &
        until grep -q Tracing $name.messages; do usleep 1000; done
    }}
    trace summed -o summed.offcpu.gz -o summed.folded -o summed.html -o summed.svg
    trace listed -o listed.offcpu.gz -o listed.offcpu
    trace report {SHOWN} --format report -o live.report
    : >gate; wait
"""


def summed_repeats(guest):
    return int(guest.read(f"{PARAMETERS}/summed_repeats"))


def convert(guest, recording, options):
    return guest.run(f"COLUMNS=300 offcpu-read -i {recording} {options}").stdout


def facts(text):
    """All that a report says of totals, causes, objects, places, counts and the longest waits."""
    report = Report(text)
    rows = {
        (section, row.label): (row.total_ns, row.count, row.max_ns)
        for section in ("PLACE", "CAUSE", "BY") if section in report.sections
        for row in report.rows(section)
    }
    return rows, [(wait.ns, wait.label) for wait in report.longest()]


def times_of_longest(text):
    return [wait.began for wait in Report(text).longest()]


def check_truth(text):
    report = Report(text)
    for name, (count, total_ns, cause) in TRUTH.items():
        [row] = [
            row for row in report.rows("PLACE") if name in row.label and " cpu" not in row.label
            and not row.label.startswith("cpu")
        ]
        assert (row.count, cause in row.label) == (count, True), row
        assert row.total_ns == pytest.approx(total_ns, rel=0.015), row
    assert report.row("CAUSE", "idle").max_ns == pytest.approx(2 * SECOND, rel=0.01)
    assert report.longest()[0].ns == pytest.approx(2 * SECOND, rel=0.01)


def by_stack(profile):
    weights, counts = Counter(), Counter()
    for wait in profile.waits:
        key = (wait.tid, wait.line["cpu"], wait.line["cause"], str(wait.line.get("object")),
               tuple(wait.user), tuple(wait.kernel))
        weights[key] += wait.weight_ns
        counts[key] += round(wait.weight_ns / wait.duration_ns)
    return weights, counts


@pytest.mark.parametrize("whole", [
    pytest.param(0, marks=pytest.mark.each_kernel, id="defaults"),
    pytest.param(1, id="whole_records_and_copies"),
])
def test_every_format_gives_the_same_answers(guest, whole):
    guest.run(f"echo {whole} >{PARAMETERS}/whole_records; echo {whole} >{PARAMETERS}/copy_stacks")
    guest.run(THREE_READERS)
    if whole:
        assert summed_repeats(guest) == 0
    else:
        assert summed_repeats(guest) > 2 * 400

    def both(options):
        return [convert(guest, name, options) for name in ("summed.offcpu.gz", "listed.offcpu")]

    summed, listed = both(f"{SHOWN} --format report")
    for text in (summed, listed, guest.read("live.report").decode()):
        check_truth(text)
        assert facts(text) == facts(listed)
    assert times_of_longest(summed) == times_of_longest(listed)
    one, other = both(f"{SHOWN} --by cpu,object --format report")
    assert facts(one) == facts(other)

    one, other = map(Profile, both("--format json"))
    assert by_stack(one) == by_stack(other) == by_stack(ask(guest, "", "listed.offcpu.gz"))
    assert any("span_ns" in wait.line for wait in one.waits) != whole
    total_ns = weight(other.waits)

    for options in ("", "--weight count", "--weight runq", "--by cause,object"):
        one, other = map(parse_folded, both(f"-f {options}"))
        assert one == pytest.approx(other, abs=1)
    assert parse_folded(guest.read("summed.folded").decode()) == parse_folded(both("-f")[0])
    one, other = (sorted(p.microseconds for p in parse_bcc(text)) for text in both("--format bcc"))
    assert one == pytest.approx(other, abs=1)
    one, other = (parse_histograms(text) for text in both("--format hist --weight sleep"))
    assert one == other and one
    one, other = (
        {name: value for name, value in parse_prom(text).items() if "cause=" in name}
        for text in both("--format prom")
    )
    assert one == pytest.approx(other, abs=1e-3) and one
    for text in both("--format script"):
        assert weight(parse_script(text)) == total_ns
    for text in both("--format trace"):
        assert parse_trace(text)
    for text in (*both("--format flame"), guest.read("summed.html").decode()):
        assert flame_total(text) == pytest.approx(total_ns, rel=1e-4)


def test_span_gets_the_same_share_of_a_sum_as_of_its_waits(guest):
    guest.run(THREE_READERS)
    skip_rest_if_slow(guest)
    [start] = re.findall(r'"realtime_ns":(\d+)', convert(guest, "listed.offcpu", "--format json"))
    for begin, end in [(1.5, 1.8), (2.0, 3.1), (3.2, 5.5)]:
        span = " ".join(
            f"--{name} @{int(start) / SECOND + offset:.6f}"
            for name, offset in (("from", begin), ("to", end))
        )
        one, other = (
            by_stack(ask(guest, f"{span} --cause sleep,network,idle", name))[0]
            for name in ("summed.offcpu.gz", "listed.offcpu")
        )
        assert one == pytest.approx(other, abs=MS) and one


@pytest.fixture
def python(guest):
    guest.install("python3")
    guest.write("timeouts.py", (host.TOP / "tests/workloads/timeouts.py").read_bytes())


def seconds_in(profile, function, **wanted):
    waits = profile.under(function)
    assert all(wait.line[key] == value for wait in waits if wait.sleep_ns > MS
               for key, value in wanted.items())
    return sum(wait.sleep_ns for wait in waits) / SECOND


def test_service_names_each_of_two_peers(guest, python):
    record(guest, f"{PYTHON} peers", options=f"{service.OPTIONS} --interval 4s")
    profile = ask(guest, "--comm python3")
    for function, port, seconds in [("ask_cache", 6379, 1), ("ask_database", 5432, 9)]:
        peer = {"kind": "socket", "name": f"tcp 127.0.0.1:{port}"}
        assert seconds_in(profile, function, object=peer) == pytest.approx(seconds, rel=0.02)


@pytest.mark.each_kernel("6.1-compat", "6.12")
def test_pythons_sleeps_are_summed_by_their_frames(guest, python):
    guest.run(f"offcpu-read -o out.offcpu.gz -- {PYTHON} callers")
    profile = ask(guest, "", "out.offcpu.gz")
    assert summed_repeats(guest) > 140
    assert seconds_in(profile, "first_caller") == pytest.approx(0.8, rel=0.02)
    assert seconds_in(profile, "second_caller") == pytest.approx(3.2, rel=0.02)


def test_outage_among_idle_timeouts_is_no_idle_time(guest, python):
    record(guest, f"{PYTHON} outage", options=f"{service.OPTIONS} --interval 10s")
    profile = ask(guest, "--comm python3")
    assert summed_repeats(guest) >= 3
    assert seconds_in(profile, "ask_database", cause="network") == pytest.approx(5, rel=0.01)
    assert seconds_in(profile, "await_job", cause="idle") == pytest.approx(28, rel=0.01)
    shown = first_screen(guest.run("offcpu-read -i log --comm python3 --format report").stdout)
    assert re.match(r"python3 \S+py waited 5\.0\d s for tcp 127\.0\.0\.1:5432", without_ids(shown))


def test_outage_among_idle_timeouts_fires_the_trigger(guest, python):
    options = "--trigger 500ms --comm python3 --cause network -o log/stall.offcpu"
    _, messages = record(guest, f"{PYTHON} outage", options=options)
    assert re.search(r"a stall: python3 \d+ .*network tcp 127.0.0.1:5432", messages)
    assert ask(guest, "--comm python3", f"log/{files(guest)[0]}").under("ask_database")


def test_replaced_library_does_not_get_the_sleeps_of_the_one_before(guest):
    a, b = put(guest, "plugin-a.so"), put(guest, "plugin-b.so")
    guest.run(f"ROUNDS=40 offcpu-read -o out.offcpu.gz -- {put(guest, 'plugins')} {a} {b} {b}")
    profile = ask(guest, "", "out.offcpu.gz")
    assert summed_repeats(guest) > 60
    assert seconds_in(profile, "in_a") == pytest.approx(4, rel=0.01)
    assert seconds_in(profile, "in_b") == pytest.approx(8, rel=0.01)
