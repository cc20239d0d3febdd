# SPDX-License-Identifier: GPL-2.0
"""Lends a guest the host's compiler, because an emulated one takes 15 minutes over the module.

DKMS, kbuild, modpost and the linker run in the guest. When they compile a file of DKMS's build
folder, the host's gcc does it, with the guest's arguments and the guest's sources.
"""

import contextlib
import os
import re
import subprocess
from pathlib import Path

from vm import host
from vm.guest import Guest
from vm.kernels import Kernel

GCC = "/usr/bin/x86_64-linux-gnu-gcc-12"
REQUESTS = "/var/tmp/compile"
STAND_IN = f"""#!/bin/sh
case "$*" in
*/var/lib/dkms/*.c) ;;
*) exec {GCC}.real "$@" ;;
esac
[ -p {REQUESTS}.$$ ] || mkfifo {REQUESTS}.$$
IFS='\t'
printf '%s\\n' "$$\t$(pwd -P)\t$*" >>{REQUESTS}
read -r status <{REQUESTS}.$$
exit "$status"
"""
BUILD_FOLDER = re.compile(r"/var/lib/dkms/offcpu/[^/]+/build")


class Compiler:
    """@root is where the guest has the system. @mirror is a folder on the host."""

    def __init__(self, guest: Guest, root: str, mirror: Path, kernels: list[Kernel]) -> None:
        self._guest = guest
        self._root = root
        self._mirror = mirror
        self._headers = {kernel.kdir.name: kernel.kdir for kernel in kernels}
        self._served = 0
        self._copied: set[str] = set()
        guest.run(f"mv {root}{GCC} {root}{GCC}.real && touch {root}{REQUESTS}")
        guest.write(root + GCC, STAND_IN.encode())

    def take_back(self) -> None:
        self._guest.run(f"mv {self._root}{GCC}.real {self._root}{GCC}")

    def _fetch(self, path: str) -> None:
        copy = Path(f"{self._mirror}{path}")
        copy.parent.mkdir(parents=True, exist_ok=True)
        with contextlib.suppress(FileNotFoundError):
            copy.write_bytes(self._guest.read(self._root + path))

    def _append(self, path: str, content: bytes) -> None:
        self._guest.append(self._root + path, content)

    def _compile(self, cwd: str, args: list[str]) -> int:
        source = args[-1]
        # From 6.12 one of the sources is kbuild's own.
        [folder] = set(BUILD_FOLDER.findall(" ".join(args)))
        if folder not in self._copied:
            self._copied.add(folder)
            for path in (*host.TOP.glob("kmod/**/*.[ch]"), *host.TOP.glob("include/*.h")):
                self._fetch(f"{folder}/{path.relative_to(host.TOP)}")
        self._fetch(f"{folder}/offcpu-features.h")
        if source.startswith(folder):
            self._fetch(source)

        kdir = self._headers[os.path.basename(cwd)]
        mapped = [
            arg.replace(folder, f"{self._mirror}{folder}").replace("/usr/src/", f"{kdir.parent}/")
            for arg in args
        ]
        done = subprocess.run(["gcc", *mapped], cwd=kdir, capture_output=True, text=True)
        if "-o" in args and done.returncode:
            host.note(done.stderr)
        elif "-o" in args:
            output = args[args.index("-o") + 1]
            self._append(output, Path(f"{self._mirror}{output}").read_bytes())
            [depends] = [arg.split(",")[-1] for arg in args if arg.startswith("-Wp,-M")]
            self._append(depends, f"{output}: {source}\n".encode())
        return done.returncode

    def serve(self) -> None:
        """Answers the requests that are waiting."""
        waiting = self._guest.read(self._root + REQUESTS, self._served)
        for line in waiting[:waiting.rfind(b"\n") + 1].splitlines(keepends=True):
            self._served += len(line)
            pid, cwd, *args = line.decode().rstrip("\n").split("\t")
            self._append(f"{REQUESTS}.{pid}", b"%d\n" % self._compile(cwd, args))
