# SPDX-License-Identifier: GPL-2.0
"""Recordings open whole, alone or together, and bad ones are refused by name."""

import gzip
import json
import os
import pty
import random
import subprocess
import time
from pathlib import Path

import pytest

from guest.outputs import MS, SECOND, weight

from . import reader
from .recording import EVENT, MAGIC, STACK, Recording, numbers, shop


def is_within(old: object, new: object) -> bool:
    """Later releases may add keys, and know causes better."""
    if isinstance(old, dict) and isinstance(new, dict):
        return all(is_within(old[key], new.get(key)) for key in old if "cause" not in key)
    if isinstance(old, list) and isinstance(new, list):
        return len(old) == len(new) and all(is_within(*pair) for pair in zip(old, new))
    return bool(old == new)


@pytest.mark.parametrize("name", sorted(path.name for path in reader.SAMPLES.glob("*.offcpu*")))
def test_sample_of_each_version_gives_what_its_trace_gave(name: str) -> None:
    sample = reader.SAMPLES / name
    live = gzip.decompress(
        sample.with_name(f"{name.partition('.')[0]}.jsonl.gz").read_bytes()
    ).splitlines()
    why = "--why" * (not name.startswith("version"))
    shown = reader.output(f"-i {sample} {why} --format json").encode().splitlines()
    old = [*map(json.loads, live)]
    # Later releases may add types, and word a finding differently.
    types = {line["type"] for line in old} - {"finding"}
    new = [line for line in map(json.loads, shown) if line["type"] in types]
    assert is_within([line for line in old if line["type"] in types], new)


def test_truncated_file_gives_all_whole_records_and_a_warning() -> None:
    made = Recording()
    sizes = []
    for i in range(1, 4):
        made.wait(i * SECOND, 100 * MS, f"main f{i}")
        sizes.append(len(MAGIC) + 1 + len(made.body))
    whole = made.save("whole").read_bytes()
    for size in [*range(sizes[0] - 1, sizes[1] + 2, 3), *sizes, len(whole) - 1]:
        for padding in (b"", bytes(4096) * (size in sizes)):
            shown, said = reader.run("-i - -f", stdin=whole[:size] + padding)
            assert shown == "".join(
                f"app;main;f{i} 100000\n" for i, end in enumerate(sizes, 1) if end <= size
            )
            assert (
                "is cut short" in said and "nothing was lost" not in said or size == len(whole) - 1
            )
    Path("cut").write_bytes(whole[:sizes[1]])
    assert "cut short" in reader.output("-i cut --format report")


def test_file_that_is_not_a_recording_is_refused() -> None:
    good = shop().read_bytes()
    for content, words in (
        (b"", "is empty"),
        (good[:5], "cut short"),
        (b"app 1/1 [000] 1.0: 5 x:\n", "not a recording"),
        (good.replace(b"\r\n", b"\n"), "not a recording"),
        (MAGIC + b"\x07" + good[len(MAGIC) + 1:], "version 7"),
    ):
        Path("bad").write_bytes(content)
        Path("old.txt").write_text("precious")
        message = reader.refusal("-i shop.offcpu -i bad -o old.txt -o new.txt", 1)
        assert words in message and "bad" in message
        assert Path("old.txt").read_text() == "precious" and not Path("new.txt").exists()
    assert "No such file" in reader.refusal("-i missing", 1)
    Path("empty").mkdir(exist_ok=True)
    assert "has no file named *.offcpu" in reader.refusal("-i empty", 2)
    assert "being read" in reader.refusal("-i shop.offcpu -o ./shop.offcpu", 1)
    assert Path("shop.offcpu").read_bytes() == good
    assert "repeat -i" in reader.run("-i -", 1, good + good)[1]


def test_claim_of_a_billion_frames_is_damage() -> None:
    made = Recording()
    made.wait(SECOND, MS)
    made.add(STACK, numbers(0, 10**9))
    shown, said = reader.run(f"-i {made.save('x')} -f", 1)
    assert shown == "app;main 1000\n" and "x is damaged" in said


def test_damage_is_always_reported_and_crashes_no_view() -> None:
    good, chance = shop().read_bytes(), random.Random(1)
    views = (
        "-o v.html -o v.pb.gz -o v.trace.json -o v.prom -o v.jsonl -o v.txt -o - --format report"
    )
    for _ in range(150):
        bad = bytearray(good)
        for at in chance.sample(range(len(good)), chance.choice([1, 3])):
            bad[at] ^= chance.choice([1, 0x80, 0xFF, chance.randrange(1, 256)])
        assert "offcpu-read: " in reader.run(f"-i - {views}", None, bytes(bad))[1]


