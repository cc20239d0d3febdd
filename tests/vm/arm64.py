# SPDX-License-Identifier: GPL-2.0
"""Cross-builds what goes into an arm64 guest, against Debian's unpacked arm64 libraries."""

from pathlib import Path

from . import debian, host

PREFIX = "aarch64-linux-gnu-"
BUILD = host.BUILD / "arm64"
PACKAGES = (
    "busybox-static", "libc6", "libgcc-s1", "libelf-dev", "libelf1", "zlib1g-dev", "zlib1g",
    "liblzma-dev", "liblzma5", "libiberty-dev", "libdw-dev", "libdw1", "libbz2-1.0",
    "libdebuginfod-dev", "libncurses-dev", "libncursesw6", "libtinfo6",
)
# From 1.8 on, it has ways of its own to find a caller on arm64.
LIBUNWIND_SUITE = "trixie"
LIBRARY_FOLDERS = ("lib/aarch64-linux-gnu", "usr/lib/aarch64-linux-gnu")


def _keep_links_inside(top: Path) -> None:
    """Past a dangling link, the linker would take the static library beside it."""
    for link in (top / LIBRARY_FOLDERS[1]).glob("*.so"):
        if link.is_symlink() and (target := link.readlink()).is_absolute():
            link.unlink()
            link.symlink_to(top / target.relative_to("/"))


def root() -> Path:
    path = host.CACHE / "packages" / f"{debian.USERLAND}-{LIBUNWIND_SUITE}-arm64"
    with host.locked(path):
        if not (path / "complete").exists():
            debian.Suite(debian.USERLAND, "arm64").unpack(PACKAGES, path)
            with host.scratch() as folder:
                newer = debian.Suite(LIBUNWIND_SUITE, "arm64")
                for deb in newer.download(["libunwind-dev", "libunwind8"], folder):
                    host.run("dpkg-deb", "--extract", deb, path)
            _keep_links_inside(path)
            (path / "complete").touch()
    return path


def program_args() -> tuple[str, ...]:
    """For make, to build the agent and the workloads."""
    return (
        f"CC={PREFIX}gcc", f"OBJCOPY={PREFIX}objcopy", "GOARCH=arm64",
        "GUEST_BUILD=build/arm64/guest", "STACKS=build/arm64/stacks",
        # As Ubuntu and later Debians build, with return addresses signed.
        "STOCK_ARCH_FLAGS=-mbranch-protection=standard",
    )


def reader_args() -> tuple[str, ...]:
    """For make, to build the reader."""
    usr = root() / "usr"
    paths = [f"-L{root() / each} -Wl,-rpath-link,{root() / each}" for each in LIBRARY_FOLDERS]
    return (
        f"CC={PREFIX}gcc -isystem {usr}/include -isystem {usr}/include/aarch64-linux-gnu",
        f"LDFLAGS={' '.join(paths)}", "BUILD=build/arm64", "READER=build/arm64/offcpu-read",
    )


def libraries() -> dict[str, Path]:
    """The shared libraries of the reader and the workloads, by their path in the guest."""
    found = {
        f"usr/lib/aarch64-linux-gnu/{path.name}": path
        for each in LIBRARY_FOLDERS for path in (root() / each).glob("*.so.*") if path.exists()
    }
    loader = "ld-linux-aarch64.so.1"
    return {**found, f"usr/lib/{loader}": root() / LIBRARY_FOLDERS[0] / loader}
