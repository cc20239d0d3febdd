# SPDX-License-Identifier: GPL-2.0
"""The page says and shows what is selected, and each step can be taken back."""

import itertools

from selenium.webdriver import Chrome, Keys
from selenium.webdriver.support.select import Select

from guest.outputs import MS, SECOND

from . import reader, servers, stories
from .page import Page
from .recording import Recording
from .stories import Story


def test_headline_is_about_the_selection(browser: Chrome) -> None:
    page = Page(browser, f"-i {stories.checkout()} --why --comm nginx")
    whole = page.headline()
    page.drag(0.002, 0.098)
    assert page.headline() == (
        "The heaviest wait in this selection: nginx waited 200 ms for tcp 127.0.0.1:8000, in main"
        " > proxy. For 100.0% of that, in the end, shop/worker (20) runs, in main > render."
    )
    page.drag(0.152, 0.398)
    assert page.headline() == "Nothing changed by more than noise."
    page.go("span=1.6-2&span=0.2-0.6")
    assert page.headline().startswith("Worse: nginx waits for tcp 127.0.0.1:8000: 1.00 s each")
    page.click("#swap")
    assert page.headline().startswith("Nothing got worse. Better: nginx")
    page.go("only=program:redis")
    assert page.headline() == "No wait is shown in this selection."
    page.press(Keys.ESCAPE, Keys.ESCAPE)
    assert page.headline() == whole


def test_finding_selects_its_victim_its_span_and_its_chain(browser: Chrome) -> None:
    page = Page(browser, f"-i {stories.checkout()} --why --comm nginx")
    finding = reader.profile("-i checkout.offcpu --why --comm nginx").lines("finding")[0]
    page.click("[data-finding='0']")
    page.open(browser.current_url)
    assert page.headline() == f"1. {finding['text']}"
    assert page.texts("#filters button")[0] == "✕ program: nginx"
    assert page.part("span").text == "14:00:00.200 to 14:00:00.900 (700 ms)"
    [(chain, total, _)] = page.rows("chains")
    assert "redis (30) waits for fsync" in chain and total == "700 ms"
    assert [text.split()[0] for text in page.texts(".member")] == ["nginx", "shop/worker", "redis"]
    page.all(".member")[2].click()
    assert page.texts(".frames pre") == ["flush\nmain", "jbd2_log_wait_commit"]
    page.click("#clear")
    assert page.headline().startswith("The heaviest wait") and not page.all(".member")


def test_deadlock_is_drawn_as_its_cycle(browser: Chrome) -> None:
    made = Recording()
    tasks = [(10, 11 + i, f"has-{lock}") for i, lock in enumerate("abc")]
    for i, task in enumerate(tasks):
        made.wait(
            2 * SECOND, (1500 - 250 * i) * MS, f"main take_{i}", "futex_wait", task=task,
            process="bank", syscall="futex", flags="open_end needs_holder",
            holder=tasks[(i + 1) % 3], attributes={"object": "bca"[i]},
        )
    page = Page(browser, f"-i {made.save('x')}")
    assert page.texts(".cycle .member b") == [
        f"bank/has-{has} (10) waits for a lock on {wants}" for has, wants in zip("abc", "bca")
    ]
    page.tab_to(".member:last-child")
    page.press(Keys.ENTER)
    assert page.texts(".frames pre") == ["take_2\nmain", "futex_wait"]
    assert "thread 13 of 10" in page.focused() and page.is_in_view(".frames")
    page.click("[data-finding='0']")
    assert page.part("span").text == "14:00:01.000 to 14:00:02.000 (1.00 s)"
    assert page.part("status").text.startswith("Showing 3.00 s")


def test_back_and_escape_take_one_step_at_a_time(browser: Chrome) -> None:
    page = Page(browser, f"-i {servers.incident()}")

    def view() -> list[str]:
        return page.texts("#filters, #table th, .match")

    def take_steps() -> list[list[str]]:
        views = [view()]
        page.click_row("db")
        views.append(view())
        Select(page.part("key")).select_by_visible_text("syscall")
        views.append(view())
        page.part("search").send_keys("comm")
        assert len({str(one) for one in [*views, view()]}) == 4
        return views[::-1]

    for step_back in lambda: page.press(Keys.ESCAPE), page.back:
        for earlier in take_steps():
            step_back()
            assert view() == earlier


