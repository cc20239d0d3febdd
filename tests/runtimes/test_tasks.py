# SPDX-License-Identifier: GPL-2.0
"""The tasks of other releases of Go and of CPython. These need no guest."""

import pytest

from views import tasks
from vm import build, conda, host


@pytest.fixture(autouse=True)
def driver():
    build.make("build/sanitized/read_tasks")


@pytest.mark.parametrize("version", [f"3.{minor}" for minor in range(8, 15)])
def test_asyncio(version):
    minor = int(version[2:])
    root = conda.package("python", version, f"*_cp3{minor}" if minor > 12 else "*_cpython")
    tasks.check_tasks_that_stand_still(root / "bin" / f"python{version}")


def test_uvloop():
    tasks.check_tasks_that_stand_still("/usr/bin/python3", "uvloop")


@pytest.mark.parametrize("version", ["1.18", "1.22", "1.26"])
def test_goroutines(version, tmp_path):
    root = conda.package("go", version) / "go"
    host.run("env", f"GOROOT={root}", "CGO_ENABLED=0", f"GOCACHE={host.BUILD}/go-cache",
             root.parent / "bin/go", "build", "-ldflags=-s -w", "-o", tmp_path / "goroutines",
             tasks.SOURCES / "goroutines.go")
    tasks.check_goroutines_that_stand_still(tmp_path / "goroutines")
