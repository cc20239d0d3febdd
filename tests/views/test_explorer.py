# SPDX-License-Identifier: GPL-2.0
"""The page's chart, table, histogram and longest waits, and what a span does to them."""

import re
from pathlib import Path

import pytest
from selenium.webdriver import Chrome, Keys
from selenium.webdriver.support.select import Select

from guest.outputs import MS, SECOND
from guest.summaries import Report, flame_data, flame_total, parse_time

from . import reader, servers
from .page import Page
from .recording import Recording


def totals(page: Page) -> dict[str, str]:
    return {name: figures[0] for name, figures in page.table().items()}


def test_first_screen_has_the_finding_the_chart_and_the_stall(browser: Chrome) -> None:
    page = Page(browser, f"-i {servers.incident()}")
    report = Report(reader.output("-i incident.offcpu --format report", COLUMNS="500"))
    assert page.headline().removeprefix("1. ") in report.finding and "web" in page.headline()
    assert page.part("doubts").text in report.finding
    lines = page.point(0.74).split("\n")
    assert lines[1:] == [f"{c}: 1 thread" for c in ("fsync", "lock", "sleep")]
    assert page.point(0.18).split("\n")[1:] == ["sleep: 1 thread"]
    assert totals(page) == {"cron": "10.0 s", "web": "2.00 s", "db": "1.68 s"}
    stall = page.all("#stalls button")[0]
    assert stall.text == "▼ 900 ms"
    stall.click()
    assert page.texts("#longest [open] summary") == ["900 msdb 10/10, fsync /data/log"]
    assert page.texts("#longest pre") == ["began 14:00:07.050\nsyscall fsync\n  commit\n  main"]
    classes = [bar.get_attribute("aria-label") for bar in page.all("#histogram > div")]
    assert classes[0] == "8.19 ms to 16.4 ms: 80.0 ms, 8 waits"
    assert "524 ms to 1.05 s: 1.60 s, 2 waits" in classes


def test_drag_selects_and_a_second_drag_compares(browser: Chrome) -> None:
    page = Page(browser, f"-i {servers.incident()}")
    page.drag(0.602, 0.798)
    assert page.part("span").text == "14:00:06.000 to 14:00:08.000 (2.00 s)"
    assert totals(page) == {"db": "1.60 s", "web": "400 ms"}
    assert page.part("status").text.endswith("2.00 s hidden (dormant).")
    assert page.shares(1) == pytest.approx({"db": 0.8, "web": 0.2}, abs=0.005)
    assert page.texts("#longest b") == ["900 ms", "700 ms", "200 ms", "200 ms"]
    assert page.all("#histogram > div")[0].get_attribute("aria-label").endswith("400 ms, 2 waits")

    page.drag(0.398, 0.102)
    assert page.part("span").text.startswith("14:00:01.000 to 14:00:04.000 (3.00 s) → 14:00:06")
    assert list(page.table().items()) == [
        ("db", ["10.0 ms", "800 ms", "+790 ms"]),
        ("web", ["200 ms", "200 ms", "noise"]),
    ]
    assert "10.0 ms each second before, 800 ms after: +790 ms" in page.tip("commit")
    colour = page.box("commit").value_of_css_property("background-color")
    red, _, blue, _ = map(int, re.findall(r"\d+", colour))
    assert red > blue + 100
    page.part("swap").click()
    assert page.table()["db"] == ["800 ms", "10.0 ms", "−790 ms"]
    page.drag(0.3, 0.3)
    assert totals(page)["cron"] == "10.0 s"


