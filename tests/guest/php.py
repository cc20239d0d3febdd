# SPDX-License-Identifier: GPL-2.0
"""What must hold for the frames of every version of PHP."""

import re

from vm import host

from .programs import warnings
from .reader import Trace


def put_script(guest):
    guest.write("frames.php", (host.TOP / "tests/workloads/stacks/frames.php").read_bytes())


def stacks_of(profile):
    """Each as the script tells it: the callers of the sleep, and the line that called nap()."""
    found = set()
    for wait in profile.waits:
        frames = [frame for frame in wait.line["user"] if frame.get("lang") == "php"]
        if frames and wait.line["cause"] == "sleep":
            names = [frame["name"] for frame in frames]
            assert (names[0], names[-1]) == ("usleep", "{main}")
            assert frames[-1]["file"] == "/tmp/frames.php"
            assert "execute_ex" not in wait.user and not wait.line["truncated"]
            found.add(f"{';'.join(names[1:-1])} {frames[2]['line']}")
    assert not warnings(profile)
    return found


def check_frames(guest, php):
    put_script(guest)
    script = guest.start(f"exec {php} -n frames.php")
    script.wait_for("items")
    profile = Trace(guest, f"-p {script.pid} 1").finish()
    assert stacks_of(profile) == set(re.findall(r"(?m)^stack (.* \d+)\n", script.stdout()))
    assert all("Shop\\nap" in wait.user for wait in profile.waits if wait.line.get("open_end"))
