# SPDX-License-Identifier: GPL-2.0
"""Installing from source, and what is said when the module cannot be built or loaded."""

from collections.abc import Callable
from pathlib import Path

import pytest

from vm import build, host, kernels
from vm.kernels import Kernel

from .source import Source, tarball
from .system import SECOND_KERNEL, System, boot_system


def put_static_reader(system: System) -> None:
    build.make("static")
    system.run(f"install {system.put(host.BUILD / 'static/offcpu-read')} /usr/bin")


def refusal(system: System, module: bytes) -> str:
    """What the reader says when this is the installed module."""
    put_static_reader(system)
    system.guest.write(f"/mnt/lib/modules/{system.release}/extra/offcpu.ko", module)
    return system.run("depmod; offcpu-read 1", status=1).stderr


@pytest.mark.parametrize("get", [Source.from_clone, Source.from_tarball])
def test_make_install_needs_no_checkout(system: System, get: Callable[[Path], Source]) -> None:
    kernel = system.guest.kernel
    with host.scratch() as folder:
        source, stage = get(folder / "source"), folder / "stage"
        where = (f"DESTDIR={stage}", "PREFIX=/usr", f"KDIR={kernel.kdir}", *kernel.make_args)
        source.make("install", *where)
        host.run("tar", "-cf", folder / "stage.tar", "-C", stage, ".")
        system.run(f"tar -xf {system.put(folder / 'stage.tar')} -C / && depmod")
        assert system.profile() == source.version

        source.make("uninstall", *where)
        assert [path for path in stage.rglob("*") if not path.is_dir()] == []


def test_make_dkms_install_and_remove(system: System) -> None:
    put_static_reader(system)
    assert "/usr/lib/offcpu/build-modules" in system.run("offcpu-read 1", status=1).stderr
    system.run(f"tar -xf {system.put(tarball())} && make -C offcpu-*/ dkms-install")
    assert system.profile() == Source(host.TOP).version
    system.run("make -C offcpu-*/ dkms-remove")
    assert system.traces_of_offcpu() == ["/usr/bin/offcpu-read"]


def test_module_for_another_kernel_asks_for_a_new_build(system: System) -> None:
    message = refusal(system, build.module(kernels.find(SECOND_KERNEL)))
    assert "another kernel" in message and "dkms-install" in message


# Secure Boot turns on one or the other, according to the distribution.
@pytest.mark.parametrize("cmdline", ["module.sig_enforce=1", "lockdown=integrity"])
def test_unsigned_module_asks_for_a_key(kernel: Kernel, cmdline: str) -> None:
    with boot_system(kernel, cmdline) as system:
        system.run("mount -t securityfs none /sys/kernel/security")
        assert "mokutil --import" in refusal(system, build.module(kernel))


def test_missing_headers_name_their_package(tmp_path: Path) -> None:
    with pytest.raises(host.HarnessError, match="Install linux-headers-.* or kernel-devel-"):
        Source.from_tarball(tmp_path / "source").make("offcpu.ko", f"KDIR={tmp_path}")


@pytest.mark.parametrize("compiler", ["no-such-gcc", "gcc -ansi -pedantic-errors"])
def test_wrong_compiler_asks_for_the_kernels(kernel: Kernel, tmp_path: Path, compiler: str) -> None:
    source = Source.from_tarball(tmp_path / "source")
    with pytest.raises(host.HarnessError, match="use the compiler that built that kernel"):
        source.make("offcpu.ko", f"KDIR={kernel.kdir}", f"CC={compiler}")


def test_wrong_probe_prototype_stops_the_build(kernel: Kernel, tmp_path: Path) -> None:
    source = Source.from_tarball(tmp_path / "source")
    probes = source.tree / "kmod/probes/probes.c"
    probes.write_text(probes.read_text().replace("pid_t old_pid", "long old_pid"))
    with pytest.raises(host.HarnessError, match="does not fit .* sched_process_exec"):
        source.make("offcpu.ko", f"KDIR={kernel.kdir}", *kernel.make_args)


def test_incomplete_static_library_is_named_as_the_reason(tmp_path: Path) -> None:
    source = Source.from_tarball(tmp_path / "source")
    (tmp_path / "libelf.a").write_bytes(b"!<arch>\n")
    with pytest.raises(host.HarnessError, match="undefined reference to elf_.*--without static"):
        source.make("static", f"LDFLAGS=-L{tmp_path}")
