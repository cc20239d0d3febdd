# SPDX-License-Identifier: GPL-2.0
"""A small Debian in a guest, with a compiler, the kernel's headers and the package managers.

Its disk is made by unpacking packages, so nothing is mounted or run as root on the host.
"""

import contextlib
import hashlib
import shlex
import time
from collections.abc import Iterator
from pathlib import Path

from guest.outputs import parse_script
from vm import debian, host, initramfs, kernels
from vm.guest import Guest, Result, boot
from vm.kernels import Kernel
from vm.qemu import Machine, kvm_works

from .compiler import Compiler

PACKAGES = (
    "base-files", "bash", "coreutils", "dash", "diffutils", "findutils", "grep", "gzip", "mawk",
    "sed", "tar", "util-linux", "libgcc-s1", "dkms", "gcc", "rpm",
    "mount", "sysvinit-utils", "libdw1", "libunwind8", "libncursesw6", "systemd",
)
# The harness tells apt that these are there, so apt's plans leave them out.
ASSUMED = ("dpkg", "libc6", "libc-bin", "init-system-helpers")
# What their packages' scripts would have made.
LINKS = {"usr/bin/awk": "mawk", "usr/bin/cc": "gcc", "usr/bin/which": "which.debianutils"}
SECOND_KERNEL = "6.12"
BUILD_TIMEOUT_S = 1800.0


def _header_parts(kernel: Kernel) -> list[str]:
    """What a kernel's headers package needs, but for the image: that is booted from outside."""
    needs = debian.Suite(debian.USERLAND).depends(f"linux-headers-{kernel.release}")
    return [name for name in needs if not name.startswith("linux-image-")]


def _record(deb: Path, root: Path) -> None:
    """Unpacks a package, and tells dpkg that it is installed."""
    names = host.run("dpkg-deb", "--vextract", deb, root).splitlines()
    control = host.run("dpkg-deb", "--field", deb)
    name = deb.name.split("_")[0] + (":amd64" if "\nMulti-Arch: same" in control else "")
    paths = "".join(f"{path[1:].rstrip('/') or '/.'}\n" for path in names)
    (root / "var/lib/dpkg/info" / f"{name}.list").write_text(paths)
    with open(root / "var/lib/dpkg/status", "a") as status:
        status.write(f"{control}Status: install ok installed\n\n")


def _populate(root: Path, packages: list[str]) -> None:
    suite = debian.Suite(debian.USERLAND)
    for name in ("var/lib/dpkg/info", "var/lib/dpkg/updates", "etc"):
        (root / name).mkdir(parents=True)
    (root / "var/lib/dpkg/info/format").write_text("1\n")
    (root / "etc/passwd").write_text("root:x:0:0::/root:/bin/sh\n")
    (root / "etc/group").write_text("root:x:0:\n")
    with host.scratch() as folder:
        wanted = suite.closure([*packages, *suite.depends(f"dpkg/{suite.name}")])
        for deb in suite.download([*wanted, *ASSUMED], folder):
            _record(deb, root)
    for link, target in LINKS.items():
        (root / link).symlink_to(target)


def _disk(kernel: Kernel) -> Path:
    packages = [
        *PACKAGES, f"linux-headers-{kernel.release}", *_header_parts(kernel),
        *_header_parts(kernels.find(SECOND_KERNEL)),
    ]
    digest = hashlib.sha256(" ".join(packages).encode()).hexdigest()[:8]
    path = host.CACHE / "packages" / f"system-{digest}.ext4"
    with host.locked(path):
        if not path.exists():
            host.note("making a Debian system's disk")
            partial = path.with_suffix(".partial")
            with host.scratch() as root:
                _populate(root, packages)
                host.run("mke2fs", "-q", "-F", "-t", "ext4", "-d", root, partial, "2G")
            partial.rename(path)
    return path


