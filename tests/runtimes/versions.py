# SPDX-License-Identifier: GPL-2.0
"""Puts conda-forge's builds of CPython, PHP and OpenJDK into a guest."""

import re
import tarfile
from pathlib import Path

from vm import conda, host
from vm.guest import Guest

UNWANTED = re.compile(
    r"(^|/)(tests?|idlelib|ensurepip|tkinter|include|share|jmods|man|legal|src\.zip|ct\.sym)$|\.a$"
)


def _unpack(guest: Guest, folder: Path, name: str) -> str:
    """Each takes the place of the last, to spare the guest's memory."""
    archive = host.CACHE / "conda" / f"{name}.tar"
    with host.locked(archive):
        if not archive.exists():
            with tarfile.open(archive.with_suffix(".partial"), "w") as out:
                out.add(folder, ".", filter=lambda one: None if UNWANTED.search(one.name) else one)
            archive.with_suffix(".partial").rename(archive)
    guest.run(f"test -e /opt/{name} || rm -rf /opt")
    guest.unpack(archive, f"/opt/{name}")
    return f"/opt/{name}"


def python(guest: Guest, version: str) -> str:
    """Returns its command. 3.14t is the free-threaded build."""
    number = version.rstrip("t")
    minor = int(number.split(".")[1])
    build = "*" if number in ("2.7", "3.5") else "*_cpython"
    if minor > 12:
        build = f"*_cp3{version[2:]}"
    root = conda.package("python", number, build)
    return f"{_unpack(guest, root, root.name)}/bin/python{version}"


def php(guest: Guest, version: str) -> str:
    """Returns its command."""
    root = conda.package("php", version, needs_libraries=True)
    return f"{_unpack(guest, root, root.name)}/bin/php"


def jdk(guest: Guest, version: str) -> str:
    """Returns its home."""
    root = conda.package("openjdk", version)
    guest.install("libstdc++6")
    return _unpack(guest, (root / "bin/javac").resolve().parents[1], root.name)
