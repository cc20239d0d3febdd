# SPDX-License-Identifier: GPL-2.0
"""The page and the command line give the same figures and verdicts for the same selection."""

import random
import re
from collections import Counter

import pytest
from selenium.webdriver import Chrome

from guest.outputs import MS, SECOND
from guest.summaries import TIME, Report, flame_data, parse_time

from . import reader
from .page import Page
from .recording import Recording
from .stories import APP, NGINX, Story

KINDS = [
    {"syscall": "nanosleep"}, {"syscall": "futex"}, {"syscall": "fsync", "state": "D"},
    {"syscall": "epoll_wait"}, {"syscall": "wait4"}, {"kernel": "pipe_read"}, {"state": "R"},
]


def report(arguments: str) -> Report:
    return Report(reader.output(f"{arguments} --format report --top 100", COLUMNS="500"))


def save(name: str, waits: list[tuple[int, int, dict]], end_ns: int, **options) -> str:
    made = Recording(**options)
    for wait_end_ns, ns, details in sorted(waits, key=lambda wait: wait[0]):
        made.wait(wait_end_ns, ns, **details)
    return str(made.save(name, end_ns))


def random_threads(seed: int, end_ns: int) -> list[tuple[int, int, dict]]:
    """Waits from microseconds to many seconds. Each thread's first and last ones are open."""
    chance, waits = random.Random(seed), []
    for thread in range(1, 25):
        now_ns, task = 0, (thread % 3 + 1, 100 + thread, f"app{'abc'[thread % 3]}")
        while now_ns < end_ns:
            ns = min(int(chance.lognormvariate(14 + thread / 3, 2)) + 1000, end_ns - now_ns)
            flags = "open_start " * (not now_ns) + "open_end" * (now_ns + ns == end_ns)
            details = chance.choice(KINDS) | {"task": task, "flags": flags}
            if ns < 10 * MS and not flags:
                details["weight_ns"] = 10 * MS
            elif not flags and "state" not in details:
                details["runq_ns"] = ns // 100
            waits.append((now_ns + ns, ns, details))
            now_ns += ns + chance.randrange(1, 100 * MS)
    return waits


def check_causes(page: Page, view: str, arguments: str, cut_sums: int = 0) -> float:
    """Returns the dormant time."""
    page.go(f"{view}&tab=flame&by=cause&hide=")
    wanted, shown = report(arguments), page.table()
    apart = Counter(wanted.set_apart())
    totals = {row.label: row.total_ns for row in wanted.rows("CAUSE")}
    totals |= {"idle": apart["idle"] + apart["unclear"], "dormant": apart["dormant"]}
    assert {cause: parse_time(row[0].replace(",", "")) for cause, row in shown.items()} == (
        pytest.approx({cause: ns for cause, ns in totals.items() if ns}, rel=0.011)
    ), view
    for row in wanted.rows("CAUSE"):
        count = float(shown[row.label][2].replace(",", "") or 0)
        assert count == pytest.approx(row.count, abs=cut_sums, rel=0.001), (view, row)
    return apart["dormant"]


def test_any_span_has_the_totals_counts_and_dormant_threads_of_from_and_to(browser: Chrome) -> None:
    page = Page(browser, f"-i {save('x', random_threads(1, 20 * SECOND), 20 * SECOND)}")
    chance, dormant = random.Random(2), []
    spans = [(0, 30), (370, 400), (200, 201), (0, 400)]
    spans += [sorted(chance.sample(range(401), 2)) for _ in range(4)]
    for i, (begin, end) in enumerate(spans):
        only, options = [("", ""), ("&only=program:appb", "--comm appb")][i % 2]
        dormant.append(check_causes(
            page, f"span={begin / 20}-{end / 20}{only}",
            f"-i x --from {begin * 50}ms --to {end * 50}ms {options}",
        ))
    assert all(dormant[:3])


@pytest.mark.parametrize("name", ["requests1", "service1"])
def test_real_short_waits_keep_their_causes_and_counts_under_why(
    browser: Chrome, name: str
) -> None:
    recording = f"-i {reader.SAMPLES / name}.offcpu.gz --why"
    page = Page(browser, recording)
    assert any(wait.sampled for wait in reader.profile(recording).waits)
    check_causes(page, "", recording)
    length_ms = flame_data(open("flame.html").read())["parts"][0]["length"] // MS
    begin_ms, end_ms = length_ms // 40 * 10, length_ms // 20 * 10
    arguments = f"{recording} --from {begin_ms}ms --to {end_ms}ms"
    # Where a span has less of a sum than one wait, the report counts one and the page a fraction.
    waits = reader.profile(arguments).lines("wait")
    cut_sums = sum(wait.get("span_ns") == wait["duration_ns"] for wait in waits)
    check_causes(page, f"span={begin_ms / 1000}-{end_ms / 1000}", arguments, cut_sums)


