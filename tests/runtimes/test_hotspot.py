# SPDX-License-Identifier: GPL-2.0
"""Each version of HotSpot."""

import pytest

from guest import java
from guest.programs import warnings
from guest.reader import Trace
from vm.guest import Guest

from . import versions

pytestmark = [pytest.mark.icount, pytest.mark.machine(memory_mb=3072)]


@pytest.mark.parametrize("version", ["8", "11", "17", "21", "25"])
def test_java(guest: Guest, version: str) -> None:
    home = versions.jdk(guest, version)
    java.check_blocked_threads(guest, home)
    java.check_alternating_callers(guest, home)


@pytest.mark.parametrize("version", ["8", "11", "17", "21", "25"])
def test_java_deadlocks(guest: Guest, version: str) -> None:
    java.check_deadlocks(guest, versions.jdk(guest, version))


# With one CPU the JVM chooses the serial collector. A server has another.
@pytest.mark.parametrize(
    "flags", ["-XX:+UseG1GC -XX:+UseCompactObjectHeaders", "-XX:+UseG1GC -XX:-UseCompressedOops"],
    ids=["compact", "wide"],
)
def test_java_with_other_layouts(guest: Guest, flags: str) -> None:
    java.check_blocked_threads(guest, versions.jdk(guest, "25"), flags)


def test_other_java_gets_one_warning(guest: Guest) -> None:
    program = java.start(guest, f"{versions.jdk(guest, '23')}/bin/java", "gate")
    profile = Trace(guest, f"-p {program.pid} 0.5").finish()
    [warning] = warnings(profile)
    assert "is not HotSpot 8, 11, 17, 21 or 25" in warning
    assert not any(java.frames(wait.line["user"]) for wait in profile.waits)
