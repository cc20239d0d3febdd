# SPDX-License-Identifier: GPL-2.0
"""A folder of intervals: which files are read, which day is meant, and what damage costs."""

import gzip
import os
import re
from datetime import datetime, timezone
from pathlib import Path

import pytest

from guest.outputs import MS, SECOND
from guest.summaries import first_screen, parse_prom

from . import reader
from .recording import BOOT_NS, MAGIC, REALTIME_NS, Recording, numbers, shop

MINUTE = 60 * SECOND
HOUR = 60 * MINUTE
# Recordings count from 14:00.
MIDNIGHT = 10 * HOUR


def interval(start_ns, length_ns=MINUTE, step_ns=0):
    """It has one stall, whose function is named after the file's start. The clock has been set
    by step_ns."""
    start = datetime.fromtimestamp((REALTIME_NS + start_ns + step_ns) // SECOND, timezone.utc)
    made = Recording(start_ns + step_ns, boot_ns=BOOT_NS - step_ns)
    made.wait(
        start_ns + step_ns + 20 * SECOND, 500 * MS, f"main at{start:%d_%H%M}", "vfs_fsync_range"
    )
    Path("log").mkdir(exist_ok=True)
    name = f"log/trace-{start:%Y%m%dT%H%M%S}.000Z.offcpu.gz"
    path = made.save(name, start_ns + step_ns + length_ns)
    path.write_bytes(gzip.compress(path.read_bytes()))
    return path


def stalls(options):
    return [wait.user[0] for wait in reader.profile(options).waits]


def test_span_of_a_day_reads_only_its_files_and_an_empty_one_is_a_warning():
    paths = [interval(MIDNIGHT + minute * MINUTE) for minute in range(1440)]
    assert stalls("-i log --from 23:30 --to 23:32") == ["at02_2330", "at02_2331"]
    assert stalls("-i log --from 23:58") == ["at02_2358", "at02_2359"]
    assert stalls("-i log --to 0:02") == ["at02_0000", "at02_0001"]
    paths[191].write_bytes(b"")
    for path in paths[:189] + paths[193:]:
        path.write_bytes(b"never read")
        os.utime(path, (0, 0))
    profile = reader.profile("-i log --from 3:10 --to 3:13")
    assert [wait.user[0] for wait in profile.waits] == ["at02_0310", "at02_0312"]
    assert re.findall(r"offcpu-read: (.*)", profile.stderr) == [
        f"{paths[191]} is empty, and holds no record"
    ]
    shown = first_screen(reader.output("-i log --from 3:10 --to 3:13 --format report"))
    assert re.search(r"LONGEST WAITS 500 ms 03:10:19.500 .* 500 ms 03:12:19.500", shown)


def test_time_of_day_in_a_folder_is_the_last_one_and_in_repeated_options_the_first():
    paths = [interval(hour * HOUR, HOUR) for hour in range(72)]
    profile = reader.profile("-i log --from 3:00 --to 3:10")
    assert [wait.user[0] for wait in profile.waits] == ["at04_0300"]
    assert "taken for 2026-03-04" in profile.stderr
    assert stalls(f"-i {' '.join(map(str, paths))} --from 3:00 --to 3:10") == ["at04_0300"]
    assert stalls(" ".join(f"-i {p}" for p in paths) + " --from 3:00 --to 3:10") == ["at02_0300"]


def test_late_time_of_day_in_one_long_recording_is_not_the_day_before():
    made = Recording(MIDNIGHT)
    made.wait(MIDNIGHT + HOUR, MS, "early")
    made.wait(MIDNIGHT + 23 * HOUR + 40 * MINUTE, MS, "late")
    assert stalls(f"-i {made.save('day.offcpu', MIDNIGHT + 24 * HOUR)} --from 23:30") == ["late"]


@pytest.mark.parametrize(
    "begin",
    [
        "2026-03-01T14:03:00Z", "2026-03-01T15:03:00+01:00", "'2026-03-01 09:03 -0500'",
        "'2026-03-01 14:03 UTC'", "14:03Z", "20260301T140300.000Z", "'2026-03-01 23:03'",
        "log/trace-20260301T140300.000Z.offcpu.gz", "3m", "2m60s",
    ],
)
def test_times_as_people_type_them(begin):
    for minute in range(5):
        interval(minute * MINUTE)
    waits = reader.profile(f"-i log --from {begin}", TZ="JST-9").waits
    assert [wait.user[0] for wait in waits] == ["at01_1403", "at01_1404"]


def test_bare_date_is_its_midnight_and_dates_that_do_not_exist_are_refused():
    for minute in (-1, 0):
        interval(MIDNIGHT + minute * MINUTE)
    assert stalls("-i log --from 2026-03-02") == ["at02_0000"]
    assert "no day 30" in reader.refusal("-i log --from '2026-02-30 10:00'", 2)
    assert "no day 30" in reader.refusal("-i log --from 2026-02-30", 2)
    assert "four digits" in reader.refusal("-i log --from '26-03-01 14:03'", 2)


@pytest.mark.parametrize("step_ns", [-HOUR, HOUR])
def test_files_on_both_sides_of_a_step_of_the_clock(step_ns):
    interval(0)
    interval(MINUTE, step_ns=step_ns)
    after = f"{14 + step_ns // HOUR}:01"
    profile = reader.profile("-i log")
    assert profile.summary["duration_ns"] == 2 * MINUTE and "the clock was set" in profile.stderr
    assert [wait.time_ns - BOOT_NS for wait in profile.waits] == [20 * SECOND, 80 * SECOND]
    assert stalls("-i log --from 14:00:10 --to 14:00:30") == ["at01_1400"]
    assert stalls(f"-i log --from {after}:10 --to {after}:30") == [f"at01_{after.replace(':', '')}"]
    shown = reader.output(f"-i log --from {after}:10 --to {after}:30 --format report")
    assert f"{after}:19.500" in shown


@pytest.mark.parametrize("damage", ["cut", "flipped", "zeros"])
def test_damaged_file_costs_itself_and_a_warning(damage):
    _, path, _ = (interval(minute * MINUTE) for minute in range(3))
    whole = path.read_bytes()
    flipped = whole[:40] + bytes([whole[40] ^ 0x55]) + whole[41:]
    path.write_bytes({"cut": whole[:30], "flipped": flipped, "zeros": bytes(len(whole))}[damage])
    shown, messages = reader.run("-i log -f")
    assert "at01_1400" in shown and "at01_1402" in shown and str(path) in messages
    assert str(path) in reader.run(f"-i {path}", 1)[1]


def test_file_that_unpacks_to_too_much_is_refused():
    unknown_records = (numbers(100, 1 << 20) + bytes(1 << 20)) * 100
    Path("big.offcpu.gz").write_bytes(
        gzip.compress(MAGIC + b"\x01" + Recording().body + unknown_records)
    )
    assert "over 200 times its size" in reader.run("-i big.offcpu.gz", 1)[1]


def test_compressed_recording_has_what_a_plain_one_has():
    made = Recording()
    for second in range(1, 51):
        made.wait(second * SECOND, 900 * MS, "main epoll_wait", "ep_poll", waker="hardirq")
        made.wait(second * SECOND + 20 * MS, 15 * MS, "main commit", "vfs_fsync_range")
    reader.run(f"-i {made.save('plain.offcpu')} -o small.offcpu.gz")
    plain, small = (reader.profile(f"-i {name}") for name in ("plain.offcpu", "small.offcpu.gz"))
    assert [wait.line for wait in small.waits] == [wait.line for wait in plain.waits]
    assert gzip.decompress(Path("small.offcpu.gz").read_bytes()).startswith(MAGIC)
    piped = reader.run("-i - -f", stdin=Path("small.offcpu.gz").read_bytes())[0]
    assert piped == reader.output("-i plain.offcpu -f")


def test_cgroup_of_a_recording_by_its_unit_or_its_container():
    made, container = Recording(), "4f2a" * 16
    made.wait(SECOND, MS, "unit", cgroup="/system.slice/nginx.service")
    made.wait(2 * SECOND, MS, "container", cgroup=f"/system.slice/docker-{container}.scope/init")
    made.save("x.offcpu")
    for name in "nginx.service", "nginx":
        assert stalls(f"-i x.offcpu --cgroup {name}") == ["unit"]
    assert stalls(f"-i x.offcpu --cgroup {container[:12]}") == ["container"]


def test_foreign_file_among_recordings_is_still_an_error():
    Path("notes.offcpu").write_text("some notes")
    assert "is not a recording" in reader.refusal(f"-i {shop()} notes.offcpu", 1)


def five_threads_in_three_of_ten_minutes():
    Path("log").mkdir()
    for minute in 0, 1, 9:
        made = Recording(minute * MINUTE)
        for tid in range(10, 15):
            made.wait((minute + 1) * MINUTE, MINUTE, syscall="fsync", task=(10, tid, "db"))
        made.save(f"log/trace-20260301T14{minute:02}00.000Z.offcpu")


@pytest.mark.parametrize("inputs", ["log", "one.offcpu", "one.offcpu.gz"])
def test_rates_are_of_the_time_that_was_recorded(inputs):
    five_threads_in_three_of_ten_minutes()
    reader.run("-i log -o one.offcpu -o one.offcpu.gz")
    shown, summary = reader.run(f"-i {inputs} --format report", COLUMNS="300")
    assert "That is 5.0 threads on average, over 180 s." in shown
    assert "420 s of this span was not recorded" in shown and "180 s recorded in 600 s" in shown
    assert "Traced 5 threads for 180 s" in summary and "nothing was lost" not in summary
    assert reader.profile(f"-i {inputs}").summary["unrecorded_ns"] == 7 * MINUTE
    prom = parse_prom(reader.output(f"-i {inputs} --format prom"))
    assert prom["offcpu_traced_seconds_total"] == 180
    part = reader.output(f"-i {inputs} --from 14:01 --to 14:05 --format report", COLUMNS="300")
    assert "5.0 threads on average, over 60.0 s." in part and "180 s of this span was not" in part


@pytest.mark.parametrize(
    "span",
    [
        "--from 14:04 --to 14:06", "--from 4m --to 6m", "--from 14:20", "--from 14:20 --to 14:30",
        "--from 13:30 --to 13:40",
    ],
)
def test_span_that_no_file_has_is_called_not_recorded(span):
    five_threads_in_three_of_ten_minutes()
    shown, summary = reader.run(f"-i log {span} --format report")
    assert shown.split("\n\n")[0].strip().startswith("That time was not recorded.")
    assert "was not recorded" in summary and "nothing was lost" not in summary
