# SPDX-License-Identifier: GPL-2.0
"""Neighbours and limits, from recordings with known answers."""

import pytest

from guest.outputs import MS

from . import reader
from .stories import JOURNAL, LOG, REDIS, Story

INIT, SCRIPT, RSYNC = (1, 1, "init"), (40, 40, "backup.sh"), (50, 50, "rsync")
NOBODY = (0, 0, "")


def syncs(story, device="vda1", **attributes):
    story.waits(REDIS, 100, 1100, "main flush", state="IO", waker="hardirq", syscall="fsync",
                attributes=LOG | {"device": device} | attributes)


def answer(name, options=""):
    profile = reader.profile(f"-i {name} --why --comm redis {options}")
    return profile.lines("chain")[0]["links"][0].get("contention"), profile.lines("finding")


def milliseconds(contention):
    return {each["comm"]: each["ns"] // MS for each in contention["neighbours"]}


def busy_disk():
    story = Story()
    story.forks(INIT, 1, SCRIPT)
    for number, program in enumerate(["dd", "dd", "dd", "gzip", "gzip"]):
        story.forks(SCRIPT, 2 + number, (60 + number, 60 + number, "backup.sh"))
        story.has_disk((60 + number, 60 + number, program), 100 * number + 100, 100 * number + 200)
    story.has_disk(RSYNC, 600, 800, flags="dirtied")
    story.has_disk(NOBODY, 800, 860, flags="no-owner")
    story.has_disk(JOURNAL, 900, 1000, is_kernel=True)
    story.has_disk(NOBODY, 1000, 1040, flags="flush no-owner")
    story.has_disk(REDIS, 1040, 1100)
    story.has_disk((70, 70, "elsewhere"), 0, 1090, name="vdb")
    syncs(story)
    return story.save("busy.offcpu", 1200)


def test_wait_is_divided_among_those_whom_its_own_disk_served():
    contention, [finding] = answer(busy_disk())
    assert milliseconds(contention) == {"backup.sh": 500, "rsync": 200}
    assert contention["neighbours"][0]["processes"] == 5
    assert contention["disk"] == {
        "name": "vda", "device_ns": 200 * MS, "ownerless_ns": 60 * MS, "depth": 2,
        "shared_ns": 140 * MS,
        "latency_ns": 192 * MS, "bytes_per_s": (10 << 20) * 1000 // 960,
    }
    assert "gives 50.0% of that time to backup.sh (40), through 5 processes" in finding["text"]


def test_recording_of_a_recording_keeps_the_neighbours():
    reader.output(f"-i {busy_disk()} --why -o copy.offcpu")
    assert answer("copy.offcpu") == answer("busy.offcpu")


def test_neighbours_are_of_the_chosen_time_only():
    assert milliseconds(answer(busy_disk(), "--from 0.5s --to 0.7s")[0]) == {
        "gzip": 100, "rsync": 100
    }


def test_services_that_init_started_stay_apart():
    story = Story()
    for pid, begin_ms, end_ms in ((60, 100, 700), (61, 700, 1100)):
        story.forks(INIT, 1, (pid, pid, "init"))
        story.has_disk((pid, pid, "python3"), begin_ms, end_ms)
    syncs(story)
    contention, _ = answer(story.save("two.offcpu", 1200))
    assert [(each["pid"], each["ns"] // MS) for each in contention["neighbours"]] == [
        (60, 600), (61, 400)
    ]


@pytest.mark.parametrize("device", ["vd", "vda12", "server:/export"])
def test_wait_for_another_device_has_no_neighbours(device):
    story = Story()
    story.has_disk(RSYNC, 0, 1000)
    syncs(story, device)
    assert answer(story.save("other.offcpu", 1200))[0] is None


@pytest.mark.parametrize("throttle, has_neighbours", [("io.max", False), ("io.latency", True)])
def test_only_a_fixed_limit_clears_the_neighbours(throttle, has_neighbours):
    story = Story()
    story.has_disk(RSYNC, 0, 1000)
    syncs(story, **{"throttle": throttle, "throttle-setting": "some", "throttle-cgroup": "/db"})
    contention, [finding] = answer(story.save("limit.offcpu", 1200))
    assert contention["limits"] == [
        {"ns": 1000 * MS, "name": throttle, "setting": "some", "cgroup": "/db"}
    ]
    assert ("rsync" in finding["text"]) == has_neighbours
    assert ": some, in cgroup /db." in finding["text"]


def test_stolen_time_is_named():
    story = Story()
    story.waits(REDIS, 100, 1100, state="R", attributes={"steal": "40%"})
    _, [finding] = answer(story.save("steal.offcpu", 1200))
    assert "the hypervisor takes time from its CPU: 40%." in finding["text"]
