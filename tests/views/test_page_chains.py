# SPDX-License-Identifier: GPL-2.0
"""The page and svg under --why."""

import re
from pathlib import Path
from xml.etree import ElementTree

import pytest
from selenium.webdriver import Chrome, Keys

from guest.outputs import MS, parse_folded
from guest.summaries import flame_data, flame_total

from . import consumers, reader, stories
from .page import Page
from .stories import APP, NGINX, REDIS, Story

SVG = "{http://www.w3.org/2000/svg}"
ASKS = "nginx (10) waits for tcp 127.0.0.1:8000"
FSYNC = "redis (30) waits for fsync of /data/log (vda)"


def test_graph_and_chains_follow_the_span_and_a_click_narrows(browser: Chrome) -> None:
    page = Page(browser, f"-i {stories.checkout()} --why --comm nginx")
    assert page.texts(".edge title") == [
        "nginx waits for shop/worker: 900 ms", "shop/worker waits for redis: 700 ms",
        "redis waits for [disk vda]: 700 ms", "nginx waits for [unknown]: 100 ms",
    ]
    lefts = {node.text.split("\n")[0]: node.rect["x"] for node in page.all(".node")}
    assert lefts["nginx"] < lefts["shop/worker"] < lefts["redis"] < lefts["[disk vda]"]
    assert page.texts(".node.knot b") == ["[disk vda]"]
    assert "runs 200 ms" in page.texts(".node small")
    assert page.texts("#chains tbody tr:first-child :is(.link, td + td)")[:4] == [
        f"{ASKS}, in main > proxy",
        "↳ shop/worker (20) waits for tcp 127.0.0.1:6379, in main > checkout",
        f"↳ {FSYNC}, in main > flush",
        "700 ms",
    ]
    assert page.table()[FSYNC][:2] == ["700 ms", "70.0%"]
    # Its three pieces are one wait.
    [bar] = page.all("#histogram > div")
    assert bar.get_attribute("aria-label") == "524 ms to 1.05 s: 1.00 s, 1 wait"

    page.drag(0.002, 0.098)
    assert page.texts(".edge title") == ["nginx waits for shop/worker: 200 ms"]
    assert page.texts(".link.root") == ["↳ shop/worker (20) runs, in main > render"]
    assert not page.all(".knot")
    page.press(Keys.ESCAPE)
    page.all("#chains tbody tr")[0].click()
    page.all("#longest summary")[0].click()
    assert page.texts("#longest pre")[0].endswith(f"↳ {FSYNC}, in main > flush")
    page.click("#tabs [value=flame]")
    page.open(browser.current_url)
    assert page.part("status").text.startswith("Showing 700 ms")
    assert [name for row in range(1, 12) for name in page.shares(row)] == (
        "nginx;main;proxy;[waits for];worker-1;main;checkout;[waits for];redis;main;flush"
    ).split(";")
    assert page.tip("flush").endswith("fsync 100.0%")
    assert page.tip("proxy").endswith("network 100.0%")


def test_cycle_is_drawn_and_hostile_names_stay_text(browser: Chrome) -> None:
    one, other = (10, 10, "<img src=x>"), (20, 20, "</script>\n")
    story = Story()
    story.asks(one, 0, 500, ["[waits for]"], 1, other)
    story.runs(other, 0, 500, "work")
    story.asks(other, 500, 1000, "ask", 2, one)
    story.runs(one, 500, 1000, "work")
    page = Page(browser, f"-i {story.save('x', 1000)} --why")
    assert sorted(page.texts(".node.knot b")) == ["</script>\\x0a", "<img src=x>"]
    assert page.texts(".edge text") == ["500 ms", "500 ms"] and len(page.texts(".link")) == 4
    assert len(page.all("script, img")) == 2


def test_svg_has_whole_chains_in_the_colours_of_their_links() -> None:
    reader.run(f"-i {stories.checkout()} --why --comm nginx -o x.svg")
    boxes = [
        (group[0].text, group[1].attrib["fill"], int(group[1].attrib["y"]))
        for group in ElementTree.parse("x.svg").iter(f"{SVG}g")
    ]
    of_fsync = [box for box in boxes if "(700 ms" in box[0]]
    assert [box[0].split(" (")[0] for box in sorted(of_fsync, key=lambda box: box[2])][:6] == [
        "checkout", "[waits for]", "redis", "main", "flush", "jbd2_log_wait_commit"
    ]
    legend = dict(
        (name, colour) for colour, name in
        re.findall(r'fill="(#\w+)"/><text class="cause"[^>]*>([\w-]+)', Path("x.svg").read_text())
    )
    colours = {title.split(" (")[0]: colour for title, colour, _ in boxes}
    assert [colours[name] for name in ("proxy", "flush", "render")] == [
        legend[cause] for cause in ("network", "fsync", "on-cpu")
    ]


@pytest.mark.parametrize("options", ["", "--comm nginx", "--from 0.3s --to 1.2s --by object"])
def test_chains_keep_the_total(options: str) -> None:
    story = Story()
    for ms in range(0, 2000, 10):
        sampled = {"weight_ns": 10 * MS} if ms % 20 else {}
        story.asks(NGINX, ms, ms + 5, "ask", 1, APP, runq_ns=MS, **sampled)
        story.waits(APP, ms, ms + 3, "sync", syscall="fsync", waker="hardirq")
    story.waits(REDIS, 0, 2000, "poll", syscall="accept", flags="open_start open_end")
    reader.run(f"-i {story.save('x', 2000)} --why {options} -o x.html -o x.svg -o x.folded")
    total = sum(wait.weight_ns for wait in reader.profile(f"-i x --why {options}").waits)
    page = Path("x.html").read_text()
    assert flame_total(page) == sum(flame_data(page)["parts"][0]["cells"][4::8]) == total > 0
    assert sum(consumers.svg_causes(Path("x.svg")).values()) == total
    assert sum(parse_folded(Path("x.folded").read_text()).values()) == round(total / 1000)


def test_page_of_why_compares_spans_and_takes_no_baseline() -> None:
    assert "two spans can be compared" in reader.refusal("--why --baseline x -o x.html", 2)
