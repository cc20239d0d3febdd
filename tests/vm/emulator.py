# SPDX-License-Identifier: GPL-2.0
"""Finds a QEMU that can emulate a kernel which patches its own code.

Each trace turns tracepoints on and off. An old QEMU can keep its translation of the breakpoint
that stood there meanwhile, and one CPU then traps for ever, with or without our module.
"""

import functools
import re

from . import debian, host

PROGRAM = "qemu-system-x86_64"
FIRST_SOUND = (8, 1)
SUITE = "bookworm-backports"
PACKAGES = ("qemu-system-x86", "qemu-system-common", "qemu-system-data", "seabios")


def _version(program: str) -> tuple[int, ...]:
    return tuple(map(int, re.findall(r"\d+", host.run(program, "--version"))[:2]))


@functools.cache
def command() -> tuple[str, ...]:
    if _version(PROGRAM) >= FIRST_SOUND:
        return (PROGRAM,)
    root = host.CACHE / "packages" / f"{SUITE}-qemu"
    program = str(root / "usr/bin" / PROGRAM)
    try:
        with host.locked(root):
            if not (root / "complete").exists():
                debian.Suite(SUITE).unpack(PACKAGES, root)
                (root / "complete").touch()
        _version(program)
    except host.HarnessError as error:
        host.note(f"{error}\nso this machine's QEMU serves, in which a guest may hang")
        return (PROGRAM,)
    return (program, "-L", f"{root}/usr/share/qemu", "-L", f"{root}/usr/share/seabios")
