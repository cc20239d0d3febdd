// SPDX-License-Identifier: GPL-2.0
/* Several runtimes that generate code can share a process. */
#include <stdlib.h>

#include "fixture.h"

#include "symbolize/runtime/jit.h"

#define NUMBER 7

/* It has one method, at one address. */
struct fake {
	struct runtime runtime;
	const char *method;
	uint64_t pc;
	bool has_freed_code;
	bool is_starting;
};

static enum runtime_step step(struct runtime *runtime, struct walk *walk, uint64_t *call)
{
	if (((struct fake *)runtime)->is_starting) {
		walk->truncation = TRUNCATED_RUNTIME;
		return STEP_FAILED;
	}
	if (walk->frame.pc != ((struct fake *)runtime)->pc)
		return STEP_NOT_MINE;
	*call = CALL_RUNTIME | NUMBER;
	return STEP_DONE;
}

static bool is_current(struct runtime *runtime, const struct call_list *list)
{
	return !((struct fake *)runtime)->has_freed_code ||
	       list->calls[0] != (CALL_RUNTIME | NUMBER);
}

static void name_call(struct runtime *runtime, uint64_t number, struct frames *frames)
{
	assert_int_equal(number, NUMBER);
	APPEND(frames->items, frames->count)->name = ((struct fake *)runtime)->method;
}

static const struct jit_ops fake_ops = { step, is_current, name_call };
static const struct runtime_type fake_type = { .jit = &fake_ops }, interpreter_type;

static struct call_list unwind_at(struct runtime *first, uint64_t pc)
{
	struct call_list list = { .count = 1, .calls = { pc } };
	struct walk walk = { .frame.pc = pc };

	assert_int_equal(jit_step(first, &walk, list.calls), STEP_DONE);
	assert_int_equal(walk.truncation, NOT_TRUNCATED);
	return list;
}

static void expect_method(struct runtime *first, const struct fake *owner)
{
	struct call_list list = unwind_at(first, owner->pc);
	struct frames frames = { 0 };

	assert_true(jit_name_call(first, list.calls[0], &frames));
	assert_int_equal(frames.count, 1);
	assert_string_equal(frames.items[0].name, owner->method);
	free(frames.items);
}

static void absent_runtime_does_not_switch_another_off(void **state)
{
	struct fake java = { { &fake_type }, "java", 0x1000 };
	struct runtime python = { &interpreter_type };
	struct runtime *all[] = { &python, &java.runtime, NULL };

	expect_method(jit_link(all, ARRAY_SIZE(all)), &java);
}

static void each_runtime_keeps_its_own_calls(void **state)
{
	struct fake java = { { &fake_type }, "java", 0x1000 };
	struct fake other = { { &fake_type }, "other", 0x2000 };
	struct runtime *all[] = { &java.runtime, &other.runtime };
	struct runtime *first = jit_link(all, ARRAY_SIZE(all));
	struct call_list in_java = unwind_at(first, java.pc), in_other = unwind_at(first, other.pc);

	expect_method(first, &java);
	expect_method(first, &other);
	other.has_freed_code = true;
	assert_true(jit_is_current(first, &in_java));
	assert_false(jit_is_current(first, &in_other));
	java.is_starting = true;
	expect_method(first, &other);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(absent_runtime_does_not_switch_another_off),
		cmocka_unit_test(each_runtime_keeps_its_own_calls),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