def test_newer_writer_may_add_records_and_fields() -> None:
    made = Recording()
    made.add(77, b"of the future")
    made.add(EVENT, numbers(1 << 20, SECOND, 0, 1, MS, MS, MS, 1, 1, 1, 1, 0, 0, 0, 0, 42, 43))
    assert reader.output(f"-i {made.save('x', SECOND)} -f") == "db1 1000\n"


def test_long_recording_renews_its_tables() -> None:
    made = Recording()
    for i in range(1, 700):
        made.wait(i * MS, MS, ["main", f"{i:09000}", "leaf"])
    reader.run(f"-i {made.save('x')} -o y.offcpu")
    assert Path("y.offcpu").read_bytes().count(b"leaf") == 2
    assert reader.output("-i y.offcpu") == reader.output("-i x")


def test_files_read_as_one_in_any_order_and_beyond_the_limit_of_open_files() -> None:
    for i in range(100):
        made = Recording(i * SECOND, labels=[("zone", "eu"), ("n", str(i))])
        made.wait((i + 1) * SECOND, 300 * MS)
        made.save(f"{i}.offcpu")
    inputs = " ".join(f"-i {i * 37 % 100}.offcpu" for i in range(100))
    profile = reader.profile(inputs)
    assert weight(profile.waits) == 30 * SECOND and profile.summary["duration_ns"] == 100 * SECOND
    assert profile.start["labels"] == {"zone": "eu"} and "offcpu-read:" not in profile.stderr
    subprocess.run(
        f"ulimit -n 32; {reader.PROGRAM} {inputs} -o x", shell=True, check=True, capture_output=True
    )


def test_other_boots_are_placed_by_the_time_of_day() -> None:
    one, other = Recording(), Recording(SECOND, boot="another", boot_ns=7 * SECOND)
    for made, ends, task in ((one, (2, 4), (1, 1, "one")), (other, (3, 5), (2, 2, "other"))):
        for end in ends:
            made.wait(end * SECOND, MS, task=task)
        made.save(task[2])
    profile = reader.profile("-i other -i one")
    assert [(w.comm, (w.time_ns - profile.start["time_ns"]) / SECOND) for w in profile.waits] == [
        ("one", 2),
        ("other", 3),
        ("one", 4),
        ("other", 5),
    ]
    assert "counts twice" in reader.run("-i one -i one")[1]


@pytest.mark.parametrize("apart_s, is_reboot", [(1, False), (60, True)])
def test_boots_of_one_name_are_two_hosts_if_they_begin_together(
    apart_s: int, is_reboot: bool
) -> None:
    one, other = Recording(), Recording(apart_s * SECOND, boot="another")
    one.wait(SECOND, MS)
    other.wait((apart_s + 1) * SECOND, MS)
    shown, said = reader.run(f"-i {one.save('one')} -i {other.save('other')} -f")
    assert ("different boots" in said) == is_reboot
    assert sorted(shown.splitlines()) == (
        ["app;main 2000"] if is_reboot else ["app@db1#2;main 1000", "app@db1;main 1000"]
    )


def test_wait_from_before_the_first_boot_is_refused_and_not_recorded() -> None:
    one, other = Recording(boot_ns=SECOND), Recording(SECOND, boot="another")
    one.wait(SECOND, MS)
    other.wait(2 * SECOND, 100 * SECOND)
    _, said = reader.run(f"-i {one.save('one')} -i {other.save('other')} -o both.offcpu", 1)
    assert "other has times that do not fit" in said
    assert reader.output("-i both.offcpu -f") == "app@db1;main 1000\n"


def test_slow_reading_shows_progress_on_a_terminal() -> None:
    made = Recording()
    for i in range(1, 20000):
        made.wait(i * MS, MS)
    data = made.save("x").read_bytes()
    ours, theirs = pty.openpty()
    with subprocess.Popen(
        [reader.PROGRAM, "-i", "-", "-o", "x.folded"],
        stdin=subprocess.PIPE,
        stderr=theirs,
        env=reader.ENVIRONMENT,
    ) as process:
        assert process.stdin
        # More than a pipe holds, so that the reader has begun when the pause does.
        process.stdin.write(data[:len(data) // 2])
        time.sleep(0.6)
        process.communicate(data[len(data) // 2:])
    assert b"\rReading: " in os.read(ours, 4096)
    os.close(ours)
    os.close(theirs)
