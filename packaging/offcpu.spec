# SPDX-License-Identifier: GPL-2.0
# `make rpm` defines offcpu_version, and kernel and kdir if it has a kernel's headers.

# A static reader needs no libunwind, which EL8 has only in EPEL.
%bcond_without static

# What EL7's rpm can unpack and EL8's can verify, wherever the packages are built.
%global _binary_payload w9.gzdio
%global _binary_filedigest_algorithm 8
%global _build_id_links none
%global debug_package %{nil}

%if %{with static}
%global reader BUILD=build/static READER=build/static/offcpu-read LDFLAGS=-static WITHOUT=debuginfod
%endif

Name: offcpu
Version: %{offcpu_version}
Release: 1
Summary: Show where threads wait while they are off the CPU
License: GPL-2.0-only
Source0: offcpu-%{version}.tar.gz
BuildRequires: gcc make elfutils-libelf-devel libunwind-devel ncurses-devel zlib-devel
Requires: offcpu-module = %{version}

%description
offcpu-read shows where threads wait, for how long and for whom, with their
kernel and user stacks. It reads them from a kernel module, and needs no BPF.

%package dkms
Summary: Source of the offcpu kernel module, for DKMS
BuildArch: noarch
Provides: offcpu-module = %{version}
Requires: dkms gcc make kernel-devel elfutils-libelf-devel
Requires(preun): dkms

%description dkms
DKMS builds the offcpu module from this source for each kernel that is installed.

%if %{defined kernel}
%package kmod-%{kernel}
Summary: The offcpu kernel module, built for Linux %{kernel}
Provides: offcpu-module = %{version}
# A version has one hyphen at most, as the release of a kernel that came in an RPM does.
Requires: kernel-uname-r = %(echo %{kernel} | sed 's,-,_,2g')
Requires: kmod
Conflicts: offcpu-dkms
AutoReqProv: no

%description kmod-%{kernel}
The offcpu module for one kernel. It needs neither DKMS nor a compiler.
%endif

%prep
%setup -q

%build
make %{?_smp_mflags} %{?reader} %{?with_static:build/static/}offcpu-read
%if %{defined kernel}
make %{?_smp_mflags} KDIR=%{kdir} %{?kernel_flags} offcpu.ko
%endif

%install
make %{?reader} DESTDIR=%{buildroot} PREFIX=/usr install-reader install-source
strip %{buildroot}/usr/bin/offcpu-read
%if %{defined kernel}
install -D -m 644 offcpu.ko %{buildroot}/lib/modules/%{kernel}/extra/offcpu/offcpu.ko
install -m 755 packaging/switch-module %{buildroot}/lib/modules/%{kernel}/extra/offcpu
strip --strip-debug %{buildroot}/lib/modules/%{kernel}/extra/offcpu/offcpu.ko
%endif

%preun
[ "$1" != 0 ] || [ ! -d /run/systemd/system ] || systemctl stop offcpu.service || :
[ "$1" != 0 ] || systemctl --no-reload disable offcpu.service >/dev/null 2>&1 || :

%posttrans
[ ! -d /run/systemd/system ] || { systemctl daemon-reload && systemctl try-restart offcpu.service; } || :

# An upgrade runs the old package's preun after the new one's post, and may keep the version.
# So preun always removes its own build, and the new one is made once all that is over.
%preun dkms
[ "$1" != 0 ] || /usr/lib/offcpu/switch-module remove
dkms remove -m offcpu -v %{version} --all || :
rm -rf /var/lib/offcpu

%posttrans dkms
/usr/lib/offcpu/build-modules
/usr/lib/offcpu/switch-module
[ -e "/lib/modules/$(uname -r)/build/Makefile" ] ||
	echo "offcpu: the running kernel has no headers. Install kernel-devel-$(uname -r)." >&2

# Headers can come after their kernel. In an upgrade of this package, posttrans builds.
%triggerin dkms -- kernel-devel
[ "$1" != 1 ] || /usr/lib/offcpu/build-modules

%if %{defined kernel}
%post kmod-%{kernel}
/sbin/depmod %{kernel}

%preun kmod-%{kernel}
/lib/modules/%{kernel}/extra/offcpu/switch-module unlink
[ "$1" != 0 ] || [ "$(uname -r)" != %{kernel} ] ||
	/lib/modules/%{kernel}/extra/offcpu/switch-module remove

%postun kmod-%{kernel}
[ ! -e /lib/modules/%{kernel}/modules.dep ] || /sbin/depmod %{kernel}

%posttrans kmod-%{kernel}
[ "$(uname -r)" != %{kernel} ] || /lib/modules/%{kernel}/extra/offcpu/switch-module

%files kmod-%{kernel}
/lib/modules/%{kernel}/extra/offcpu
%endif

%files
%license LICENSE
%doc CHANGELOG.md docs/*.md
/usr/bin/offcpu-read
/usr/include/offcpu.h
/usr/lib/systemd/system/offcpu.service
/usr/lib/udev/rules.d/60-offcpu.rules
/usr/share/bash-completion/completions/offcpu-read
/usr/share/man/man1/offcpu-read.1*

%files dkms
/etc/kernel/header_postinst.d/offcpu
/etc/kernel/postinst.d/offcpu
/usr/lib/kernel/install.d/41-offcpu.install
/usr/lib/offcpu
/usr/src/offcpu-%{version}
