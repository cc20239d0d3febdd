# SPDX-License-Identifier: GPL-2.0
"""The page's heat map, what differs in a box, and one request's waterfall."""

import re
from pathlib import Path

import pytest
from selenium.webdriver import ActionChains, Chrome, Keys

from guest.outputs import MS, SECOND
from guest.summaries import TIME, flame_data, parse_time

from . import browsers, reader, stories
from .page import Page
from .recording import Recording

FSYNC = "redis (30) waits for fsync of /data/log (vda), in main > flush"
# Where a time of the five seconds and a length lie in the window, by the heat map's own axis.
POINT = """
    const [seconds, ms] = arguments, [ten, hundred] = ["10 ms", "100 ms"].map((label) =>
        Array.from(document.querySelectorAll("#heat text")).find((text) =>
            text.textContent === label).previousSibling.getBoundingClientRect());
    const y = ten.top + (hundred.top - ten.top) * Math.log10(ms / 10);
    return [Math.round(ten.left + ten.width * seconds / 5), Math.round(y)];
"""
BARS = """
    return Array.from(document.querySelectorAll("#waterfall tbody tr"), (row) => [
        row.cells[0].textContent,
        ...Array.from(row.querySelectorAll("i"), ({ style }) => [style.left, style.width].map(
            (share) => Math.round(4 * parseFloat(share))))]);
"""
WATERFALL = [
    ["Queued: no thread has read it", [0, 100]],
    ["worker (20) runs, in main > other", [0, 100]],
    ["Served", [100, 20], [120, 280]],
    ["worker (20) runs, in main > parse", [100, 20]],
    ["worker (20) waits for tcp 127.0.0.1:6379, in main > checkout", [120, 280]],
    [f"↳ {FSYNC}", [120, 280]],
]


def drag(page: Page, *corners: tuple[float, float]) -> None:
    """Each corner is seconds and milliseconds. One corner makes a click."""
    actions = ActionChains(page.browser, duration=0)
    pointer = actions.w3c_actions.pointer_action
    points = [page.browser.execute_script(POINT, *corner) for corner in corners]
    pointer.move_to_location(*points[0]).pointer_down().move_to_location(*points[-1]).pointer_up()
    actions.perform()


def check_waterfall(bars: list) -> None:
    assert [[row[0], len(row)] for row in bars] == [
        [row[0], len(row)] for row in WATERFALL
    ]
    # The second part of the request is seen at every third instant.
    assert sum((sum(row[1:], []) for row in bars), []) == pytest.approx(
        sum((sum(row[1:], []) for row in WATERFALL), []), abs=6
    )


def test_box_says_what_differs_and_a_click_gives_the_waterfall(browser: Chrome) -> None:
    page = Page(browser, f"-i {stories.two_tails()}")
    assert page.part("service-figures").text.endswith("max 400 ms, 1 more without an answer")
    drag(page, (3.1, 500), (3.9, 50))
    assert re.fullmatch(
        r"1 request in this box takes (29|30)\d ms, and the other 501 take 4\.\d+ ms\."
        r" For 100\.0% of their extra time,"
        r" worker \(20\) sleeps, in main > retry\.",
        page.headline(),
    )
    drag(page, (1.1, 500), (1.9, 50))
    assert page.headline().endswith(f"{FSYNC}.") and "the other 501" in page.headline()
    assert page.rows("request-list") == [["14:00:01.400", "400 ms", "100 ms"]]
    assert parse_time(page.rows("differences")[0][1]) == pytest.approx(280e6, rel=0.03)

    drag(page, (1.4, 400))
    page.all("#waterfall .link button")[-1].click()
    page.open(browser.current_url)
    assert page.texts(".frames pre") == ["flush\nmain", "jbd2_log_wait_commit"]
    assert page.is_in_view(".frames")
    page.press(Keys.ESCAPE)
    check_waterfall(browser.execute_script(BARS))
    assert browser.execute_script("return document.documentElement.scrollHeight") == 720
    page.press(Keys.ESCAPE)
    assert page.part("detail-heading").text == "What differs"

    drag(page, (0.1, 6), (2.9, 3))
    assert page.headline().endswith("They are not clearly slower.")
    drag(page, (4.99, 100))
    assert page.part("detail-note").text.endswith("no answer yet at the end")


