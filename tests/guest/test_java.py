# SPDX-License-Identifier: GPL-2.0
"""Java's frames, in Debian's OpenJDK with no flags. tests/runtimes has the other versions."""

import pytest

from vm.guest import Guest

from . import java
from .programs import built

HOME = "/opt/jdk"

pytestmark = pytest.mark.icount


@pytest.fixture(autouse=True)
def installed(guest: Guest) -> None:
    if guest.kernel.arch != "amd64":
        pytest.skip("Java's frames are read on x86-64 only")
    guest.install("libstdc++6")
    guest.unpack(built("jdk.tar", "amd64"), HOME)


def test_java_frames_equal_jstacks(guest: Guest) -> None:
    java.check_blocked_threads(guest, HOME)


@pytest.mark.slow
@pytest.mark.parametrize("flags", ["", "-XX:-UsePerfData"])
def test_java_frames_are_those_of_the_wait(guest: Guest, flags: str) -> None:
    java.check_alternating_callers(guest, HOME, flags)


def test_java_deadlocks_equal_jstacks(guest: Guest) -> None:
    java.check_deadlocks(guest, HOME)
