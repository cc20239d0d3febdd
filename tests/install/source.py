# SPDX-License-Identifier: GPL-2.0
"""A copy of the project outside the checkout, and what it builds."""

import re
from dataclasses import dataclass
from pathlib import Path

from vm import build, host
from vm.kernels import Kernel

HEADER = "include/offcpu.h"


def _version(tree: Path) -> str:
    [version] = re.findall(r'define OFFCPU_RELEASE "(.*)"', (tree / HEADER).read_text())
    return str(version)


def tarball() -> Path:
    build.make("dist")
    return host.BUILD / "packages" / f"offcpu-{_version(host.TOP)}.tar.gz"


@dataclass(frozen=True)
class Source:
    tree: Path

    @classmethod
    def from_tarball(cls, folder: Path, as_version: str = "") -> "Source":
        folder.mkdir()
        host.run("tar", "-xf", tarball(), "-C", folder, "--strip-components=1")
        source = cls(folder)
        if as_version:
            header = folder / HEADER
            header.write_text(header.read_text().replace(f'"{source.version}"', f'"{as_version}"'))
        return source

    @classmethod
    def from_clone(cls, folder: Path) -> "Source":
        host.run("git", "clone", "--quiet", f"file://{host.TOP}", folder)
        return cls(folder)

    @property
    def version(self) -> str:
        return _version(self.tree)

    def make(self, *args: str) -> None:
        host.run("make", build.JOBS, "-C", self.tree, *args)

    def deb(self, name: str) -> Path:
        pattern = f"build/packages/{name}_*.deb"
        if not any(self.tree.glob(pattern)):
            self.make("deb")
        [package] = self.tree.glob(pattern)
        return package

    def rpm(self, name: str, kernel: Kernel) -> Path:
        pattern = f"build/packages/{name}-{self.version}-*.rpm"
        if not any(self.tree.glob(pattern)):
            flags = f"--define 'kernel_flags {' '.join(kernel.make_args)}'"
            self.make("rpm", f"KDIR={kernel.kdir}", f"RPMFLAGS={flags}")
        [package] = self.tree.glob(pattern)
        return package
