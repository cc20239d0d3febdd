# SPDX-License-Identifier: GPL-2.0
"""Fetches the two npm packages that the tests use into the cache."""

from pathlib import Path

from . import host

VERSIONS = {"eslint": "8.57.1", "speedscope": "1.25.0"}


def package(name: str) -> Path:
    root = host.CACHE / "npm" / f"{name}-{VERSIONS[name]}"
    with host.locked(root):
        if not (root / "complete").exists():
            host.note(f"fetching {name}")
            host.run(
                "npm", "install", "--ignore-scripts", "--no-audit", "--no-fund", "--prefix", root,
                f"{name}@{VERSIONS[name]}",
            )
            (root / "complete").touch()
    return root / "node_modules" / name
