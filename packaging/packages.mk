# SPDX-License-Identifier: GPL-2.0
# The source tarball, and the packages that are built from it. They land in $(PACKAGES).

PACKAGES ?= $(BUILD)/packages
NAME := offcpu-$(VERSION)
TARBALL := $(PACKAGES)/$(NAME).tar.gz

DIST := $(wildcard Kbuild Makefile LICENSE *.md setup.cfg .gitignore .clang-* \
	.checkpatch.conf .ci docs include kmod packaging tests tool)

.PHONY: dist deb rpm

# Without git, so that an unpacked tarball makes packages too.
dist:
	@mkdir -p $(PACKAGES)
	find $(DIST) -type f ! -name '*.o' ! -name '.*.cmd' ! -name '*.d' ! -name '*.pyc' | \
		LC_ALL=C sort | \
		tar -czf $(TARBALL) --owner=0 --group=0 --mode=go=u,go-w --transform='s,^,$(NAME)/,' -T -

DEB_TREE := $(BUILD)/deb/$(NAME)

# A new make, because this one's variables would override those of debian/rules.
deb: dist
	rm -rf $(BUILD)/deb
	mkdir -p $(BUILD)/deb
	tar -xzf $(TARBALL) -C $(BUILD)/deb
	cp -R packaging/debian $(DEB_TREE)
	sed -i 's/@VERSION@/$(VERSION)/g; s/@DATE@/'"$$(date -R)/" \
		$(DEB_TREE)/debian/changelog $(DEB_TREE)/debian/offcpu-dkms.prerm
	cd $(DEB_TREE) && MAKEFLAGS= dpkg-buildpackage --build=binary --no-sign $(DEBFLAGS)
	cp $(BUILD)/deb/*.deb $(PACKAGES)

RPM_TOP := $(abspath $(BUILD)/rpm)

# Only a system that is made of RPMs can check what the build requires.
rpm: dist
	rm -rf $(RPM_TOP)
	mkdir -p $(RPM_TOP)
	MAKEFLAGS= rpmbuild -bb packaging/offcpu.spec --define '_topdir $(RPM_TOP)' \
		--define '_sourcedir $(abspath $(PACKAGES))' --define 'offcpu_version $(VERSION)' \
		$(if $(wildcard $(KDIR)/Makefile),--define 'kdir $(abspath $(KDIR))' \
			--define 'kernel $(TARGET_RELEASE)') \
		$$(rpm -q rpm >/dev/null 2>&1 || echo --nodeps) $(RPMFLAGS)
	cp $(RPM_TOP)/RPMS/*/*.rpm $(PACKAGES)
