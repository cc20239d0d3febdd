# SPDX-License-Identifier: GPL-2.0
"""Every view of a recording gives the same total, whatever its threads and frames are called."""

import re
from pathlib import Path

import pytest

from guest import flamegraph
from guest.outputs import MS, Profile, folded_under, parse_folded, parse_script, weight
from guest.summaries import (
    TIME, Report, flame_data, flame_total, parse_bcc, parse_prom, parse_time, parse_trace,
    prom_cause_ns,
)

from . import consumers, reader
from .recording import Recording, shop

AWKWARD = [
    "[ET_NET 0]",
    "a;b",
    "#w",
    "X",
    "</script>",
    "",
    "two\nlines",
    "bad\udcff\udcc3",
    'q"\\',
    "\x1b[31m",
    "日本語",
    "%s%n",
    "(anonymous namespace)::f",
    "operator->",
]


def awkward() -> Path:
    made = Recording(wakers=True, labels=[("note", 'a "b"\\\n\udcff')])
    for i, name in enumerate(AWKWARD, start=1):
        frames = ["main", name or "f"]
        made.wait(i * 100 * MS, 33_333_333, frames, task=(i, i, name), waker=(99, 99, name))
    return made.save("awkward.offcpu")


def totals_of_every_view(options: str) -> int:
    names = "v.jsonl v.txt v.folded v.html v.pb.gz v.trace.json v.prom v.offcpu".split()
    reader.run(f"{options} {' '.join(f'-o {name}' for name in names)} -o v.svg -o v.data")
    hist = reader.output(f"{options} --format hist").rpartition("\n\n ")[2]
    text = {name: Path(name).read_text() for name in names if name not in ("v.pb.gz", "v.offcpu")}
    profile = Profile(text["v.jsonl"])
    total = weight(profile.waits) + weight(profile.samples)
    event = "wall-time" if "lost_samples" in profile.summary else "offcpu-time"
    bcc = parse_bcc(reader.output(f"{options} --format bcc"))
    report = Report(reader.output(f"{options} --format report", COLUMNS="500"))
    apart = report.set_apart()

    assert sum(record.weight_ns for record in parse_script(text["v.txt"], event)) == total
    assert flame_total(text["v.html"]) == total
    assert sum(flame_data(text["v.html"])["parts"][0]["cells"][4::8]) == total
    assert sum(consumers.svg_causes(Path("v.svg")).values()) == total
    assert consumers.perf_total("v.data") == total
    assert sum(parse_time(t) for t in re.findall(rf"(?m)^ *({TIME})  \w", hist)) == (
        pytest.approx(total + profile.summary["lost_ns"], rel=0.005)
    )
    assert consumers.pprof_total("v.pb.gz") == total
    assert (
        sum(e.get("args", {}).get("weight_ns", 0) for e in parse_trace(text["v.trace.json"]))
        == total
    )
    assert prom_cause_ns(text["v.prom"]) == total
    assert reader.output("-i v.offcpu --format json") == text["v.jsonl"]
    microseconds = (total + 500) // 1000
    assert sum(parse_folded(text["v.folded"]).values()) == microseconds
    assert flamegraph.draw(text["v.folded"])["all"] == microseconds
    assert sum(paragraph.microseconds for paragraph in bcc) == microseconds
    listed = sum(row.total_ns for row in report.rows("CAUSE"))
    # The report shows three digits.
    assert listed + sum(apart.get(why, 0) for why in ("idle", "unclear", "dormant")) == (
        pytest.approx(total, rel=0.005)
    )
    return total


def test_synthetic_recording() -> None:
    assert totals_of_every_view(f"-i {shop()}") == 11850 * MS


def test_filtered_recording() -> None:
    assert (
        totals_of_every_view(f"-i {shop()} --cause fsync,child --from 700ms --to 5s") == 4580 * MS
    )


def test_awkward_names() -> None:
    assert totals_of_every_view(f"-i {awkward()}") == len(AWKWARD) * 33_333_333
    for name in ("report", "bcc", "folded", "script", "prom", "hist", "svg"):
        assert not re.search(
            r"[\x00-\x08\x0b-\x1f]", reader.output(f"-i awkward.offcpu --format {name}")
        )


