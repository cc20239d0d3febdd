# SPDX-License-Identifier: GPL-2.0
"""Services, their findings and their options, from recordings with known answers."""

import pytest

from guest.outputs import MS, names
from guest.summaries import first_screen

from . import reader
from .stories import APP, Story, checkout, slow_tail


def lines(arguments, kind):
    return reader.profile(f"--why -i {arguments}").lines(kind)


def screen(arguments):
    return first_screen(reader.output(f"-i {arguments} --format report", COLUMNS="80"))


def test_few_records_stand_for_all_requests_of_their_length():
    [service] = lines(slow_tail(), "service")
    assert (service["requests"], service["slow"], service["max_ns"]) == (610, 10, 300 * MS)
    assert service["p50_ns"] == pytest.approx(5 * MS, rel=0.02)
    assert service["p99_ns"] == pytest.approx(300 * MS, rel=0.02)
    finding = lines("tail.offcpu", "finding")[0]
    assert finding["kind"] == "tail" and "rotate" in names(finding["links"][0]["user"])
    assert finding["lost_ns"] == pytest.approx(3000 * MS, rel=0.02)
    assert "but 1.6% of its requests take" in screen("tail.offcpu")


def test_slower_than_decides_which_requests_are_listed():
    slow_tail()
    for option, count in ("", 2), ("--slower-than 1ms", 4), ("--slower-than 1s", 0):
        assert len(lines(f"tail.offcpu {option}", "request")) == count


def test_irregular_traffic_has_no_percentiles_and_no_finding():
    [service] = lines(slow_tail(irregular=7), "service")
    assert not service["request_and_answer"] and not {"p50_ns", "p99_ns"} & set(service)
    assert [finding["kind"] for finding in lines("tail.offcpu", "finding")] == ["wait"]
    assert "is not request and answer" in screen("tail.offcpu")


@pytest.mark.parametrize("port", ["8000", "' :8000'", "'tcp :8000'", "0.0.0.0:8000", "'80, 8000'"])
def test_port_is_taken_as_people_type_it(port):
    assert len(lines(f"{slow_tail()} --port {port}", "service")) == 1


def test_long_path_matches_the_end_that_was_kept():
    slow_tail(listener="unix ...ong/app.sock")
    assert len(lines("tail.offcpu --port /very/long/app.sock", "service")) == 1


def test_port_that_had_no_request_says_so():
    shown, warnings = reader.run(f"-i {slow_tail()} --port 81 --format report")
    assert shown.startswith("No request came to that listener.")
    assert "no request came on tcp :81" in warnings


def test_options_of_requests_are_refused_where_they_could_do_nothing():
    slow_tail()
    assert "--port needs requests" in reader.refusal("-i tail.offcpu --port 80 -f", 2)
    assert "--port" in reader.refusal("-i tail.offcpu --why --port http", 2)
    reader.run(f"-i {checkout()} -o plain.offcpu")
    assert "without --why" in reader.refusal("-i plain.offcpu --port 80 --format report", 1)


def test_selection_applies_to_requests():
    slow_tail()
    assert lines("tail.offcpu --comm other", "service") == []
    assert len(lines("tail.offcpu --from 0.5s", "request")) == 1
    assert lines("tail.offcpu --to 0.9045s", "service")[0]["requests"] == 5 * 61


def stuck_from_the_start(name, begin_ms, end_ms, is_open):
    story = Story()
    story.counts(end_ms, "tcp :80", [] if is_open else [end_ms], task=APP, still_open=is_open)
    story.serves(APP, 0, end_ms, "tcp :80", is_open=is_open)
    return story.save(name, end_ms, begin_ms)


def test_request_that_spans_recordings_counts_once():
    stuck_from_the_start("a.offcpu", 0, 1000, True)
    stuck_from_the_start("b.offcpu", 1000, 2000, True)
    stuck_from_the_start("c.offcpu", 2000, 2500, False)
    for files, counts, length_ms in ("b.offcpu", (0, 1), 2000), ("b.offcpu c.offcpu", (1, 0), 2500):
        [service] = lines(f"a.offcpu {files} --slower-than 1s", "service")
        [request] = lines(f"a.offcpu {files} --slower-than 1s", "request")
        assert (service["requests"], service["unanswered"]) == counts
        assert request["duration_ns"] == length_ms * MS


def test_listener_stays_text():
    name = "unix /run/\x1b[2J\"a\"\n.sock"
    assert lines(slow_tail(listener=name), "service")[0]["listener"] == name
    assert "\x1b" not in screen("tail.offcpu")
    assert r'listener="unix /run/\\x1b[2J\"a\"\\x0a.sock"' in reader.output(
        "-i tail.offcpu --why --format prom"
    )
