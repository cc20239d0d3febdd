# SPDX-License-Identifier: GPL-2.0
# Installs from source. docs/install.md is the manual.

VERSION := $(shell sed -n 's/^.define OFFCPU_RELEASE "\(.*\)"/\1/p' include/offcpu.h)

PREFIX ?= /usr/local
BINDIR ?= $(PREFIX)/bin
UDEVDIR ?= $(PREFIX)/lib/udev/rules.d
UNITDIR ?= $(PREFIX)/lib/systemd/system

.PHONY: static install install-reader install-module install-source uninstall dkms-install \
	dkms-remove dkms-forget

# The reader

# debuginfod is loaded at run time, which a static program cannot do safely.
STATIC = BUILD=$(BUILD)/static READER=$(BUILD)/static/offcpu-read LDFLAGS='$(LDFLAGS) -static' \
	WITHOUT='$(WITHOUT) debuginfod'

static:
	+$(MAKE) --no-print-directory $(STATIC) $(BUILD)/static/offcpu-read

$(BUILD)/offcpu-read.1: $(READER) packaging/manual.awk packaging/offcpu-read.1.in
	$(abspath $(READER)) --help | awk -v version=$(VERSION) -f packaging/manual.awk \
		- packaging/offcpu-read.1.in >$@.new
	mv $@.new $@

TO_READER = $(DESTDIR)$(BINDIR)/offcpu-read
TO_HEADER = $(DESTDIR)$(PREFIX)/include/offcpu.h
TO_MANUAL = $(DESTDIR)$(PREFIX)/share/man/man1/offcpu-read.1
TO_COMPLETION = $(DESTDIR)$(PREFIX)/share/bash-completion/completions/offcpu-read
TO_RULE = $(DESTDIR)$(UDEVDIR)/60-offcpu.rules
TO_UNIT = $(DESTDIR)$(UNITDIR)/offcpu.service

install-reader: $(READER) $(BUILD)/offcpu-read.1
	install -D -m 755 $(READER) $(TO_READER)
	install -D -m 644 include/offcpu.h $(TO_HEADER)
	install -D -m 644 $(BUILD)/offcpu-read.1 $(TO_MANUAL)
	install -D -m 644 packaging/completion.bash $(TO_COMPLETION)
	install -D -m 644 packaging/offcpu.rules $(TO_RULE)
ifneq ($(wildcard packaging/offcpu.service),)
	install -D -m 644 packaging/offcpu.service $(TO_UNIT)
	sed -i 's|=[^ ]*offcpu-read |=$(BINDIR)/offcpu-read |' $(TO_UNIT)
endif

# The module, for one kernel

TO_MODULE = $(DESTDIR)/lib/modules/$(TARGET_RELEASE)/extra/offcpu.ko

install: install-reader install-module

install-module: offcpu.ko
	install -D -m 644 offcpu.ko $(TO_MODULE)
	$(if $(DESTDIR),,depmod $(TARGET_RELEASE))
	$(if $(DESTDIR),,packaging/switch-module)

uninstall:
	rm -f $(TO_READER) $(TO_HEADER) $(TO_MANUAL) $(TO_COMPLETION) $(TO_RULE) $(TO_UNIT)
	@# DKMS may use the same folder, and what it put there is for dkms-remove.
	@if [ -z "$(DESTDIR)" ] && [ -d /var/lib/dkms/offcpu ]; then \
		echo "DKMS manages the module: \`make dkms-remove\` removes it."; \
	elif [ -e "$(TO_MODULE)" ]; then \
		rm -v "$(TO_MODULE)" $(if $(DESTDIR),,&& depmod $(TARGET_RELEASE) && \
			packaging/switch-module remove); \
	fi

# The module, for every kernel

MODULE_SOURCES = Kbuild $(wildcard include/*.h) $(wildcard kmod/*.[ch] kmod/*/*.[ch] kmod/*/*/*.[ch])
TO_SOURCE = $(DESTDIR)/usr/src/offcpu-$(VERSION)
TO_SCRIPTS = $(DESTDIR)/usr/lib/offcpu
# What Debian and EL7 run for a new kernel, Debian for new headers, and later RHELs for a new kernel.
TO_HOOKS = $(addprefix $(DESTDIR),/etc/kernel/postinst.d/offcpu /etc/kernel/header_postinst.d/offcpu \
	/usr/lib/kernel/install.d/41-offcpu.install)

install-source:
	@for file in $(MODULE_SOURCES); do install -D -m 644 $$file $(TO_SOURCE)/$$file || exit; done
	install -m 644 packaging/dkms.conf $(TO_SOURCE)
	install -m 755 kmod/compat/features.sh $(TO_SOURCE)/kmod/compat
	install -d $(TO_SCRIPTS) $(dir $(TO_HOOKS))
	install -m 755 packaging/build-modules packaging/switch-module $(TO_SCRIPTS)
	sed -i 's/@VERSION@/$(VERSION)/' $(TO_SOURCE)/dkms.conf $(TO_SCRIPTS)/build-modules
	for hook in $(TO_HOOKS); do ln -sf /usr/lib/offcpu/build-modules $$hook || exit; done

# Any version may be there from before, this one with other sources included.
dkms-install:
	@$(CHECK_HEADERS)
	+$(MAKE) --no-print-directory dkms-forget
	+$(MAKE) --no-print-directory install-source
	dkms install -m offcpu -v $(VERSION) -k $(TARGET_RELEASE)
	$(TO_SCRIPTS)/build-modules
	$(TO_SCRIPTS)/switch-module

dkms-remove: dkms-forget
	packaging/switch-module remove

dkms-forget:
	@command -v dkms >/dev/null || { \
		echo "There is no dkms. Install the package of that name (on RHEL, from EPEL)," \
			"and run this as root." >&2; \
		exit 1; }
	@if dpkg -S '/usr/src/offcpu-*/dkms.conf' || rpm -q offcpu-dkms; then \
		echo "The package offcpu-dkms manages the module. Remove that first." >&3; \
		exit 1; \
	fi 3>&2 >/dev/null 2>&1
	@for source in /var/lib/dkms/offcpu/*/source; do \
		version=$$(basename $$(dirname $$source)); \
		[ -L $$source ] || continue; \
		dkms remove -m offcpu -v $$version --all && rm -rf /usr/src/offcpu-$$version || exit; \
	done
	rm -rf $(TO_HOOKS) $(TO_SCRIPTS) /var/lib/offcpu
