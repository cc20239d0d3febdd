# SPDX-License-Identifier: GPL-2.0
"""hist, svg, perf, and the report's line of each cause over time."""

import os
import re
import subprocess
from pathlib import Path
from xml.etree import ElementTree

import pytest

from guest.outputs import MS, SECOND
from guest.summaries import Report, parse_histograms

from . import consumers, reader, servers
from .recording import Recording, shop
from .test_totals import AWKWARD, awkward

SVG = "{http://www.w3.org/2000/svg}"
HOTSPOT = Path("/usr/lib/x86_64-linux-gnu/libexec/hotspot-perfparser")


def test_report_has_each_cause_over_time() -> None:
    arguments = f"-i {servers.incident()} --format report --top 5"
    lines = Report(reader.output(arguments, COLUMNS="68")).sections["OVER TIME"]
    found = re.findall(r"([\d.]+)  \|(.*)\| (\w+)", "\n".join(lines))
    bars = {cause: (peak, bar) for peak, bar, cause in found}
    assert bars["sleep"] == ("1.00", "█" * 40)
    assert bars["lock"] == ("0.80", " █  " * 10)
    assert bars["fsync"] == ("1.00", "▁   " * 6 + "▆██ ▆██▆" + "▁   " * 2)


def test_histograms_count_the_waits_that_samples_stand_for() -> None:
    histograms = parse_histograms(reader.output(f"-i {shop()} --format hist"))
    assert histograms["cause network"] == {"64.0 us": (100, 10 * MS)}
    assert histograms["cause cpu"] == {"16.4 ms": (1, 20 * MS), "65.5 ms": (1, 100 * MS)}
    assert not {"cause child", "cause idle"} & histograms.keys()
    assert "cause idle: 1.00 s" in reader.output("-i shop.offcpu --format hist --cause idle")
    shown = reader.output(f"-i {servers.incident()} --format hist --by program,object")
    assert parse_histograms(shown)["program db, object /data/log"] == {
        "8.19 ms": (8, 80 * MS), "524 ms": (2, 1600 * MS)
    }


def boxes(path: str) -> dict[str, tuple[float, float, float]]:
    """The left edge, the width and the top of each box, by its title."""
    return {
        group[0].text or "": tuple(float(group[1].attrib[key]) for key in ("x", "width", "y"))
        for group in ElementTree.parse(path).iter(f"{SVG}g")
    }


def test_svg_draws_each_stack_by_its_weight_and_says_what_it_leaves_out() -> None:
    made = Recording(system=True)
    made.wait(100 * MS, 30 * MS, "main a", syscall="fsync")
    made.wait(200 * MS, 90 * MS, "main b", syscall="futex")
    made.wait(900 * MS, 500 * MS, "main poll", syscall="poll")
    reader.run(f"-i {made.save('x')} -o x.svg")
    drawn = boxes("x.svg")
    a, b = drawn["a (30.0 ms, 25.0%)"], drawn["b (90.0 ms, 75.0%)"]
    main = drawn["main (120 ms, 100%)"]
    assert len(drawn) == 5 and a[2] == b[2] > main[2]
    assert (b[0], a[0], a[1]) == pytest.approx((main[0], b[0] + b[1], main[1] / 4), abs=1)
    assert consumers.svg_causes(Path("x.svg"))["idle 500 ms (not drawn)"] == 500 * MS


def test_svg_keeps_hostile_names_as_text() -> None:
    names = ["<script>alert(1)</script>", "]]>&amp;", "\uffff", "日本語" * 200]
    made = Recording(labels=[("note", names[0])])
    for i, name in enumerate(names, start=1):
        made.wait(i * SECOND, SECOND, [name])
    reader.run(f"-i {made.save('x')} -o x.svg")
    assert {title.rpartition(" (")[0] for title in boxes("x.svg")} == {
        "all", "app", "\ufffd", *names[:2], names[3]
    }
    assert not list(ElementTree.parse("x.svg").iter(f"{SVG}script"))


