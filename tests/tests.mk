# SPDX-License-Identifier: GPL-2.0
# Tests, the demo, the benchmark and lint. docs/testing.md is their manual.

# The distribution's Python, which sees the distribution's pytest.
PYTHON ?= /usr/bin/python3
HARNESS := PYTHONPATH=tests $(PYTHON) -B
export KERNEL_CC

GUEST_BUILD := build/guest
GUEST_CPPFLAGS := -std=gnu99 -D_GNU_SOURCE -Iinclude
GUEST_CFLAGS := $(GUEST_CPPFLAGS) -O2 -g -Wall -Wextra -Wno-missing-field-initializers \
	$(if $(WERROR),-Werror)
WORKLOAD_SRCS := $(wildcard tests/workloads/*.c)
# Scenarios expect each function of a workload as a frame under its own name.
WORKLOAD_CFLAGS := -fno-omit-frame-pointer -mno-omit-leaf-frame-pointer -fno-optimize-sibling-calls \
	-fno-shrink-wrap -fno-ipa-icf -fno-reorder-blocks-and-partition -pthread

.PHONY: guest-programs
guest-programs: $(GUEST_BUILD)/agent $(WORKLOAD_SRCS:tests/workloads/%.c=$(GUEST_BUILD)/%)

$(GUEST_BUILD)/agent: tests/vm/agent.c tests/tests.mk
	@mkdir -p $(@D)
	$(CC) $(GUEST_CFLAGS) -static -o $@ $<

$(GUEST_BUILD)/%: tests/workloads/%.c $(wildcard tests/workloads/*.h) include/offcpu.h tests/tests.mk
	@mkdir -p $(@D)
	$(CC) $(GUEST_CFLAGS) $(WORKLOAD_CFLAGS) -o $@ $<

.PHONY: test test-slow test-debug stress test-matrix test-install demo bench
test:
	@tests/vm/need test
	@$(HARNESS) -m vm.suite --markers='not slow' --kernel='$(KERNEL)' --pattern='$(T)' \
		$(JOBS:%=--jobs=%)

test-slow:
	@tests/vm/need slow
	@$(HARNESS) -m vm.suite --markers=slow --kernel='$(KERNEL)' --pattern='$(T)' \
		$(JOBS:%=--jobs=%)

test-matrix:
	@tests/vm/need matrix
	@$(HARNESS) -m vm.suite --only=tests/guest --kernel=all --pattern='$(T)' $(JOBS:%=--jobs=%)

test-debug:
	@tests/vm/need test
	@$(HARNESS) -m vm.suite --only=tests/guest --kernel=debug --pattern='$(T)' $(JOBS:%=--jobs=%)

MINUTES ?= 30
stress:
	@tests/vm/need guest
	@$(HARNESS) -m stress.run --kernel='$(KERNEL)' --minutes=$(MINUTES)

test-install:
	@tests/vm/need install
	@$(HARNESS) -m vm.suite --only=tests/install --kernel=6.1 --pattern='$(T)' --jobs=1

demo:
	@tests/vm/need guest
	@$(HARNESS) -m vm.demo --kernel='$(KERNEL)'

bench:
	@tests/vm/need bench
	@$(HARNESS) -m bench.run --kernel='$(KERNEL)' --pattern='$(T)' $(if $(PROFILE),--profile)

$(BUILD)/bench/replay_rings: tests/bench/replay_rings.c $(filter-out %/main.o,$(TOOL_OBJS))
	@mkdir -p $(@D)
	$(CC) $(TOOL_CPPFLAGS) $(WARNINGS) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(TOOL_LIBS)

C_FILES = $(sort $(shell find include kmod tool tests -name '*.[ch]' ! -name '*.mod.c'))
SHELL_FILES = $(shell grep -rlE '^.!/bin/(busybox )?(ba)?sh' .ci kmod packaging tool tests) packaging/completion.bash
PYTHON_FILES = $(shell find tests -name '*.py')
LINTS := format tidy checkpatch module arm64 musl warnings shell python script

.PHONY: format lint lint-tools $(LINTS:%=lint-%)
format: lint-tools
	clang-format -i $(C_FILES)

lint: $(LINTS:%=lint-%)
$(LINTS:%=lint-%): lint-tools

lint-tools:
	@tests/vm/need lint

lint-format:
	@clang-format --dry-run -Werror $(C_FILES)

# A target for each file, so that make -j shares them out.
TIDY_TOOL := $(addprefix tidy/,$(TOOL_SRCS) $(wildcard tests/unit/*.c tests/fuzz/*.c tests/bench/*.c tests/tasks/*.c))
TIDY_GUEST := $(addprefix tidy/,tests/vm/agent.c $(WORKLOAD_SRCS))

.PHONY: $(TIDY_TOOL) $(TIDY_GUEST)
lint-tidy: $(TIDY_TOOL) $(TIDY_GUEST)

$(TIDY_TOOL): tidy/%: $(GENERATED) lint-tools
	@clang-tidy --quiet $* -- $(TOOL_CPPFLAGS) -fno-caret-diagnostics

$(TIDY_GUEST): tidy/%: lint-tools
	@clang-tidy --quiet $* -- $(GUEST_CPPFLAGS) -fno-caret-diagnostics

lint-checkpatch:
	@$(HARNESS) -m vm.lint checkpatch $(C_FILES)

lint-module:
	@$(HARNESS) -m vm.lint module

lint-arm64:
	@$(HARNESS) -m vm.lint arm64

# Debian has the reader's libraries only for glibc, so this stops short of linking.
lint-musl: $(GENERATED)
	@musl-gcc -fsyntax-only $(TOOL_CPPFLAGS) $(WARNINGS) -Werror -idirafter /usr/include \
		-idirafter /usr/include/x86_64-linux-gnu $(TOOL_SRCS)

# In a folder of its own, so that no object built without -Werror is reused.
lint-warnings:
	@$(MAKE) -s WERROR=1 BUILD=build/lint READER=build/lint/offcpu-read \
		GUEST_BUILD=build/lint/guest build/lint/offcpu-read unit guest-programs \
		build/lint/bench/replay_rings

lint-shell:
	@shellcheck $(SHELL_FILES)

# The page has them as one script.
lint-script:
	@mkdir -p $(BUILD)
	@cat $(wildcard tool/view/page/*.js) >$(BUILD)/page.js
	@$(HARNESS) -m vm.lint script $(BUILD)/page.js

lint-python:
	@$(PYTHON) -m flake8 $(PYTHON_FILES)

include tests/stacks.mk