def test_real_recording() -> None:
    assert totals_of_every_view(f"-i {reader.SAMPLES / 'version1.offcpu'}") > 0


@pytest.mark.parametrize(
    "name, expected",
    [("total", 11850 * MS), ("sleep", 11730 * MS), ("runq", 120 * MS), ("count", 106)],
)
def test_weight_is_the_same_in_each_view_that_adds_up(name: str, expected: int) -> None:
    reader.run(f"-i {shop()} --weight {name} -o v.folded -o v.pb.gz -o v.html")
    number = expected if name == "count" else expected // 1000
    bcc = parse_bcc(reader.output(f"-i shop.offcpu --weight {name} --format bcc"))
    assert sum(parse_folded(Path("v.folded").read_text()).values()) == number
    assert sum(paragraph.microseconds for paragraph in bcc) == number
    assert flame_total(Path("v.html").read_text()) == number * 1000
    assert consumers.pprof_total("v.pb.gz") == expected


def test_latency_divides_samples_and_leaves_out_waits() -> None:
    made = Recording(wall=True)
    made.sample(10 * MS, "main alone")
    for _ in range(4):
        made.sample(20 * MS, "main shared", parallelism=4)
    made.wait(100 * MS, 80 * MS, "main rest")
    shown, summary = reader.run(f"-i {made.save('x')} --weight latency -f")
    assert parse_folded(shown) == {
        ("app", "main", "alone"): 10000,
        ("app", "main", "shared"): 10000,
    }
    assert "The job ran on 0 CPUs for 80.0 ms, 1 for 10.0 ms, 4 for 10.0 ms." in summary
    assert "--weight latency" in reader.refusal(f"-i {shop()} --weight latency", 1)


def test_folded_has_wakers_delimiters_and_a_coarser_unit() -> None:
    stacks = parse_folded(reader.output(f"-i {shop()} -f -d --unit ms"))
    line = "app;main;take;pthread_mutex_lock;-;futex_wait;--;vfs_write;-;unlock;flush;writer"
    assert stacks[tuple(line.split(";"))] == 300
    assert folded_under(stacks, "[hardirq]") == 400 and folded_under(stacks, "[no stack]") == 1400


def test_bcc_layout_is_exact() -> None:
    shown = reader.output(
        f"-i {shop()} --format bcc --pid 10 --delimited --offset --min-block-time 300000"
        " --max-block-time 400000 --stack-storage-size 16384 --user-threads-only"
    )
    assert shown == (
        "    futex_wait+0x10\n    --\n    pthread_mutex_lock+0x10\n    take+0x10\n    main+0x10\n"
        "    -                app (10)\n        300000\n\n"
        "    io_schedule+0x10\n    vfs_fsync_range+0x10\n    --\n    fdatasync+0x10\n"
        "    commit+0x10\n    main+0x10\n    -                app (10)\n        400000\n\n"
    )


def test_timeline_has_a_slice_for_each_part_and_an_arrow_from_each_waker() -> None:
    entries = parse_trace(reader.output(f"-i {shop()} --format trace"))
    slices = [(e["name"], e["ts"], e["dur"]) for e in entries if e["ph"] == "X" and e["tid"] == 10]
    assert slices[:3] == [
        ("fsync", 600000, 380000),
        ("cpu", 980000, 20000),
        ("lock", 1700000, 300000),
    ]
    names = {e["tid"]: e["args"]["name"] for e in entries if e["name"] == "thread_name"}
    ends = [names[entry["tid"]] for entry in entries if entry["ph"] in "sf"]
    assert ends == ["[hardirq]", "app", "writer", "app", "[softirq]", "writer"]


def test_prom_series_do_not_grow_with_the_profile() -> None:
    few = parse_prom(reader.output(f"-i {shop()} --format prom"))
    many = parse_prom(reader.output(f"-i {reader.SAMPLES / 'version1.offcpu'} --format prom"))
    assert len(few) == len(many) < 50
    assert few['offcpu_cause_seconds_total{cause="fsync",zone="eu"}'] * 1000 == 380
    assert few['offcpu_waits_total{cause="network",zone="eu"}'] == 100