class System:
    def __init__(self, guest: Guest, scratch: Path) -> None:
        self.guest = guest
        self.release = guest.kernel.release
        guest.run("ln -s /proc/self/fd /dev/fd")
        guest.run("for each in dev proc sys; do mount --bind /$each /mnt/$each || exit; done")
        self._enter = "chroot /mnt"
        both = [guest.kernel, kernels.find(SECOND_KERNEL)]
        fast = kvm_works(guest.kernel.image)
        self._compiler = None if fast else Compiler(guest, "/mnt", scratch, both)

    def run(self, command: str, status: int | None = 0) -> Result:
        """Runs a shell command in the system's /tmp."""
        inside = shlex.quote(f"cd /tmp; export PATH=/usr/sbin:/usr/bin:/sbin:/bin; {command}")
        job = self.guest.start(f"{self._enter} /bin/sh -ec {inside}")
        deadline = time.monotonic() + BUILD_TIMEOUT_S
        while self._compiler and job.poll() is None and time.monotonic() < deadline:
            self._compiler.serve()
        return job.wait(status, deadline - time.monotonic())

    def use_own_compiler(self) -> None:
        """The host's compiler reads the host's copy of the kernel's headers, not the system's."""
        if self._compiler:
            self._compiler.take_back()
            self._compiler = None

    def start_systemd(self) -> None:
        """As the first process of a PID namespace, which later commands enter."""
        # Without an ID it is a first boot, which asks questions.
        self.guest.write("/mnt/etc/machine-id", b"1" * 32 + b"\n")
        self.guest.write("/mnt/etc/systemd/system/nothing.target", b"[Unit]\n")
        self.guest.run("mount -t cgroup2 none /mnt/sys/fs/cgroup")
        self.guest.start(
            "export container=test; exec unshare -pfm chroot /mnt /bin/sh -c"
            " '/bin/mount -t proc none /proc && exec /lib/systemd/systemd --unit=nothing.target"
            " --show-status=no --default-standard-output=null'"
        )
        pid = self.guest.run("until pidof systemd; do sleep 1; done").stdout.split()[-1]
        self._enter = f"chroot /mnt /usr/bin/nsenter -t {pid} -p -m -r -w"
        self.run("until systemctl -q is-active nothing.target; do sleep 1; done 2>/dev/null")

    def start_service(self) -> None:
        self.run("systemctl daemon-reload && systemctl start offcpu")

    def service_module(self) -> str:
        """The version of the module that the service traces with, running the installed reader."""
        return self.run("""
            until ls -l /proc/$(systemctl show -P MainPID offcpu)/fd | grep -q /dev/offcpu; do
                systemctl -q is-active offcpu
                sleep 1
            done
            [ /proc/$(systemctl show -P MainPID offcpu)/exe -ef /usr/bin/offcpu-read ]
            cat /sys/module/offcpu/version
        """).stdout.strip()

    def put(self, *files: Path) -> str:
        """Copies files in, and returns their names there."""
        for path in files:
            self.guest.write(f"/mnt/tmp/{path.name}", path.read_bytes())
        return " ".join(f"./{path.name}" for path in files)

    def add_second_kernel(self, before_its_hooks: str = "true") -> str:
        """It has nothing in /boot, so DKMS takes it for neither the running nor the newest."""
        release = kernels.find(SECOND_KERNEL).release
        with host.scratch() as folder:
            headers = debian.Suite(debian.USERLAND).download([f"linux-headers-{release}"], folder)
            dpkg = f"dpkg --ignore-depends=linux-image-{release}"
            self.run(f"{dpkg} --unpack {self.put(*headers)}")
        self.run(before_its_hooks.replace("RELEASE", release))
        self.run(f"{dpkg} --configure linux-headers-{release}")
        return release

    def module_version(self, release: str) -> str:
        """Of the module that modprobe would load on that kernel."""
        assert self.run(f"modinfo -k {release} -F vermagic offcpu").stdout.split()[0] == release
        return self.run(f"modinfo -k {release} -F version offcpu").stdout.strip()

    def profile(self) -> str:
        """Traces the system as a new user would. Returns the version of the module that did."""
        self.run("""
            [ ! -e /sys/module/offcpu ]
            rm -f said
            offcpu-read >out.txt 2>said &
            until grep -qs Tracing said; do kill -0 $! || { cat said >&2; exit 1; }; done
            sleep 0.3
            kill -TERM $!
            wait $!
        """)
        records = parse_script(self.run("cat out.txt").stdout)
        assert any(
            record.comm == "sleep" and {"do_nanosleep", "__libc_start_main"} <= set(record.frames)
            for record in records
        )
        return self.run("cat /sys/module/offcpu/version").stdout.strip()

    def traces_of_offcpu(self) -> list[str]:
        """Files that are named after it, or that tell modprobe of it, and the loaded module."""
        return self.run("""
            find / -xdev '(' -path /tmp -o -path /var/log ')' -prune -o -name '*offcpu*' -print
            grep -ls offcpu /lib/modules/*/modules.dep /proc/modules /var/lib/dpkg/status || true
        """).stdout.split()


@contextlib.contextmanager
def boot_system(kernel: Kernel, cmdline: str = "") -> Iterator[System]:
    machine = Machine(memory_mb=2048, disk_image=_disk(kernel), cmdline=cmdline)
    with host.scratch() as folder:
        with boot(kernel, initramfs.create(kernel, folder / "root", ()), machine) as guest:
            yield System(guest, folder)
