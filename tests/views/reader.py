# SPDX-License-Identifier: GPL-2.0
"""Runs the reader on the host, under the sanitizers."""

import os
import shlex
import subprocess
from pathlib import Path

from guest.outputs import Profile
from vm import host

PROGRAM = host.BUILD / "sanitized" / "offcpu-read"
SAMPLES = Path(__file__).parent / "samples"
# A sanitizer's report must not pass for the reader's own status 1.
ENVIRONMENT = {
    "PATH": os.environ["PATH"],
    "TZ": "UTC",
    "ASAN_OPTIONS": "exitcode=99",
    "UBSAN_OPTIONS": "exitcode=99",
}


def run(
    arguments: str, status: int | None = 0, stdin: bytes = b"", **environment: str
) -> tuple[str, str]:
    """Its standard output and error, both of which must be UTF-8."""
    done = subprocess.run(
        [str(PROGRAM), *shlex.split(arguments)],
        input=stdin,
        capture_output=True,
        timeout=300,
        env=ENVIRONMENT | environment,
    )
    assert done.returncode in ((0, 1) if status is None else (status,)), done.stderr.decode()
    return done.stdout.decode(), done.stderr.decode()


def output(arguments: str, **environment: str) -> str:
    return run(arguments, 0, b"", **environment)[0]


def profile(arguments: str, **environment: str) -> Profile:
    return Profile(*run(f"{arguments} --format json", 0, b"", **environment))


def refusal(arguments: str, status: int) -> str:
    shown, message = run(arguments, status)
    assert shown == "" and message.startswith("offcpu-read: ")
    return message
