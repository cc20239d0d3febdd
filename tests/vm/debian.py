# SPDX-License-Identifier: GPL-2.0
"""Fetches Debian packages through a private apt state, and installs none."""

import os
import re
import shutil
import subprocess
import tarfile
import time
from collections.abc import Iterable, Sequence
from pathlib import Path

from . import host

KEYRING = "/usr/share/keyrings/debian-archive-keyring.gpg"
DEFAULT_MIRROR = "http://deb.debian.org/debian"
INDEX_LIFETIME_S = 24 * 3600

# Where the programs that scenarios profile come from, and its C library.
USERLAND = "bookworm"
USERLAND_GLIBC = (2, 36)

# What packages need only for being installed, and the C library that every guest has.
PROVIDED = ("adduser", "debconf", "dpkg", "init-system-helpers", "lsb-base", "ucf", "libc6")
UNWANTED = re.compile(r"usr/share/(doc|man|info|locale|lintian)/")


def mirror(variable: str, label: str, default: str) -> str:
    """The archive that the environment names, or else the one that the host uses."""
    if os.environ.get(variable):
        return os.environ[variable]
    known = host.run(
        "apt-get", "indextargets", "--format", "$(REPO_URI)", "Origin: Debian", f"Label: {label}"
    ).split()
    return known[0] if known else default


def merged_usr(path: str) -> str:
    """Where a file lies in a guest, whose /bin, /sbin and /lib lead into /usr."""
    return re.sub(r"^(?=(s?bin|lib|lib64)(/|$))", "usr/", os.path.normpath(path).lstrip("/"))


class Suite:
    """One Debian suite, with its security updates."""

    def __init__(self, name: str, arch: str = "amd64") -> None:
        self.name = name
        self.arch = arch
        self.state = host.CACHE / "apt" / (name if arch == "amd64" else f"{name}-{arch}")

    def _configure(self) -> None:
        for folder in ("lists/partial", "archives/partial", "empty"):
            (self.state / folder).mkdir(parents=True, exist_ok=True)
        archives = {self.name: mirror("DEBIAN_MIRROR", "Debian", DEFAULT_MIRROR)}
        if self.name != "sid" and not self.name.endswith("-backports"):
            archives[f"{self.name}-security"] = mirror(
                "DEBIAN_SECURITY_MIRROR", "Debian-Security", f"{DEFAULT_MIRROR}-security"
            )
        (self.state / "sources.list").write_text("".join(
            f"deb [signed-by={KEYRING}] {uri} {suite} main\n" for suite, uri in archives.items()
        ))
        (self.state / "status").write_text("".join(
            f"Package: {name}\nStatus: install ok installed\nArchitecture: {self.arch}\n"
            "Multi-Arch: foreign\nVersion: 99\n\n" for name in PROVIDED
        ))
        # The host's proxies still apply; its hooks, pins and sources must not.
        (self.state / "apt.conf").write_text(f"""
            #clear APT::Update;
            #clear APT::Architectures;
            APT::Architecture "{self.arch}";
            APT::Default-Release "";
            APT::Install-Recommends "false";
            Acquire::Languages "none";
            Dir::Cache "{self.state}";
            Dir::Cache::pkgcache "pkgcache.bin";
            Dir::State::Lists "{self.state}/lists";
            Dir::State::Status "{self.state}/status";
            Dir::State::extended_states "{self.state}/extended_states";
            Dir::Etc::SourceList "{self.state}/sources.list";
            Dir::Etc::SourceParts "{self.state}/empty";
            Dir::Etc::Preferences "{self.state}/preferences";
            Dir::Etc::PreferencesParts "{self.state}/empty";
        """)

    def _apt(self, program: str, *args: str, cwd: Path | None = None) -> str:
        config, stamp = self.state / "apt.conf", self.state / "updated"
        with host.locked(self.state):
            # Point releases leave the mirror, so an old index names files that are gone.
            if not stamp.exists() or time.time() - stamp.stat().st_mtime > INDEX_LIFETIME_S:
                host.note(f"reading the index of Debian {self.name}")
                self._configure()
                host.run("apt-get", "-c", config, "-o", "APT::Update::Error-Mode=any", "update")
                stamp.touch()
            return host.run(program, "-c", config, *args, cwd=cwd)

    def depends(self, package: str) -> list[str]:
        return re.findall(r"Depends: ([^<\s]\S*)", self._apt("apt-cache", "depends", package))

    def closure(self, packages: Iterable[str]) -> list[str]:
        plan = self._apt("apt-get", "--simulate", "install", *packages)
        return re.findall(r"^Inst (\S+)", plan, re.MULTILINE)

    def download(self, packages: Iterable[str], folder: Path) -> list[Path]:
        versions = [f"{name}/{self.name}" if name in PROVIDED else name for name in packages]
        self._apt("apt-get", "download", *versions, cwd=folder)
        return sorted(folder.glob("*.deb"))

    def unpack(self, packages: Sequence[str], root: Path) -> None:
        """Replaces a folder with the files of just these packages."""
        host.note(f"fetching {' '.join(packages)}")
        shutil.rmtree(root, ignore_errors=True)
        root.mkdir(parents=True)
        with host.scratch() as folder:
            for deb in self.download(packages, folder):
                host.run("dpkg-deb", "--extract", deb, root)


def _copy_files(deb: Path, archive: tarfile.TarFile) -> None:
    with subprocess.Popen(["dpkg-deb", "--fsys-tarfile", deb], stdout=subprocess.PIPE) as dpkg:
        with tarfile.open(fileobj=dpkg.stdout, mode="r|") as files:
            for member in files:
                content = files.extractfile(member) if member.isfile() else None
                member.name = merged_usr(member.name)
                if member.islnk():
                    member.linkname = merged_usr(member.linkname)
                if member.name != "." and not UNWANTED.match(member.name):
                    archive.addfile(member, content)
        dpkg.communicate()
    if dpkg.returncode:
        raise host.HarnessError(f"cannot unpack {deb.name}")


def bundle(package: str, arch: str = "amd64") -> Path:
    """A cached tar file of a package and what it depends on, to unpack in a guest."""
    path = host.CACHE / "packages" / f"{Suite(USERLAND, arch).state.name}-{package}.tar"
    with host.locked(path):
        if not path.exists():
            host.note(f"fetching {package}")
            suite, partial = Suite(USERLAND, arch), path.with_suffix(".partial")
            with host.scratch() as folder:
                with tarfile.open(partial, "w", format=tarfile.GNU_FORMAT) as archive:
                    for deb in suite.download(suite.closure([package]), folder):
                        _copy_files(deb, archive)
            partial.rename(path)
    return path


def tree(package: str) -> Path:
    """A cached folder with the files of one package."""
    root = host.CACHE / "packages" / f"{USERLAND}-{package}"
    with host.locked(root):
        if not (root / "complete").exists():
            Suite(USERLAND).unpack([package], root)
            (root / "complete").touch()
    return root
