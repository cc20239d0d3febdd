# SPDX-License-Identifier: GPL-2.0
"""Runs a newer Debian's compiler and kbuild programs from a folder, on that Debian's libraries."""

import re
from pathlib import Path

from . import debian

TRIPLET = "x86_64-linux-gnu"
PROGRAMS = ("usr/bin/*", "usr/libexec/gcc/**/*", "usr/lib/linux-kbuild-*/**/*")


def packages(suite: debian.Suite, headers: str) -> set[str]:
    """The compiler that a kernel's headers ask for, and all that it and kbuild run on."""
    needs = suite.depends(headers)
    [compiler] = [name for name in needs if name.startswith("gcc-")]
    [kbuild] = [name for name in needs if name.startswith("linux-kbuild-")]
    libraries = [name for name in suite.depends(kbuild) if re.match("z?lib", name)]
    return {"libc6", *suite.closure([compiler, *(name for name in libraries if name != "libc6")])}


def relocate(root: Path) -> None:
    """Puts a script in each program's place, which starts it through the folder's own loader."""
    libraries = root / "usr/lib" / TRIPLET
    for path in [path for pattern in PROGRAMS for path in root.glob(pattern)]:
        if path.is_symlink() or not path.is_file() or ".so" in path.suffixes:
            continue
        with path.open("rb") as program:
            if program.read(4) != b"\x7fELF":
                continue
        real = path.rename(f"{path}.real")
        path.write_text(
            f'#!/bin/sh\nPATH="{root}/usr/bin:$PATH" exec "{libraries}/ld-linux-x86-64.so.2"'
            f' --library-path "{libraries}" --argv0 "{path}" "{real}" "$@"\n'
        )
        path.chmod(0o755)


def make_args(root: Path) -> tuple[str, ...]:
    [compiler] = root.glob(f"usr/bin/{TRIPLET}-gcc-[0-9][0-9]")
    return f"CC={compiler}", f"LD={root}/usr/bin/{TRIPLET}-ld"
