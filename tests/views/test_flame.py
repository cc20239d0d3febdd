# SPDX-License-Identifier: GPL-2.0
"""The page's flame graph."""

import itertools
from pathlib import Path

import pytest
from selenium.webdriver import ActionChains, Chrome, Keys
from selenium.webdriver.common.by import By

from guest.outputs import MS, SECOND

from . import consumers, reader
from .page import Page
from .recording import Recording, shop


def near(**shares: float) -> object:
    return pytest.approx(shares, abs=0.005)


def test_zoom_tooltips_and_colours(browser: Chrome) -> None:
    page = Page(browser, f"-i {shop()} -p 10,20")
    assert page.shares(1) == near(writer=1000 / 1810, app=810 / 1810)
    assert "zone=eu" in page.part("title").text
    assert page.tip("commit") == "commit\n400 ms, 22.1%, 1 wait\nfsync 95.0%, cpu 5.0%"
    for name, cause in (("commit", "fsync"), ("take", "lock")):
        dot = page.all(f"#longest .dot[title={cause}]")[0]
        colours = {e.value_of_css_property("background-color") for e in (page.box(name), dot)}
        assert len(colours) == 1
    page.box("commit").click()
    assert page.shares(3) == {"commit": 1} and page.part("status").text.startswith("Showing 400 ms")
    ActionChains(browser).send_keys(Keys.ESCAPE).perform()
    assert page.shares(1).keys() == {"writer", "app"}
    page.box("app").click()
    page.part("reset").click()
    assert page.shares(1).keys() == {"writer", "app"}


def test_search_invert_and_causes(browser: Chrome) -> None:
    made = Recording(system=True)
    made.wait(100 * MS, 30 * MS, "main a leaf", syscall="fsync")
    made.wait(200 * MS, 10 * MS, "main b leaf", syscall="futex")
    made.wait(300 * MS, 60 * MS, "main b tip(int)", syscall="futex")
    made.wait(900 * MS, 500 * MS, "main poll", syscall="poll")
    page = Page(browser, f"-i {made.save('x')}")
    assert (
        page.shares(3) == near(a=0.3, b=0.7) and "500 ms hidden (idle)" in page.part("status").text
    )

    for text, names, share in (("^le.f$", ["leaf"] * 2, "40.0%"), ("tip(", ["tip(int)"], "60.0%")):
        page.part("search").clear()
        page.part("search").send_keys(text)
        assert [box.text for box in browser.find_elements(By.CLASS_NAME, "match")] == names
        assert f"({share})" in page.part("status").text
    page.part("invert").click()
    assert page.shares(1) == near(**{"leaf": 0.4, "tip(int)": 0.6})
    page.cause("lock").click()
    assert page.shares(2) == {"a": 1} and "570 ms hidden (idle, lock)" in page.part("status").text
    ActionChains(browser).key_down(Keys.SHIFT).click(page.cause("idle")).key_up(
        Keys.SHIFT
    ).perform()
    assert page.shares(1) == {"poll": 1}


def test_hostile_names_stay_text(browser: Chrome) -> None:
    names = [
        "</script><script>document.title='x'</script>",
        "<img src=x onerror=alert(1)>",
        "<!--<script>",
        "&amp;\"'`${x}\\",
        "__proto__",
    ]
    made = Recording(labels=[("note", names[0])])
    for i, name in enumerate([*names, "bad\udcff\n\u202e"], start=1):
        made.wait(
            i * 100 * MS, 50 * MS, [name], task=(i, i, name), attributes={"object": name}
        )
    page = Page(browser, f"-i {made.save('x')}")
    assert page.shares(1).keys() == page.shares(2).keys() == {*names, r"bad\xff\x0a\xe2\x80\xae"}
    assert page.tip(names[1]).startswith(names[1]) and page.part("title").text.endswith(names[0])
    assert browser.title.startswith("offcpu: db1")
    for name in names[:2]:
        page.click_row(name)
        page.all("#longest summary")[0].click()
        page.box("all").find_element(By.XPATH, "following-sibling::div").click()
        page.open(browser.current_url)
        assert page.table().keys() == page.shares(2).keys() == {name}
        assert page.texts("#filters button") == [f"✕ program: {name}"]
        assert page.texts("#longest pre")[0].endswith(name)
        page.press(*[Keys.ESCAPE] * 3)
    assert len(browser.find_elements(By.CSS_SELECTOR, "script, img, [src], [href]")) == 2


def test_empty_profile_says_so(browser: Chrome) -> None:
    page = Page(browser, f"-i {Recording().save('x', 100 * MS)}")
    assert page.shares(0) == {} and page.part("status").text == "Showing 0 s of 0 s."


@pytest.mark.slow
def test_hundred_thousand_stacks_draw_only_what_can_be_seen(browser: Chrome) -> None:
    made = Recording()
    for i, digits in enumerate(itertools.product(range(10), repeat=5), start=1):
        made.wait(i * MS, MS, [f"f{depth}_{digit}" for depth, digit in enumerate(digits)])
    page = Page(browser, f"-i {made.save('x')}")
    assert page.part("status").text == "Showing 100 s of 100 s."
    for name in ("f0_3", "f1_1", "f2_4", "f3_1"):
        assert len(browser.find_elements(By.CLASS_NAME, "frame")) < 1000
        page.box(name).click()
    assert page.tip("f4_5") == "f4_5\n1.00 ms, 0.0%, 1 wait\nother 100.0%"


def test_dormant_threads_are_set_aside_across_a_gap_in_every_picture(browser: Chrome) -> None:
    for start in 0, 10:
        made = Recording(start * SECOND, system=True)
        made.wait((start + 1) * SECOND, 200 * MS, syscall="fsync")
        made.wait(
            (start + 2) * SECOND, 2 * SECOND, "main", "pipe_read", task=(7, 7, "parked"),
            flags="open_start open_end",
        )
        made.save(str(start))
    page = Page(browser, "-i 0 -i 10 -o x.svg")
    assert page.shares(1) == {"app": 1} and page.table().keys() == {"app"}
    assert page.part("status").text == "Showing 400 ms of 4.40 s; 4.00 s hidden (dormant)."
    assert page.texts("#longest b") == ["200 ms", "200 ms"] and "not traced" in page.texts("text")
    page.cause("dormant").click()
    assert page.shares(1) == near(parked=10 / 11, app=1 / 11)
    assert consumers.svg_causes(Path("x.svg")) == {
        "dormant 4.00 s (not drawn)": 4 * SECOND, "fsync 400 ms": 400 * MS
    }
    assert "parked" not in Path("x.svg").read_text()
    assert "pipe" not in reader.output("-i 0 -i 10 --format hist")
