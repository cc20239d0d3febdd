# SPDX-License-Identifier: GPL-2.0
"""The debs and the RPMs, from installation to removal."""

from pathlib import Path

from vm import host
from vm.kernels import Kernel

from .source import Source
from .system import System

Releases = tuple[Source, Source]

# What rpm 4.11 can do, of what newer ones ask for.
EL7_RPMLIB = {
    "rpmlib(CompressedFileNames)", "rpmlib(FileDigests)", "rpmlib(PayloadFilesHavePrefix)",
}


def debs(source: Source) -> list[Path]:
    return [source.deb("offcpu"), source.deb("offcpu-dkms")]


def rpms(source: Source, module: str, kernel: Kernel) -> list[Path]:
    return [source.rpm("offcpu", kernel), source.rpm(module, kernel)]


def test_debs_are_lintian_clean(releases: Releases) -> None:
    packages = debs(releases[0])
    assert host.run("lintian", "--display-info", "--fail-on=error,warning", *packages) == ""


def test_debs_follow_kernels_upgrade_and_leave_nothing(system: System, releases: Releases) -> None:
    old, new = releases
    system.run(f"dpkg -i {system.put(*debs(old))}")
    assert system.profile() == old.version

    second = system.add_second_kernel()
    assert system.module_version(second) == old.version

    system.run(f"dpkg -i {system.put(*debs(new))}")
    assert system.profile() == system.module_version(second) == new.version
    assert not [path for path in system.traces_of_offcpu() if old.version in path]

    system.run("dpkg --purge offcpu offcpu-dkms")
    assert system.traces_of_offcpu() == []


def test_rpms_for_one_kernel_need_only_a_base_system(releases: Releases, kernel: Kernel) -> None:
    packages = rpms(releases[0], f"offcpu-kmod-{kernel.release}", kernel)
    needs = {line.split()[0] for line in host.run("rpm", "-qpR", *packages).splitlines()}
    assert needs == EL7_RPMLIB | {"/bin/sh", "kernel-uname-r", "kmod", "offcpu-module"}


def check_rpm_upgrade(system: System, releases: Releases, module: str) -> str:
    """Returns the newer packages' names in the guest. No other package is an RPM, so --nodeps."""
    for source in releases:
        names = system.put(*rpms(source, module, system.guest.kernel))
        system.run(f"rpm --nodeps -U {names}")
        assert system.profile() == source.version
    assert not [path for path in system.traces_of_offcpu() if releases[0].version in path]
    return names


def test_rpms_for_one_kernel_upgrade_and_leave_nothing(system: System, releases: Releases) -> None:
    module = f"offcpu-kmod-{system.release}"
    check_rpm_upgrade(system, releases, module)
    system.run(f"rpm -e offcpu {module}")
    assert system.traces_of_offcpu() == []


def test_rpms_for_dkms_upgrade_and_leave_nothing(system: System, releases: Releases) -> None:
    names = check_rpm_upgrade(system, releases, "offcpu-dkms")
    # As for a new release of the same version, the old preun runs after the new files are there.
    system.run(f"rpm --nodeps --reinstall {names}")
    assert system.profile() == releases[1].version
    system.run("rpm -e offcpu offcpu-dkms")
    assert system.traces_of_offcpu() == []
