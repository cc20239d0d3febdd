# SPDX-License-Identifier: GPL-2.0
"""The kernels that guests boot: Debian's by short name, or a built tree."""

import functools
import hashlib
import lzma
import os
import re
from dataclasses import dataclass, replace
from pathlib import Path

from . import arm64, debian, debug, host, toolchain

# Short name: the suite, and the flavour in its linux-image-FLAVOUR metapackage.
PACKAGED = {
    "5.10": ("bullseye", "amd64"),
    "6.1": ("bookworm", "amd64"),
    "6.12": ("bookworm", "6.12-amd64"),
    "6.12-rt": ("bookworm", "6.12-rt-amd64"),
    "6.1-arm64": ("bookworm", "arm64"),
    "newest": ("sid", "amd64"),
}
# Their headers need their own compiler, and their programs their own C library.
OWN_TOOLCHAIN = ("sid",)
# Short name: a packaged kernel, and the switches with which the module is built for it.
VARIANTS = {
    "6.1-compat": ("6.1", ("FORCE_IRQ_WORK=1", "FORCE_KPROBE_WAKER=1", "FORCE_FAULT_EVENT=1")),
}
NAMES = (*PACKAGED, *VARIANTS)
# Unless kernels are named, a scenario runs on MAIN, or with `each_kernel` on all of DEFAULT.
MAIN = "6.12"
DEFAULT = "5.10,6.1-compat,6.12"


@dataclass(frozen=True)
class Kernel:
    name: str
    image: Path
    kdir: Path
    drivers: Path | None = None
    make_args: tuple[str, ...] = ()
    arch: str = "amd64"

    @property
    def checks_itself(self) -> bool:
        """Whether it has the sanitizers, kmemleak and fault injection."""
        return self.name == "debug"

    @property
    def slowness(self) -> int:
        """The factor by which its timeouts grow. Its disks slow down too, or nothing waits."""
        return 5 if self.checks_itself else 1

    @property
    def uses_irq_work(self) -> bool:
        """Whether the module captures from an interrupt, and not from a preempt notifier."""
        return "FORCE_IRQ_WORK=1" in self.make_args or not self.has("PREEMPT_NOTIFIERS")

    @property
    def release(self) -> str:
        return (self.kdir / "include/generated/utsrelease.h").read_text().split('"')[1]

    @property
    def version(self) -> tuple[int, int]:
        major, minor = re.findall(r"\d+", self.release)[:2]
        return int(major), int(minor)

    def has(self, option: str) -> bool:
        """Whether CONFIG_option is y."""
        config = (self.kdir / "include/generated/autoconf.h").read_text()
        return f"#define CONFIG_{option} 1\n" in config

    def driver_files(self, *names: str) -> dict[str, bytes]:
        """These drivers and those they need, in loading order. Built-in ones are left out."""
        files = self.drivers.rglob("*.ko*") if self.drivers else ()
        paths = {path.name.split(".")[0].replace("-", "_"): path for path in files}
        ordered: dict[str, bytes] = {}

        def visit(name: str) -> None:
            if name in ordered or name not in paths:
                return
            code = paths[name].read_bytes()
            if paths[name].suffix == ".xz":
                code = lzma.decompress(code)
            depends = re.search(rb"\0depends=([^\0]*)", code)
            for other in depends[1].decode().split(",") if depends else ():
                visit(other.replace("-", "_"))
            ordered[name] = code

        for name in names:
            visit(name)
        return ordered


def _arch(name: str) -> str:
    return PACKAGED[name][1].rpartition("-")[2]


def _fetch(name: str, root: Path) -> str:
    """Unpacks the newest point release's image and headers, and returns that release."""
    suite_name, flavour = PACKAGED[name]
    suite = debian.Suite(suite_name, _arch(name))
    image = next(p for p in suite.depends(f"linux-image-{flavour}") if "linux-image-" in p)
    release = image.removeprefix("linux-image-")
    headers = f"linux-headers-{release}"
    parts = {
        name for name in (*suite.depends(image), *suite.depends(headers))
        if re.match(r"linux-(headers|kbuild|binary|modules|base-\d)", name)
    }
    if suite_name in OWN_TOOLCHAIN:
        parts |= toolchain.packages(suite, headers)
    suite.unpack([image, headers, *sorted(parts)], root)
    if suite_name in OWN_TOOLCHAIN:
        toolchain.relocate(root)
    if suite.arch != "amd64":
        # The programs of kbuild run on the host.
        with host.scratch() as folder:
            kbuild = [part for part in parts if part.startswith("linux-kbuild-")]
            for deb in debian.Suite(suite_name).download(kbuild, folder):
                host.run("dpkg-deb", "--extract", deb, root)
    makefile = root / "usr/src" / headers / "Makefile"
    makefile.write_text(makefile.read_text().replace("/usr/src/", f"{root}/usr/src/"))
    return release


def _packaged(name: str, compiler: str) -> Kernel:
    root = host.CACHE / "kernels" / name
    stamp = root / "release"
    with host.locked(root):
        if not stamp.exists():
            stamp.write_text(_fetch(name, root))
    release = stamp.read_text()
    tools = toolchain.make_args(root) if PACKAGED[name][0] in OWN_TOOLCHAIN else ()
    if _arch(name) == "arm64":
        tools = ("ARCH=arm64", f"CROSS_COMPILE={arm64.PREFIX}", f"CC={arm64.PREFIX}gcc")
    images = (root / "boot" / f"vmlinuz-{release}", root / "usr/lib/modules" / release / "vmlinuz")
    return Kernel(
        name,
        image=next(image for image in images if image.exists()),
        kdir=root / "usr/src" / f"linux-headers-{release}",
        drivers=next(d for d in (root / "lib/modules", root / "usr/lib/modules") if d.exists()),
        make_args=(f"CC={compiler}", *tools, "CONFIG_DEBUG_INFO_BTF_MODULES="),
        arch=_arch(name),
    )


@functools.cache
def find(spec: str) -> Kernel:
    compiler = os.environ.get("KERNEL_CC") or "gcc"
    if spec in PACKAGED:
        return _packaged(spec, compiler)
    if spec in VARIANTS:
        base, switches = VARIANTS[spec]
        kernel = _packaged(base, compiler)
        return replace(kernel, name=spec, make_args=kernel.make_args + switches)
    if spec == "debug":
        tree = debug.tree()
        return Kernel(spec, tree / "arch/x86/boot/bzImage", tree)
    tree = Path(spec).expanduser().resolve()
    image = tree / "arch/x86/boot/bzImage"
    if not image.exists():
        raise host.HarnessError(
            f"no kernel '{spec}': name one of {', '.join(NAMES)}, debug, "
            "or a built tree that has arch/x86/boot/bzImage"
        )
    # Two trees may have the same folder name.
    name = f"{tree.name}-{hashlib.sha256(bytes(tree)).hexdigest()[:6]}"
    return Kernel(name, image, tree, make_args=(f"CC={compiler}",))


def find_all(specs: str) -> list[Kernel]:
    return [find(spec) for spec in (NAMES if specs == "all" else specs.split(","))]