def test_click_narrows_and_the_address_holds_the_view(browser: Chrome) -> None:
    page = Page(browser, f"-i {servers.incident()}")
    page.drag(0.602, 0.798)
    page.cause("sleep").click()
    page.click_row("db")
    assert totals(page) == {"/data/log": "1.60 s"} and page.shares(1) == {"db": 1}
    assert page.point(0.74).split("\n")[1:] == ["fsync: 1 thread"]
    Select(page.part("key")).select_by_visible_text("syscall")
    page.box("commit").click()
    page.part("search").send_keys("comm")
    page.part("theme").click()

    def view() -> object:
        colour = page.all("body")[0].value_of_css_property("background-color")
        return page.texts("#scope, #table, #graph, #longest, .match"), colour

    before = view()
    assert "rgba(21, 24, 29, 1)" in str(before) and len(page.all("#chart .found")) == 1
    page.open(browser.current_url)
    assert view() == before
    page.open(browser.current_url.split("#")[0] + "#span=9-2&span=x&only=__proto__:1&by=no&box=1")
    assert totals(page)["cron"] == "10.0 s"


def test_keyboard_alone_selects_narrows_and_zooms(browser: Chrome) -> None:
    page = Page(browser, f"-i {servers.incident()}")
    page.tab_to("#chart")
    page.press(*[Keys.PAGE_DOWN] * 12)
    page.press(*[Keys.PAGE_DOWN] * 4, Keys.ARROW_LEFT, holding=Keys.SHIFT)
    page.press(Keys.ENTER)
    assert page.part("span").text == "14:00:06.000 to 14:00:08.000 (2.00 s)"
    page.tab_to("#graph")
    page.press(Keys.ARROW_DOWN, Keys.ARROW_RIGHT, Keys.ARROW_LEFT)
    assert page.part("tip").text.startswith("db\n1.60 s")
    page.press(Keys.ENTER)
    assert page.shares(1) == {"db": 1}
    page.tab_to("#table tr")
    page.press(Keys.ARROW_DOWN, Keys.ENTER)
    assert totals(page) == {"cache": "400 ms"}


def test_baseline_is_a_second_chart_and_sampling_noise_is_no_change(browser: Chrome) -> None:
    for name, samples, sync_ms in (("old", 3, 10), ("new", 8, 600)):
        made = Recording()
        for i in range(1, samples + 1):
            made.wait(i * MS, MS // 10, "ask", "sk_wait_data", weight_ns=20 * MS, task=servers.WEB)
        made.wait(SECOND, sync_ms * MS, "commit", syscall="fsync", state="D", task=servers.DB)
        made.save(name)
    page = Page(browser, "-i new --baseline old")
    assert page.part("finding").text.startswith("Worse: db waits for fsync")
    assert page.table() == {
        "db": ["10.0 ms", "600 ms", "+590 ms"], "web": ["60.0 ms", "160 ms", "noise"]
    }
    assert page.texts("#chart .label") == ["before", "after"]
    page.drag(0.8, 0.99)
    assert page.table()["db"] == ["10.0 ms", "1.00 s", "+990 ms"]


@pytest.mark.slow
def test_large_profile_is_thinned_says_so_and_keeps_its_totals(browser: Chrome) -> None:
    page = Page(browser, f"-i {servers.busy('busy', 50, 2000, 3)} -o busy.folded --by program")
    text = Path("flame.html").read_text()
    folded = [line.split(";")[0:1] + line.rsplit(" ", 1)[1:] for line in open("busy.folded")]
    total_us = sum(int(us) for _, us in folded)
    assert len(text.encode()) < 10_000_000
    assert (flame_total(text) + 500) // 1000 == total_us
    assert sum(flame_data(text)["parts"][0]["cells"][4::8]) == flame_total(text)
    assert "Thinned to fit: there is no table by" in page.part("notes").text

    page.open(browser.current_url + "#hide=")
    for program in ("service0", "service39"):
        wanted_ns = 1000 * sum(int(us) for name, us in folded if name == program)
        assert parse_time(totals(page)[program].replace(",", "")) == pytest.approx(
            wanted_ns, rel=0.005
        )
    # By then, light cells were sampled as they came.
    page.open(browser.current_url + "&span=130-140&by=cause")
    report = Report(
        reader.output("-i busy --from 130s --to 140s --format report --top 10", COLUMNS="500")
    )
    for cause in ("lock", "fsync", "cpu"):
        wanted_ns = report.row("CAUSE", cause).total_ns
        assert parse_time(totals(page)[cause]) == pytest.approx(wanted_ns, rel=0.006)
