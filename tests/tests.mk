# SPDX-License-Identifier: GPL-2.0
# Tests, the demo, the benchmark and lint. docs/testing.md is their manual.

# The distribution's Python, which sees the distribution's pytest.
PYTHON ?= /usr/bin/python3
HARNESS := PYTHONPATH=tests $(PYTHON) -B
export KERNEL_CC

GUEST_CPPFLAGS := -std=gnu99 -D_GNU_SOURCE
GUEST_CFLAGS := $(GUEST_CPPFLAGS) -O2 -g -Wall -Wextra $(if $(WERROR),-Werror)
WORKLOAD_SRCS := $(wildcard tests/workloads/*.c)
# Scenarios expect each function of a workload as a frame under its own name.
WORKLOAD_CFLAGS := -fno-omit-frame-pointer -fno-optimize-sibling-calls \
	-fno-shrink-wrap -fno-ipa-icf -fno-reorder-blocks-and-partition -pthread

.PHONY: guest-programs
guest-programs: build/guest/agent $(WORKLOAD_SRCS:tests/workloads/%.c=build/guest/%)

build/guest/agent: tests/vm/agent.c tests/tests.mk
	@mkdir -p $(@D)
	$(CC) $(GUEST_CFLAGS) -static -o $@ $<

build/guest/%: tests/workloads/%.c tests/workloads/workload.h tests/tests.mk
	@mkdir -p $(@D)
	$(CC) $(GUEST_CFLAGS) $(WORKLOAD_CFLAGS) -o $@ $<
