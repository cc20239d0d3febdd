# SPDX-License-Identifier: GPL-2.0
"""Builds the programs of tests/stacks.mk as they are needed, and reads their stacks."""

import functools

from vm import build, host
from vm.guest import Guest

from .outputs import Wait


@functools.cache
def built(name: str) -> bytes:
    build.make("-f", "tests/tests.mk", f"build/stacks/{name}")
    return (host.BUILD / "stacks" / name).read_bytes()


def put(guest: Guest, name: str, path: str = "") -> str:
    """Copies a program into the guest, and returns its path there."""
    path = path or f"/tmp/{name}"
    guest.write(path, built(name))
    return path


def own_frames(wait: Wait) -> list[str]:
    """The names outside the C library, whose own differ from one version to the next."""
    frames = wait.line["user"]
    return [f["name"] for f in frames if "/libc.so" not in f["dso"] and f["dso"] != "[vdso]"]


def whole(wait: Wait) -> list[str]:
    """The same, of a stack that must not be marked as cut short."""
    assert not wait.line["truncated"], wait
    return own_frames(wait)
