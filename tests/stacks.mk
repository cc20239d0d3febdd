# SPDX-License-Identifier: GPL-2.0
# The programs whose stacks are tested, each in the ways that it can be built, and `make test-real`.

STACKS := build/stacks
STACKS_SRC := tests/workloads/stacks
OBJCOPY ?= objcopy
# As distributions build, except that each function stays a frame under its own name.
STOCK_FLAGS := -O2 -g -Wall -Wextra $(if $(WERROR),-Werror) -D_GNU_SOURCE -fomit-frame-pointer \
	-fno-optimize-sibling-calls -fno-ipa-icf -fno-reorder-blocks-and-partition -pthread \
	$(STOCK_ARCH_FLAGS)
STOCK_DEPS := $(STACKS_SRC)/doze.h tests/stacks.mk

NO_EH_FRAME := -fno-asynchronous-unwind-tables -fno-unwind-tables
FLAGS_pie := -fPIE -pie
FLAGS_fixed := -fno-PIE -no-pie
FLAGS_static := -static
FLAGS_lld := -fuse-ld=lld
FLAGS_32 := -m32 -idirafter /usr/include/x86_64-linux-gnu
FLAGS_no-header := -Wl,--no-eh-frame-hdr
FLAGS_debug-frame := $(NO_EH_FRAME)
FLAGS_frame-pointers := -g0 $(NO_EH_FRAME) -fno-omit-frame-pointer
FLAGS_no-tables := -g0 $(NO_EH_FRAME)
FLAGS_no-id := -Wl,--build-id=none
# The same code at the same addresses, under other names.
FLAGS_renamed := -Douter=wrong_outer -Dinner=wrong_inner
# Only outer() outlasts stripping, and lies nearest below the others.
FLAGS_exported := -Wl,--export-dynamic-symbol=outer -fno-toplevel-reorder

define stock_cc
	@mkdir -p $(@D)
	$(CC) -std=gnu99 $(STOCK_FLAGS) -Wl,--build-id -o $@ $< $(1)
endef

$(STACKS)/%: $(STACKS_SRC)/%.c $(STOCK_DEPS)
	$(call stock_cc,-ldl)

# On arm64 only its own frame pointer leads on from a caller of code without tables.
build/arm64/stacks/jit: STOCK_FLAGS += -fno-omit-frame-pointer

CHAINS := pie fixed static lld 32 no-header debug-frame frame-pointers no-tables no-id renamed \
	exported
$(CHAINS:%=$(STACKS)/chain-%): $(STACKS)/chain-%: $(STACKS_SRC)/chain.c $(STOCK_DEPS)
	$(call stock_cc,$(FLAGS_$*))

$(STACKS)/contexts-%: $(STACKS_SRC)/contexts.c $(STOCK_DEPS)
	$(call stock_cc,$(FLAGS_$*))

$(STACKS)/odd_code $(STACKS)/zero_fp: $(STACKS_SRC)/odd_code.h
$(STACKS)/odd_code: STOCK_FLAGS += -fno-omit-frame-pointer \
	-Dwith_long_name=_Z1120$(shell printf 'abcdefghij%.0s' $$(seq 112))v

# As on Alpine, the C library has no tables of either kind.
$(STACKS)/primitives-musl $(STACKS)/primitives-musl-static: $(STACKS_SRC)/primitives.c $(STOCK_DEPS)
	@mkdir -p $(@D)
	musl-gcc -std=gnu99 $(STOCK_FLAGS) '-D__always_inline=inline' -Wl,--strip-debug \
		$(if $(filter %-static,$@),-static) -o $@ $<

# Stripped and with its symbols exported, as a static uWSGI is. PYTHON_LIBRARY is a libpython*.a.
$(STACKS)/embeds_python: $(STACKS_SRC)/embeds_python.c $(STOCK_DEPS)
	$(call stock_cc,-s -no-pie -rdynamic $(PYTHON_LIBRARY) -lm -lz -l:libexpat.so.1)

$(STACKS)/plugin-%.so: $(STACKS_SRC)/plugin.c $(STOCK_DEPS)
	$(call stock_cc,-shared -fPIC -Din_plugin=in_$*)

$(STACKS)/loops.so: $(STACKS_SRC)/loops.S $(STOCK_DEPS)
	$(call stock_cc,-shared)

$(STACKS)/%.debug: $(STACKS)/%
	$(OBJCOPY) --only-keep-debug --compress-debug-sections $< $@

$(STACKS)/%.zstd: $(STACKS)/%
	$(OBJCOPY) --compress-debug-sections=zstd $< $@

$(STACKS)/%.stripped: $(STACKS)/%
	$(OBJCOPY) --strip-all $< $@

$(STACKS)/%.linked: $(STACKS)/% $(STACKS)/%.debug
	$(OBJCOPY) --strip-all --add-gnu-debuglink=$<.debug $< $@

# As on Fedora, the inner table has only what .dynsym lacks.
$(STACKS)/%.mini: $(STACKS)/% $(STACKS)/%.debug
	$(OBJCOPY) --strip-debug --strip-symbol=outer $<.debug $@.symbols
	xz -f $@.symbols
	$(OBJCOPY) --strip-all --add-section .gnu_debugdata=$@.symbols.xz $< $@

