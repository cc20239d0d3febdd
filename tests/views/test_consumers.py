# SPDX-License-Identifier: GPL-2.0
"""The programs that users have read our output, and find in it what was recorded."""

import re
from pathlib import Path

import pytest
from selenium.webdriver import Chrome
from selenium.webdriver.common.by import By
from selenium.webdriver.support.wait import WebDriverWait

from guest.outputs import MS
from vm import npm

from . import consumers, reader
from .recording import Recording, shop
from .stories import slow_tail
from .test_totals import awkward


def test_pprof_has_stacks_labels_and_build_ids() -> None:
    reader.run(f"-i {shop()} --label role=db -o shop.pb.gz")
    assert (
        consumers.pprof_total("shop.pb.gz", "-tagfocus=cause=fsync", "-relative_percentages")
        == 380 * MS
    )
    assert consumers.pprof_total("shop.pb.gz", "-sample_index=runq") == 120 * MS
    traces = consumers.pprof("shop.pb.gz", "-traces", "-tagfocus=cause=lock")
    assert re.search(r"300ms +futex_wait\s+pthread_mutex_lock\s+take\s+main\s", traces)
    assert dict(re.findall(r"^ *(\w+):  (.*)$", traces, re.MULTILINE)) == {
        "cause": "lock",
        "cgroup": "/shop/db",
        "process": "app",
        "state": "S",
        "thread": "app",
        "role": "db",
        "zone": "eu",
    }
    assert "File: app\nBuild ID: ab12\n" in traces


def test_prometheus_scrapes_the_totals_through_the_node_exporter(tmp_path: Path) -> None:
    reader.run(f"-i {shop()} --label 'note=a \"b\" \\' -o shop.prom")
    series = consumers.scraped(tmp_path)
    values = {(labels["__name__"], labels.get("cause")): value for labels, value in series}
    assert values["node_textfile_scrape_error", None] == 0
    assert values["offcpu_cause_seconds_total", "fsync"] == pytest.approx(0.38)
    assert values["offcpu_traced_seconds_total", None] == 10
    assert {labels["note"] for labels, _ in series if "cause" in labels} == {'a "b" \\'}


def test_prometheus_scrapes_a_histogram_of_requests(tmp_path: Path) -> None:
    reader.run(f"-i {slow_tail()} --why --label le=x --label zone=eu -o tail.prom")
    series = [(labels, n) for labels, n in consumers.scraped(tmp_path) if "listener" in labels]
    values = {(labels["__name__"].split("_")[-1], labels.get("le")): n for labels, n in series}
    assert [values["bucket", le] for le in ("0.0025", "0.25", "0.5", "+Inf")] == [0, 600, 610, 610]
    assert (values["count", None], values["sum", None]) == (610, 6)
    assert {(labels["listener"], labels["zone"]) for labels, _ in series} == {("tcp :8000", "eu")}


def speedscope_frames(browser: Chrome, path: Path) -> list[str]:
    """The rows of its table of frames."""
    page = npm.package("speedscope") / "dist/release/index.html"
    browser.get("about:blank")
    browser.get(f"{page.as_uri()}#view=sandwich")
    wait = WebDriverWait(browser, consumers.TIMEOUT_S)
    wait.until(lambda _: browser.find_elements(By.ID, "file"))[0].send_keys(str(path.resolve()))
    cells = wait.until(lambda _: browser.find_elements(By.CSS_SELECTOR, "td[title]"))
    return [cell.text for cell in cells]


def test_speedscope_reads_the_script_format(browser: Chrome) -> None:
    made = Recording()
    for i, name in enumerate(["(anonymous namespace)::f", "operator->", "plain", "plain"], start=1):
        made.wait(i * 100 * MS, 50 * MS, ["main", name], "futex_wait", task=(1, 1, "pool 1"))
    reader.run(f"-i {made.save('x')} -o x.txt")
    assert sorted(speedscope_frames(browser, Path("x.txt"))) == [
        "futex_wait",
        "main",
        "operator→",
        "plain",
        "{anonymous namespace}::f",
    ]
    reader.run(f"-i {awkward()} -o y.txt")
    assert "main" in speedscope_frames(browser, Path("y.txt"))