def test_subject_is_in_view_after_a_reload_and_brackets_are_plain_text(browser: Chrome) -> None:
    made, frames = Recording(), [f"f{depth}" for depth in range(60)]
    made.wait(100 * MS, 30 * MS, [*frames, "[unknown]"], syscall="fsync")
    made.wait(200 * MS, 90 * MS, [*frames, "known"], syscall="fsync")
    page = Page(browser, f"-i {made.save('x')}")
    address = browser.current_url
    page.open(f"{address}#search=[unknown]")
    assert page.texts(".match") == ["[unknown]"] and page.is_in_view(".match")
    assert "(25.0%)" in page.part("status").text
    page.open(f"{address}#{'&'.join(f'zoom={name}' for name in ['app', *frames[:50]])}")
    assert page.texts(".current") == ["f49"] and page.is_in_view(".current")


def test_search_keeps_the_chains_that_match(browser: Chrome) -> None:
    page = Page(browser, f"-i {stories.checkout()} --why --comm nginx")
    for text, totals in ("render", ["200 ms"]), ("data/log", ["700 ms"]), ("[unknown]", ["100 ms"]):
        page.go(f"search={text}")
        assert [row[1] for row in page.rows("chains")] == totals


def test_long_paths_are_told_apart_and_the_focus_stays(browser: Chrome) -> None:
    made, folder = Recording(), f"/var/lib/kubelet/pods/{'0f3a' * 16}/volumes"
    for i, name in enumerate(["orders.db", "users.db"], start=1):
        file = {"object": f"{folder}/{name}"}
        made.wait(i * SECOND, i * 50 * MS, syscall="fsync", attributes=file)
    page = Page(browser, f"-i {made.save('x')} --by object")
    for part in "#table", "#longest":
        assert [text.split("/")[-1] for text in page.texts(f"{part} .cut > :last-child")] == [
            "users.db", "orders.db"
        ]
    assert browser.execute_script(
        "return Array.from(document.querySelectorAll('.cut > :last-child')).every(end =>"
        "end.getBoundingClientRect().right <="
        "end.closest('td, summary').getBoundingClientRect().right)"
    )
    assert {name.split("/")[-1] for name in page.shares(1)} == {"users.db", "orders.db"}
    page.tab_to("#table tr")
    page.press(Keys.ARROW_DOWN)
    assert browser.switch_to.active_element.text.replace("\n", "").startswith(f"{folder}/orders.db")
    for key in Keys.ENTER, Keys.ESCAPE:
        page.press(key)
        assert browser.switch_to.active_element in page.all("#table tbody tr")


def test_open_wait_goes_with_its_span_and_a_gap_is_not_compared(browser: Chrome) -> None:
    for start in 0, 8:
        made = Recording(start * SECOND)
        made.wait((start + 1) * SECOND, (200 + start) * MS, syscall="fsync")
        made.save(str(start), (start + 2) * SECOND)
    page = Page(browser, "-i 0 -i 8")
    page.click("#longest summary")
    assert page.texts("#longest [open] b") == ["208 ms"]
    page.drag(0.002, 0.198)
    assert page.texts("#longest b") == ["200 ms"] and not page.all("#longest [open]")
    page.drag(0.302, 0.598)
    assert page.headline() == (
        "14:00:03.000 to 14:00:06.000 (3.00 s) was not traced, so nothing can be compared."
    )
    assert not page.table() and not page.all(".worse, .better")


def test_labels_of_a_crowded_wait_graph_do_not_overlap(browser: Chrome) -> None:
    story = Story()
    tiers = [
        [(10 * tier + i, 10 * tier + i, f"{name}-{'wxyz'[i]}-service") for i in range(4)]
        for tier, name in enumerate(["gateway", "checkout", "storage"], start=1)
    ]
    for turn in range(2):
        for i in range(4):
            path = [tiers[tier][(i + tier * turn * 3) % 4] for tier in range(3)]
            for task, sender in itertools.pairwise(path):
                story.asks(task, 500 * turn, 500 * turn + 490, "ask", sender[0], sender)
            story.runs(path[2], 500 * turn, 500 * turn + 490, "work")
    page = Page(browser, f"-i {story.save('x', 1000)} --why")
    boxes = browser.execute_script(
        "return Array.from(document.querySelectorAll('.node, .edge text'),"
        "part => part.getBoundingClientRect().toJSON())"
    )
    assert len(page.all(".node")) >= 12 and len(boxes) >= 24
    for a, b in itertools.combinations(boxes, 2):
        assert min(a["right"], b["right"]) <= max(a["left"], b["left"]) or (
            min(a["bottom"], b["bottom"]) <= max(a["top"], b["top"])
        )
    assert browser.execute_script(
        "return Array.from(document.querySelectorAll('.node'))"
        ".every(node => node.scrollHeight <= node.clientHeight && !node.innerText.includes('…'))"
    )
