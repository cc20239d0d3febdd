# SPDX-License-Identifier: GPL-2.0
"""Runs the recorder as the shipped unit does, around a script, and reads what it has written."""

import re

from vm import host

from .outputs import MS, Profile

UNIT = (host.TOP / "packaging/offcpu.service").read_text()
OPTIONS = re.search(r'OFFCPU_OPTIONS=(.*)"', UNIT)[1].replace("/var/log/offcpu", "log")
# In one command, because under icount the clock races ahead between two.
AROUND = """set -e
    mkdir -p log; mkfifo ready
    started() {{ "$@" >ready & cat ready; }}
    {before}
    offcpu-read {options} 2>messages & reader=$!
    until grep -q Tracing messages; do kill -0 $reader; usleep 10000; done
    {during}
    kill $reader; wait $reader
"""


def record(guest, during, before="", options=OPTIONS, timeout=120):
    """Returns the script's output and the reader's messages. `started COMMAND` runs one in the
    background, and waits until it has closed its output."""
    script = AROUND.format(before=before, options=options, during=during)
    result = guest.run(script, None, timeout)
    messages = guest.read("messages").decode()
    assert result.status == 0, result.stderr + messages
    return result.stdout, messages


def files(guest):
    return [name for name in guest.run("ls log").stdout.split() if not name.endswith(".reduced")]


def copies(guest):
    return [name for name in guest.run("ls log").stdout.split() if name.endswith(".reduced")]


def ask(guest, options, inputs="log"):
    result = guest.run(f"offcpu-read -i {inputs} {options} --format json")
    return Profile(result.stdout, result.stderr)


def exact_lengths_ms(waits):
    """A wait that the end of an interval has cut is joined again."""
    lengths = []
    for wait in waits:
        if wait.state == "S" and not wait.sampled:
            goes_on = wait.line.get("open_start") and lengths
            lengths.append(wait.weight_ns / MS + (lengths.pop() if goes_on else 0))
    return lengths
