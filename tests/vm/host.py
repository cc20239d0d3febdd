# SPDX-License-Identifier: GPL-2.0
"""The host's side of things: folders, locks and commands."""

import contextlib
import fcntl
import os
import shlex
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NoReturn

TOP = Path(__file__).resolve().parents[2]
BUILD = TOP / "build"
CACHE = Path(
    os.environ.get("OFFCPU_CACHE")
    or Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "offcpu"
).resolve()


class HarnessError(Exception):
    """A failure whose message is all that the user needs."""


def note(message: str) -> None:
    print(f"vm: {message}", file=sys.stderr, flush=True)


def run(*argv: str | Path, cwd: Path | None = None) -> str:
    """Returns a command's output, and raises with all it said if it fails."""
    # The flags of an outer make are not meant for an inner one.
    env = {k: v for k, v in os.environ.items() if k not in ("MAKEFLAGS", "MAKELEVEL")}
    env["LC_ALL"] = "C"
    env["PATH"] += ":/usr/sbin:/sbin"
    try:
        done = subprocess.run(
            argv, cwd=cwd, env=env, stdin=subprocess.DEVNULL, capture_output=True,
            text=True, errors="replace",
        )
    except FileNotFoundError:
        raise HarnessError(f"{argv[0]} is missing: run tests/vm/need test") from None
    if done.returncode:
        command = shlex.join(map(str, argv))
        raise HarnessError(f"{command} failed:\n{done.stdout}{done.stderr}")
    return done.stdout


@contextlib.contextmanager
def locked(path: Path) -> Iterator[None]:
    """Keeps other runs of the harness away from a file or folder."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with open(f"{path}.lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        yield


@contextlib.contextmanager
def scratch() -> Iterator[Path]:
    with tempfile.TemporaryDirectory(prefix="offcpu-") as folder:
        yield Path(folder)


def exit_with(main: Callable[[], int]) -> NoReturn:
    """Runs a program of the harness, and reports its failure without a traceback."""
    try:
        sys.exit(main())
    except (HarnessError, OSError) as error:
        note(str(error))
        sys.exit(1)
    except KeyboardInterrupt:
        sys.exit(130)