def test_thread_that_is_dormant_in_a_span_starts_no_chain_there(browser: Chrome) -> None:
    story = Story()
    story.waits(NGINX, 100, 900, "main read", "pipe_read", waker=APP)
    story.runs(APP, 0, 500, "main parse")
    story.waits(APP, 500, 899, "main flush", syscall="fsync", state="D", waker="hardirq")
    page = Page(browser, f"-i {story.save('x', 1000)} --why")
    for begin_ms, has_chain in (50, True), (300, False):
        page.go(f"span={begin_ms / 1000}-0.7")
        chains = reader.profile(f"-i x --why --from {begin_ms}ms --to 700ms").lines("chain")
        assert ("nginx" in "".join(page.texts("#chains"))) == has_chain
        assert sorted(parse_time(row[1]) for row in page.rows("chains")) == pytest.approx(
            sorted(chain["weight_ns"] for chain in chains), rel=0.011
        )


def random_change(chance: random.Random, number: int) -> list[tuple[int, int, dict]]:
    """One program in two sides of ten seconds: steady, in bursts, sampled, or with one stall."""
    details = {"task": (number, number, f"p{number}x"), "syscall": "futex"}
    style, level_ms = number % 4, chance.choice([4, 15, 40, 90])
    waits = []
    for side, factor in enumerate([1, chance.choice([0.2, 0.6, 1, 1.3, 1.6, 2, 3, 5])]):
        for second in range(10 * side, 10 * side + 10):
            ms = level_ms * factor * (chance.choice([0.05, 0.3, 2]) if style == 1 else 1)
            if style == 3 and side and second == 14:
                ms *= chance.choice([2, 6, 12])
            begin_ns, ns = second * SECOND + 20 * MS, int(min(ms, 950) * MS)
            if style == 2:
                waits += [
                    (begin_ns + i * MS, MS // 2, details | {"weight_ns": 10 * MS})
                    for i in range(int(ms / 10 + chance.random()))
                ]
            else:
                waits.append((begin_ns + ns, ns, details))
    return waits


def test_comparison_has_the_verdicts_and_the_headline_of_the_report(browser: Chrome) -> None:
    chance = random.Random(3)
    waits = [wait for number in range(1, 97) for wait in random_change(chance, number)]
    sides = f"-i {save('x', waits, 20 * SECOND)} --from 10s --baseline x --baseline-to 10s"
    wanted = report(f"{sides} --by program")
    verdicts = {}
    for line in wanted.sections["CHANGES"]:
        found = re.fullmatch(rf" *([+-]){TIME} +({TIME}) +({TIME}) +(\S+) +(\w+)", line)
        verdicts[found[5]] = "n" if found[4] == "noise" else found[1].replace("-", "−")
    assert min(Counter(verdicts.values())[verdict] for verdict in "n+−") >= 5
    for arguments, view in (sides, ""), ("-i x", "span=0-10&span=10-20"):
        page = Page(browser, arguments)
        page.go(f"{view}&by=program")
        assert {name: row[2][0] for name, row in page.table().items()} == verdicts
        assert page.headline() == wanted.finding.split("\n")[0]


@pytest.mark.parametrize("before, word", [("epoll_wait", "+900 ms"), ("nanosleep", "mixed")])
def test_waiting_that_moves_to_a_lock_is_no_noise(browser: Chrome, before: str, word: str) -> None:
    for name, call in ("old", before), ("new", "futex"):
        waits = [(second * SECOND, 900 * MS, {"syscall": call}) for second in range(1, 11)]
        save(name, waits, 10 * SECOND)
    page = Page(browser, "-i new --baseline old --by program")
    wanted = report("-i new --baseline old").finding.split("\n")
    assert page.headline() == wanted[0] and wanted[0].startswith("Worse")
    assert page.table()["app"][2] == word and "no clear change" not in page.part("status").text
    assert page.part("doubts").text.startswith(wanted[1])
    page.click("#finding .lead")
    assert page.texts("#filters button") == ["✕ program: app", "✕ cause: lock"]