def test_keyboard_alone_draws_a_box_and_opens_a_request(browser: Chrome) -> None:
    page = Page(browser, f"-i {stories.two_tails()}")
    page.tab_to("#heat")
    page.press(Keys.HOME)
    page.press(Keys.END, Keys.PAGE_DOWN, holding=Keys.SHIFT)
    assert page.part("tip").text.endswith("2 requests")
    page.press(Keys.ENTER)
    page.tab_to("#request-list tr")
    page.press(Keys.ARROW_DOWN, Keys.ENTER)
    assert page.part("detail-heading").text == "One request of 300 ms"
    assert page.focused().startswith("14:00:03.300")


@pytest.mark.parametrize("real", [False, True])
def test_slow_requests_have_the_figures_of_the_report(browser: Chrome, real: bool) -> None:
    recording = reader.SAMPLES / "requests1.offcpu.gz" if real else stories.slow_tail()
    page = Page(browser, f"-i {recording}")
    finding = reader.profile(f"-i {recording} --why").lines("finding")[0]
    assert finding["kind"] == "tail"
    page.click("[data-finding='0']")
    assert page.headline() == f"1. {finding['text']}"
    report = reader.output(f"-i {recording} --format report", COLUMNS="500")
    count, each, first = re.search(
        rf"([\d,]+) SLOW REQUESTS? on {finding['listener']}\n *({TIME}) +\S+% +(.*)", report
    ).groups()
    chain, in_box, _, share = page.rows("differences")[0]
    assert page.part("detail-note").text.split(" of ")[1].split()[0] == count
    assert parse_time(in_box) == pytest.approx(parse_time(each), rel=0.02)
    assert chain.startswith(first) and f" {share.replace('100.0', '100')} of" in finding["text"]


def test_no_cause_is_named_without_evidence(browser: Chrome) -> None:
    story = stories.Story()
    story.counts(500, "tcp :80", [5] * 50 + [300] * 5, task=stories.APP)
    story.counts(600, "tcp :81", [5] * 50, task=stories.APP, irregular=20)
    page = Page(browser, f"-i {story.save('x', 1000)}")
    page.go("tab=requests")
    page.click("#box-slow")
    assert page.headline().endswith("Too few of them were explained to say why.")
    page.go("tab=requests&service=1&box=0-1,0-1&request=0")
    assert "not request and answer" in page.part("service-figures").text
    assert not page.part("heat").is_displayed()


def test_long_recording_gets_wider_slots_and_keeps_every_request() -> None:
    made = Recording(system=True, chains=True)
    for second in range(300):
        made.traffic(second * SECOND + 1, "tcp :80", [5 * MS] * 3 + [SECOND] * (second == 101))
    [service] = flame_data(reader.output(f"-i {made.save('x')} --format flame"))["services"]
    cells = [service["cells"][i:i + 3] for i in range(0, len(service["cells"]), 4)]
    assert service["slot"] == 4 * SECOND
    assert [count for _, row, count in cells if service["edges"][row] < 5 * MS] == [12] * 75
    assert [slot for slot, row, _ in cells if service["edges"][row] > 5 * MS] == [25]


@pytest.mark.slow
def test_main_path_in_firefox() -> None:
    reader.run(f"-i {stories.two_tails()} -o x.html")
    finding = reader.profile("-i tails.offcpu --why").lines("finding")[0]
    with browsers.firefox() as firefox:
        firefox.open(address := Path("x.html").resolve().as_uri())
        firefox.click("[data-finding='0']")
        assert firefox.text("#finding") == f"1. {finding['text']}"
        firefox.drag(firefox.run(POINT, 1.1, 500), firefox.run(POINT, 1.9, 50))
        assert firefox.text("#finding").endswith(f"{FSYNC}.")
        firefox.click("#request-list tbody td")
        firefox.open(firefox.run("return location.href"))
        check_waterfall(firefox.run(BARS))
        firefox.open(address)
        firefox.click("#tabs [value=chains]")
        assert "redis waits for [disk vda]" in firefox.text("#wait-graph")
        firefox.click("#tabs [value=flame]")
        assert "checkout[waits for]redis" in firefox.text("#graph")
        chart = firefox.run(
            "return document.getElementById('chart').getBoundingClientRect().toJSON()"
        )
        x, y = int(chart["left"] + 40), int(chart["top"] + 60)
        firefox.drag([x + 5, y], [x + int(chart["width"] / 2), y])
        assert "in this selection" in firefox.text("#finding")
