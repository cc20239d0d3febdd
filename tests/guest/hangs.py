# SPDX-License-Identifier: GPL-2.0
"""Looks at a guest that hangs already."""

import json

from vm.guest import Guest

from .outputs import Line, Profile
from .summaries import first_screen


class Look:
    """One short trace of a guest whose commands have had two seconds to hang."""

    def __init__(self, guest: Guest, commands: str, options: str = "", seconds: float = 0.2):
        guest.write("commands", f"{commands}\n".encode())
        guest.run(f"sh commands >/dev/null 2>errors; sleep 2;"
                  f" offcpu-read --why -o x.offcpu -o x.jsonl {options} {seconds}")
        self.guest = guest
        self.profile = Profile(guest.read("x.jsonl").decode())
        self.findings = self.profile.lines("finding")
        print(guest.read("errors").decode(), *(f["text"] for f in self.findings), sep="\n")

    @property
    def hangs(self) -> list[Line]:
        return [line for line in self.findings if line["kind"] in ("hang", "deadlock")]

    @property
    def text(self) -> str:
        [hang] = self.hangs
        assert hang is self.findings[0]
        return hang["text"]

    def chain(self, index: int = 0) -> list[tuple[str, str]]:
        links = self.hangs[index]["links"]
        return [(link["comm"], link.get("relation", link["cause"])) for link in links]

    def cycles(self) -> list[list[str]]:
        return [sorted(t["comm"] for t in line["threads"])
                for line in self.profile.lines("deadlock")]

    def screen(self, options: str = "") -> str:
        command = f"COLUMNS=80 offcpu-read -i x.offcpu --format report {options}"
        return first_screen(self.guest.run(command).stdout)

    def replayed(self, options: str = "") -> list[Line]:
        text = self.guest.run(f"offcpu-read -i x.offcpu --why --format json {options}").stdout
        return [line for line in map(json.loads, text.splitlines()) if line["type"] == "finding"]
