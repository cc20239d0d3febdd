# SPDX-License-Identifier: GPL-2.0
# The fuzzers, and the unit programs that share their targets. docs/testing.md is their manual.

FUZZ_TARGETS := ring recording perfmap proc causes options python hotspot x86
FUZZ_SRCS := $(filter-out tests/fuzz/libfuzzer.c,$(wildcard tests/fuzz/*.c))
FUZZ_CC ?= clang
SECONDS ?= 600

FUZZ_UNIT_OBJS := $(FUZZ_SRCS:%.c=$(BUILD)/sanitized/%.o)
FUZZ_OBJS := $(patsubst %.c,$(BUILD)/fuzz/%.o,$(filter-out tool/cli/main.c,$(TOOL_SRCS)) \
	$(wildcard tests/fuzz/*.c))

$(BUILD)/unit/test_mutants $(BUILD)/unit/test_properties: $(FUZZ_UNIT_OBJS)

$(FUZZ_UNIT_OBJS): $(BUILD)/sanitized/%.o: %.c $(BUILD)/libraries.mk
	$(call compile,$(SANITIZE))

# An empty array is NULL, and its end is NULL + 0. clang reports that only as part of pointer-overflow.
# gcc does not, so the unit programs keep that check.
$(FUZZ_OBJS): private override CC := $(FUZZ_CC)
$(FUZZ_OBJS): $(BUILD)/fuzz/%.o: %.c $(BUILD)/libraries.mk
	$(call compile,$(SANITIZE) -fno-sanitize=pointer-overflow -fsanitize=fuzzer-no-link)

$(BUILD)/fuzz/fuzzer: $(FUZZ_OBJS)
	$(FUZZ_CC) $(SANITIZE) -fsanitize=fuzzer $(LDFLAGS) -o $@ $^ $(TOOL_LIBS)

-include $(FUZZ_UNIT_OBJS:.o=.d) $(FUZZ_OBJS:.o=.d)

.PHONY: fuzz
fuzz:
	@tests/vm/need fuzz
	@$(MAKE) -s $(BUILD)/fuzz/fuzzer
	@tests/fuzz/run $(BUILD)/fuzz $(SECONDS) $(or $(T),$(FUZZ_TARGETS))
