# SPDX-License-Identifier: GPL-2.0
"""Builds what goes into a guest, under build/ and incrementally."""

import os
from pathlib import Path

from . import host
from .kernels import Kernel

MODULE_SOURCES = ("Kbuild", "kmod", "include")
# No test reads the module's DWARF, and writing it takes much of the compiler's time.
NO_DEBUG_INFO = "CFLAGS_MODULE=-g0"
JOBS = f"-j{os.cpu_count()}"


def make(*args: str) -> None:
    with host.locked(host.BUILD / "make"):
        host.run("make", "-s", JOBS, "-C", host.TOP, *args)


def _module_sources(root: Path) -> set[Path]:
    found = {Path("Kbuild")}
    for name in MODULE_SOURCES:
        found.update(
            path.relative_to(root) for path in (root / name).rglob("*")
            # What an in-tree build leaves behind belongs to another kernel.
            if path.is_file() and path.suffix not in (".o", ".cmd", ".d", ".mod", ".ko")
        )
    return found


def _mirror_sources(folder: Path) -> None:
    """Touches only what changed, so that kbuild rebuilds only that."""
    wanted = _module_sources(host.TOP)
    for name in _module_sources(folder) - wanted:
        (folder / name).unlink(missing_ok=True)
    for name in wanted:
        content, copy = (host.TOP / name).read_bytes(), folder / name
        if not copy.exists() or copy.read_bytes() != content:
            copy.parent.mkdir(parents=True, exist_ok=True)
            copy.write_bytes(content)


def module(kernel: Kernel, *make_args: str, variant: str = "module") -> bytes:
    """offcpu.ko for a kernel, built in a copy of its sources that is that kernel's alone."""
    folder = host.BUILD / variant / kernel.name
    with host.locked(folder):
        _mirror_sources(folder)
        host.run(
            "make", "-s", JOBS, "-C", kernel.kdir, f"M={folder}", NO_DEBUG_INFO,
            *kernel.make_args, *make_args, "modules",
        )
        return (folder / "offcpu.ko").read_bytes()
