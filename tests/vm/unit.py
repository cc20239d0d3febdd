# SPDX-License-Identifier: GPL-2.0
"""Runs the cmocka programs, and counts each of their cases."""

import re
import subprocess
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from . import build, host

TIMEOUT_S = 300


def outcomes(output: str, status: int) -> list[tuple[str, str]]:
    """Each case's name and outcome. One that was skipped, or never ended, has failed."""
    cases = []
    for name, rest in re.findall(r"\[ RUN +\] ([^\n]+)(.*?)(?=\[ RUN |\Z)", output, re.DOTALL):
        end = re.search(r"\[ +(OK|SKIPPED|FAILED) +\]", rest)
        cases.append((name, "passed" if end and end[1] == "OK" else "failed"))
    # A leak, for one, is reported after the last case has passed.
    if not cases or (status and all(outcome != "failed" for _, outcome in cases)):
        cases.append(("exit", "failed"))
    return cases


def _run_program(program: Path, pattern: str) -> Counter[str]:
    done = subprocess.run(
        ["timeout", str(TIMEOUT_S), str(program)], cwd=host.TOP, stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, errors="replace",
    )
    counts = Counter(
        outcome for name, outcome in outcomes(done.stdout, done.returncode)
        if pattern in f"unit/{program.name}::{name}"
    )
    if counts["failed"]:
        print(done.stdout)
    if counts:
        print(f"unit/{program.name}: {', '.join(f'{n} {what}' for what, n in counts.items())}")
    return counts


def run(pattern: str, jobs: int) -> Counter[str]:
    """Counts the cases whose unit/PROGRAM::CASE holds the pattern."""
    build.make("unit")
    # No case's name holds a space, so such a pattern is an expression for pytest.
    if " " in pattern or pattern.startswith("views/"):
        return Counter()
    sources = sorted((host.TOP / "tests/unit").glob("test_*.c"))
    programs = [host.BUILD / "unit" / source.stem for source in sources]
    with ThreadPoolExecutor(jobs) as pool:
        return sum(pool.map(lambda program: _run_program(program, pattern), programs), Counter())
