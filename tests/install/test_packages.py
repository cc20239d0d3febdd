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
    system.start_systemd()
    system.run(f"dpkg -i {system.put(*debs(old))}")
    assert system.profile() == old.version
    system.run("systemctl is-active offcpu", status=3)

    second = system.add_second_kernel()
    assert system.module_version(second) == old.version

    system.start_service()
    assert system.service_module() == old.version
    system.run(f"dpkg -i {system.put(*debs(new))}")
    assert system.service_module() == system.module_version(second) == new.version
    assert not [path for path in system.traces_of_offcpu() if old.version in path]

    system.run("dpkg --purge offcpu offcpu-dkms")
    assert system.traces_of_offcpu() == []


def test_kernel_that_the_module_does_not_fit_is_skipped_and_explained(
    system: System, releases: Releases
) -> None:
    header = "/usr/src/linux-headers-RELEASE/include/generated/autoconf.h"
    spoil = f"printf '#ifdef KBUILD_MODNAME\\n#error too new\\n#endif\\n' >>{header}"
    system.use_own_compiler()
    system.run(spoil.replace("RELEASE", system.release))
    system.run(f"dpkg -i {system.put(*debs(releases[0]))}")
    second = system.add_second_kernel(spoil)
    # What the kernel's own package runs.
    system.run(f"run-parts --exit-on-error --arg={second} /etc/kernel/postinst.d")

    for said in system.run("offcpu-read 1", 1).stderr, system.run("offcpu-read --check", 1).stdout:
        assert f"could not be built for Linux {system.release}" in said and "too new" in said
    assert "too new" in system.run(f"head -n 1 /var/lib/offcpu/{second}.log").stdout

    system.run("dpkg --purge offcpu offcpu-dkms")
    assert system.traces_of_offcpu() == []


def test_rpms_for_one_kernel_need_only_a_base_system(releases: Releases, kernel: Kernel) -> None:
    packages = rpms(releases[0], f"offcpu-kmod-{kernel.release}", kernel)
    needs = {line.split()[0] for line in host.run("rpm", "-qpR", *packages).splitlines()}
    assert needs == EL7_RPMLIB | {"/bin/sh", "kernel-uname-r", "kmod", "offcpu-module"}


def check_rpm_upgrade(system: System, releases: Releases, module: str) -> str:
    """Returns the newer packages' names in the guest. No other package is an RPM, so --nodeps."""
    system.start_systemd()
    old, new = (rpms(source, module, system.guest.kernel) for source in releases)
    system.run(f"rpm --nodeps -U {system.put(*old)}")
    assert system.profile() == releases[0].version
    system.start_service()
    assert system.service_module() == releases[0].version
    # Only now, because the first service to start has systemd empty /tmp.
    names = system.put(*new)
    system.run(f"rpm --nodeps -U {names}")
    assert system.service_module() == releases[1].version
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
    assert system.service_module() == system.module_version(system.release) == releases[1].version
    system.run("rpm -e offcpu offcpu-dkms")
    assert system.traces_of_offcpu() == []
