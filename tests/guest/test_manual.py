# SPDX-License-Identifier: GPL-2.0
"""The man page, the completion and the packages' version keep in step with the reader."""

import functools
import re
from pathlib import Path

import pytest

from vm import build, host

READER = host.TOP / "offcpu-read"


@functools.cache
def help_text() -> str:
    build.make("offcpu-read")
    return host.run(READER, "--help")


def words(text: str) -> str:
    return " ".join(text.split())


def completions(line: str) -> set[str]:
    """What bash offers at the end of a line, which is split at its spaces."""
    script = """
        . packaging/completion.bash
        COMP_WORDS=("$@") COMP_CWORD=$(($# - 1))
        _offcpu_read "$1"
        echo "${COMPREPLY[@]}"
    """
    help_text()
    return set(host.run("bash", "-c", script, "-", READER, *line.split(" "), cwd=host.TOP).split())


def test_man_page_has_all_of_the_help() -> None:
    build.make("build/offcpu-read.1")
    page = host.BUILD / "offcpu-read.1"
    assert host.run("sh", "-c", 'groff -man -ww -z "$0" 2>&1', page) == ""
    shown = words(host.run("groff", "-man", "-Tascii", "-P-cbou", "-rLL=999n", page))
    for line in help_text().splitlines():
        assert words(line.removeprefix("Usage:").rstrip(":")).lower() in shown.lower()
    source = page.read_text()
    assert source.count(".TP\n\\fB\\&\\-") == len(re.findall(r"^  -", help_text(), re.MULTILINE))


def test_completion_offers_every_option_and_format() -> None:
    options = re.findall(r"^  (?:-(.), )?--([a-z-]+)", help_text(), re.MULTILINE)
    assert len(options) > 20
    assert completions("-") == {f"--{name}" for _, name in options} | {
        f"-{letter}" for letter, _ in options if letter
    }
    refused = host.run("sh", "-c", '! "$0" --format none 2>&1', READER)
    formats = completions("--format ")
    assert {"script", "json", "folded"} <= formats <= set(re.findall(r"\w+", refused))


@pytest.mark.parametrize(
    "line, offered",
    [
        ("--unwind ", {"dwarf", "fp", "none"}),
        ("--unwind = d", {"dwarf"}),
        ("--state S,I", {"S,I", "S,IO"}),
        ("-o Makef", {"Makefile"}),
        ("--threshold ", set()),
        ("-a -- sha256su", {"sha256sum"}),
    ],
)
def test_completion_offers_values(line: str, offered: set[str]) -> None:
    assert completions(line) == offered


def test_dkms_and_the_changelog_have_the_readers_version(tmp_path: Path) -> None:
    help_text()
    version = host.run(READER, "--version").split()[1]
    build.make("install-source", f"DESTDIR={tmp_path}")
    source = tmp_path / f"usr/src/offcpu-{version}"
    assert f'PACKAGE_VERSION="{version}"\n' in (source / "dkms.conf").read_text()
    assert re.findall(r"(?m)^## (.*)", (host.TOP / "CHANGELOG.md").read_text())[0] == version
