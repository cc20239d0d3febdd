# SPDX-License-Identifier: GPL-2.0
"""The folders of the reader, and those of the module, depend on each other in one direction."""

import graphlib
import re
from pathlib import Path

import pytest

from vm import host

LAYERS = {
    "tool": ["util", "model", "symbolize", "source", "analysis", "view", "output", "cli"],
    "kmod": [
        "compat", "core", "arch", "unprivileged", "stacks", "objects", "reduce", "capture",
        "requests", "disks", "probes", "control",
    ],
}


def includes(top: Path) -> list[tuple[Path, Path]]:
    """Each file under `top` with each file there that it includes, as the compiler finds it."""
    pairs = []
    for path in top.rglob("*.[ch]"):
        for name in re.findall(r'#include "(.+)"', path.read_text()):
            found = [place / name for place in (path.parent, top) if (place / name).exists()]
            if found:
                pairs.append((path.relative_to(top), found[0].resolve().relative_to(top)))
    assert len(pairs) > 100
    return pairs


@pytest.mark.parametrize("part", LAYERS)
def test_a_folder_includes_only_the_folders_before_it(part: str) -> None:
    top, layers = (host.TOP / part).resolve(), LAYERS[part]
    assert {path.name for path in top.iterdir() if path.is_dir()} == set(layers)
    assert [
        (path, included)
        for path, included in includes(top)
        if layers.index(included.parts[0]) > layers.index(path.parts[0])
    ] == []


def test_the_files_of_the_module_form_no_circle() -> None:
    needs: dict[Path, set[Path]] = {}
    for path, included in includes((host.TOP / "kmod").resolve()):
        # A .c file and its header count as one.
        user, used = path.with_suffix(""), included.with_suffix("")
        needs.setdefault(user, set()).update({used} - {user})
    try:
        graphlib.TopologicalSorter(needs).prepare()
    except graphlib.CycleError as error:
        pytest.fail(" <- ".join(map(str, error.args[1])))
