# SPDX-License-Identifier: GPL-2.0
"""Each version of CPython."""

import pytest

from guest import python
from guest.programs import warnings
from vm.guest import Guest

from . import versions

pytestmark = [pytest.mark.icount, pytest.mark.machine(memory_mb=3072)]


@pytest.mark.parametrize("version", ["2.7", *(f"3.{minor}" for minor in range(6, 15))])
def test_python(guest: Guest, version: str) -> None:
    # pthread_exit() loads it.
    guest.install("libgcc-s1")
    command = versions.python(guest, version)
    python.check_places_among_native_frames(python.check_each_way(guest, command))
    python.check_alternating_callers(guest, command)
    python.check_samples_and_wakers(guest, command)
    python.check_gil(guest, command, has_holder=version != "2.7")
    python.compare_with_py_spy(guest, *python.check_open_waits(guest, command))


@pytest.mark.parametrize(
    "version, reason",
    [("3.5", "is not a release of CPython"), ("3.14t", "is a free-threaded build")],
)
def test_other_python_gets_one_warning(guest: Guest, version: str, reason: str) -> None:
    profile, _ = python.trace(guest, versions.python(guest, version), "once")
    [sleep], [warning] = python.sleeps(profile), warnings(profile)
    assert not python.frames(sleep.line["user"]) and reason in warning
