# SPDX-License-Identifier: GPL-2.0
"""A greenlet, as gevent and eventlet use them, has a whole stack of its own."""

import pytest

from vm import host
from vm.guest import Guest

from . import python
from .programs import warnings
from .reader import Trace


@pytest.mark.slow
@pytest.mark.icount
def test_greenlets_have_whole_stacks_of_their_own(guest: Guest) -> None:
    guest.install("python3", "python3-greenlet")
    guest.write("tasks.py", (host.TOP / "tests/workloads/stacks/greenlets.py").read_bytes())
    profile = Trace(guest, "-- /usr/bin/python3.11 tasks.py").finish()
    *inside, outside = python.sleeps(profile)
    assert [python.functions(wait.line["user"]) for wait in inside] == [
        ["query", "report"], ["query", "invoice"]
    ] * 3
    for wait in inside:
        assert not wait.line["truncated"] and "greenlet" in wait.line["user"][-1]["dso"], wait
    assert python.functions(outside.line["user"]) == ["main", "<module>"]
    assert outside.user[-1] == "_start"
    assert not warnings(profile) and "of the recorded time" not in profile.stderr