def test_perf_shows_each_wait_with_its_whole_stack() -> None:
    reader.run(f"-i {reader.SAMPLES / 'version1.offcpu'} -o x.data")
    ours = reader.profile(f"-i {reader.SAMPLES / 'version1.offcpu'}")
    events = [*ours.waits, *ours.samples]
    shown = consumers.perf("script", "x.data", "-F", "comm,pid,tid,cpu,period,ip,sym")
    theirs = []
    for record in shown.strip("\n").split("\n\n"):
        head, *frames = record.split("\n")
        names = [frame.split(maxsplit=1)[1] for frame in frames]
        marks = ("[sampled]", "[open]", "[truncated]", "[no-stack]")
        theirs.append((head.split(), [name for name in names if name not in marks]))
    assert len(theirs) > 50
    assert sorted(theirs) == sorted(
        ([*e.comm.split(), f"{e.pid}/{e.tid}", f"[{e.cpu:03}]", str(e.weight_ns)],
         e.kernel + e.user)
        for e in events
    )


def test_perf_has_the_names_of_a_tid_that_another_process_uses_again() -> None:
    tasks = [(10, 20), (30, 20), (20, 20), (20, 21), (10, 20), (20, 21), (40, 10), (10, 20)]
    made = Recording()
    for n, (pid, tid) in enumerate(tasks):
        made.wait((n + 1) * MS, MS, f"work{n}@/bin/app{pid}", task=(pid, tid, f"name{n}"))
    reader.run(f"-i {made.save('x')} -o x.data")
    shown = consumers.perf("script", "x.data", "-F", "comm,pid,tid,ip,sym")
    assert re.findall(r"(\S+) +(\d+)/(\d+)\s+\w+ (\S+)", shown) == [
        (f"name{n}", str(pid), str(tid), f"work{n}") for n, (pid, tid) in enumerate(tasks)
    ]


def test_perf_report_has_names_binaries_and_the_host() -> None:
    reader.run(f"-i {shop()} -o x.data")
    Path("elsewhere").mkdir()
    os.chdir("elsewhere")
    shown = consumers.perf(
        "report", "../x.data", "--stdio", "--header", "--children", "-g", "none",
        "--sort", "dso,sym", "-t", ";",
    )
    assert "of event 'offcpu-time'" in shown and "# hostname : db1" in shown
    lines = {tuple(part.strip() for part in line.split(";")) for line in shown.splitlines()}
    assert ("3.38%", "0.00%", "libc.so.6", "[.] fdatasync") in lines
    assert ("2.53%", "2.53%", "[kernel.kallsyms]", "[.] futex_wait") in lines
    assert Path("../x.data.symbols").stat().st_mode & 0o777 == 0o700


def test_hotspot_finds_the_names() -> None:
    reader.run(f"-i {shop()} -o x.data")
    done = subprocess.run([HOTSPOT, "--input", "x.data"], capture_output=True, check=True)
    for name in ("offcpu-time", "pthread_mutex_lock", "vfs_fsync_range", "commit", "writer"):
        assert name.encode() in done.stdout


def test_perf_keeps_hostile_names_as_text_and_inside_its_folder() -> None:
    reader.run(f"-i {awkward()} -o x.data")
    shown = consumers.perf("script", "x.data")
    assert "\x1b" not in shown and shown.count("offcpu-time") == len(AWKWARD)
    assert "日本語+0x10" in shown
    made = Recording()
    made.wait(MS, MS, ["a@/x/..", "b@/one/app", "c@/two/app", "d@/", f"e@/{'n' * 999}"])
    reader.run(f"-i {made.save('x')} -o y.data")
    assert re.findall(r" (\w)\+0x10", consumers.perf("script", "y.data")) == list("edcba")
    assert len(list(Path("y.data.symbols").iterdir())) == 5


def test_perf_needs_a_file_and_a_folder_of_its_own() -> None:
    assert "needs a regular file" in reader.refusal(f"-i {shop()} --format perf", 1)
    assert "convert with -i" in reader.refusal("--interval 1m -o x.data", 2)
    Path("other").mkdir()
    Path("x.data.symbols").symlink_to("other")
    assert "cannot use the folder" in reader.refusal("-i shop.offcpu -o x.data", 1)
    assert not list(Path("other").iterdir())
