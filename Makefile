# SPDX-License-Identifier: GPL-2.0
# Builds offcpu.ko and offcpu-read. The module's own rules are in Kbuild.

KDIR ?= /lib/modules/$(shell uname -r)/build
BUILD ?= build
READER ?= offcpu-read
CFLAGS ?= -O2 -g

.PHONY: all offcpu.ko unit clean FORCE
all: $(READER) offcpu.ko

# The module

# The kernel chooses its compiler, unless the user does.
KBUILD = $(MAKE) -C $(KDIR) M=$(CURDIR)
TARGET_RELEASE = $(shell sed -n 's/.*UTS_RELEASE "\(.*\)"/\1/p' $(KDIR)/include/generated/utsrelease.h)

CHECK_HEADERS = test -f $(KDIR)/Makefile || { \
	echo "There are no kernel headers in $(KDIR). Install linux-headers-\$$(uname -r)" \
		"(Debian, Ubuntu) or kernel-devel-\$$(uname -r) (RHEL), or name them with KDIR=." >&2; \
	exit 1; }

offcpu.ko:
	@$(CHECK_HEADERS)
	+$(KBUILD) modules

# The reader

TOOL_SRCS := $(wildcard tool/*/*.c tool/*/*/*.c)
TOOL_OBJS := $(TOOL_SRCS:%.c=$(BUILD)/%.o)
WARNINGS := -Wall -Wextra -Wshadow -Wno-unused-parameter -Wno-missing-field-initializers \
	-Wno-missing-braces -Wmissing-prototypes -Wdeclaration-after-statement $(if $(WERROR),-Werror)

# Says which libraries are there. WITHOUT="libdw liblzma" leaves optional ones out.
$(BUILD)/libraries.mk: FORCE
	@mkdir -p $(@D)
	@WITHOUT="$(WITHOUT)" tool/libraries.sh $@ $(CC) $(CPPFLAGS) $(CFLAGS) $(LDFLAGS)

WITHOUT_READER := offcpu.ko install-module install-source uninstall dkms-% static dist deb rpm clean
ifneq ($(filter-out $(WITHOUT_READER),$(or $(MAKECMDGOALS),all)),)
-include $(BUILD)/libraries.mk
endif

TOOL_CPPFLAGS := -std=gnu99 -D_GNU_SOURCE -iquote include -iquote tool -iquote $(BUILD) \
	$(LIBRARY_CPPFLAGS) $(CPPFLAGS)
TOOL_LIBS := $(LIBRARY_LIBS) -lm -pthread $(LDLIBS)

define compile
	@test -z "$(LIBRARIES_MISSING)" || { echo "$(LIBRARIES_MISSING)" >&2; exit 1; }
	@mkdir -p $(@D)
	$(CC) $(TOOL_CPPFLAGS) $(WARNINGS) $(1) -pthread -MMD -MP -c -o $@ $<
endef

$(BUILD)/tool/%.o: tool/%.c $(BUILD)/libraries.mk
	$(call compile,$(CFLAGS))

GENERATED := $(BUILD)/syscall_tables.h

$(GENERATED): tool/symbolize/name/syscalls.sh $(BUILD)/libraries.mk
	tool/symbolize/name/syscalls.sh $(CC) $(CPPFLAGS) $(CFLAGS) >$@

# What the compiler's own lists of dependencies lack.
objects = $(BUILD)/tool/$(1).o $(BUILD)/sanitized/tool/$(1).o $(BUILD)/fuzz/tool/$(1).o
$(call objects,symbolize/name/syscall): $(GENERATED)
$(call objects,analysis/cause_table): tool/analysis/builtin.causes
$(call objects,view/flame): $(wildcard tool/view/page/*.js tool/view/page/*.html)

$(READER): $(TOOL_OBJS)
	$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(TOOL_LIBS)

# Unit tests, under the sanitizers

SANITIZE := -O1 -g -fsanitize=address,undefined -fno-sanitize-recover=all
UNIT_MAINS := $(wildcard tests/unit/test_*.c)
UNIT_SHARED := $(filter-out tool/cli/main.c,$(TOOL_SRCS)) \
	$(filter-out $(UNIT_MAINS),$(wildcard tests/unit/*.c))
UNIT_OBJS := $(patsubst %.c,$(BUILD)/sanitized/%.o,tool/cli/main.c $(UNIT_SHARED) $(UNIT_MAINS) \
	$(wildcard tests/tasks/*.c))

unit: $(UNIT_MAINS:tests/unit/%.c=$(BUILD)/unit/%) $(BUILD)/sanitized/offcpu-read \
	$(BUILD)/sanitized/read_tasks

$(UNIT_OBJS): $(BUILD)/sanitized/%.o: %.c $(BUILD)/libraries.mk
	$(call compile,$(SANITIZE))

$(BUILD)/unit/%: $(BUILD)/sanitized/tests/unit/%.o $(UNIT_SHARED:%.c=$(BUILD)/sanitized/%.o)
	@mkdir -p $(@D)
	$(CC) $(SANITIZE) $(LDFLAGS) -o $@ $^ $(TOOL_LIBS) -lcmocka

$(BUILD)/sanitized/offcpu-read: $(TOOL_SRCS:%.c=$(BUILD)/sanitized/%.o)
	$(CC) $(SANITIZE) $(LDFLAGS) -o $@ $^ $(TOOL_LIBS)

$(BUILD)/sanitized/read_tasks: $(patsubst %.c,$(BUILD)/sanitized/%.o,tests/tasks/read_tasks.c \
	$(filter-out tool/cli/main.c,$(TOOL_SRCS)))
	$(CC) $(SANITIZE) $(LDFLAGS) -o $@ $^ $(TOOL_LIBS)

-include $(TOOL_OBJS:.o=.d) $(UNIT_OBJS:.o=.d)

# By name, because kbuild's own clean needs the headers and would sweep the whole tree.
clean:
	rm -rf $(BUILD) $(READER) offcpu.ko offcpu.o offcpu.mod* offcpu-features.h .*.cmd .*.o \
		.tmp_versions Module.symvers modules.order built-in.o
	find kmod \( -name '*.o' -o -name '.*.cmd' -o -name '.*.d' \) -delete

include packaging/install.mk packaging/packages.mk
-include tests/tests.mk tests/fuzz/fuzz.mk