# As in Debian's debug packages, what two programs have in common lies in a third file.
$(STACKS)/chain-pie.dwz: $(STACKS)/chain-pie $(STACKS)/chain-fixed
	cp $< $@.1 && cp $(word 2,$^) $@.2
	dwz -m $(@D)/shared.debug -M /shared.debug $@.1 $@.2
	mv $@.1 $@

$(STACKS)/names-c++: $(STACKS_SRC)/names.cc $(STOCK_DEPS)
	@mkdir -p $(@D)
	$(CXX) $(STOCK_FLAGS) -fno-exceptions -Wl,--as-needed -o $@ $<

$(STACKS)/names-rust $(STACKS)/names-rust-v0: $(STACKS_SRC)/names.rs tests/stacks.mk
	@mkdir -p $(@D)
	rustc -C opt-level=1 -C strip=debuginfo -C link-arg=-static-libgcc \
		-C target-feature=+crt-static $(if $(filter %-v0,$@),-C symbol-mangling-version=v0) \
		-o $@ $<

GO_BUILD = CGO_ENABLED=0 GOCACHE=$(CURDIR)/build/go-cache go build -o $@

$(STACKS)/names-go: $(STACKS_SRC)/names.go tests/stacks.mk
	$(GO_BUILD) -ldflags='-s -w' $<

$(STACKS)/server-go: tests/real/server.go tests/stacks.mk
	$(GO_BUILD) $<

$(STACKS)/goroutines: tests/workloads/stacks/goroutines.go tests/stacks.mk
	$(GO_BUILD) -ldflags='-s -w' $<

$(STACKS)/goroutines-pie-cgo: tests/workloads/stacks/goroutines.go tests/stacks.mk
	$(subst CGO_ENABLED=0,CGO_ENABLED=1,$(GO_BUILD)) -buildmode=pie -ldflags='-s -w -linkmode=external' $<

$(STACKS)/orders-go: tests/workloads/stacks/orders.go tests/stacks.mk
	$(GO_BUILD) $<

$(STACKS)/proxy-go: tests/real/troubled/proxy.go tests/stacks.mk
	$(GO_BUILD) $<

$(STACKS)/Pooled.class: tests/real/troubled/Pooled.java tests/stacks.mk
	javac --release 11 -d $(@D) $<

$(STACKS)/Server.class: tests/real/Server.java tests/stacks.mk
	javac --release 11 -d $(@D) $<

JDK_HOME = $(dir $(realpath $(shell command -v javac)))..

$(STACKS)/Frames.class $(STACKS)/Deadlocks.class $(STACKS)/Churn.class: $(STACKS)/%.class: \
		$(STACKS_SRC)/%.java tests/stacks.mk
	javac --release 8 -Xlint:-options -d $(@D) $<

$(STACKS)/libframes.so: $(STACKS_SRC)/frames_jni.c $(STOCK_DEPS)
	$(call stock_cc,-shared -fPIC -I$(JDK_HOME)/include -I$(JDK_HOME)/include/linux)

# The host's JDK, with only what the scenarios need. Its archive of classes halves each start.
$(STACKS)/jdk.tar:
	rm -rf $@.d
	$(JDK_HOME)/bin/jlink --add-modules java.base,jdk.jcmd --output $@.d
	$@.d/bin/java -Xshare:dump
	tar -C $@.d -cf $@ .
	rm -rf $@.d

.PRECIOUS: $(STACKS)/%.debug

unit: $(addprefix $(STACKS)/,chain-pie chain-32 chain-debug-frame chain-exported.mini \
	chain-pie.dwz chain-no-id chain-no-id.linked chain-no-id.debug names-go loops.so)

.PHONY: test-runtimes test-real test-incidents
test-runtimes:
	@tests/vm/need runtimes
	@$(HARNESS) -m vm.suite --only=tests/runtimes --kernel='$(KERNEL)' --pattern='$(T)' --jobs=1

test-incidents:
	@tests/vm/need test
	@rm -rf build/incidents
	@$(HARNESS) -m vm.suite --only=tests/incidents --kernel='$(KERNEL)' --pattern='$(T)' \
		--jobs=$(or $(JOBS),1); status=$$?; \
		cat build/incidents/*.grade | awk '{ print; n[$$1]++; n[$$2]++ } END { printf \
		"Score: %d of %d right, %d missed, %d misleading; %d false alarms\n", \
		n["right"], NR, n["missed"], n["misleading"], n["alarm"] }'; exit $$status

test-real:
	@tests/vm/need real
	@rm -rf build/real
	@$(HARNESS) -m vm.suite --only=tests/real --kernel='$(or $(KERNEL),6.1)' --pattern='$(T)' \
		--jobs=$(or $(JOBS),1); status=$$?; \
		test -d build/real || exit $$status; \
		echo '| server | records | all | busy | offcputime | threads compared |'; \
		cat build/real/*; exit $$status
