// SPDX-License-Identifier: GPL-2.0
/* Profiles' stacks, timelines, sums and keys. */
#include <stdlib.h>

#include "fixture.h"
#include "model/sums.h"
#include "util/siphash.h"

static struct stack *stack_of(const char *name, uint64_t address, uint64_t offset)
{
	const struct frame frame = { address, offset, intern(name), intern("/app") };

	return stack_create(&frame, 1, NOT_TRUNCATED);
}

static void two_profiles_each_keep_their_own_stacks(void **state)
{
	struct stack *read = stack_of("read", 1, 0), *write = stack_of("write", 2, 0);
	struct profile before = { { 0 } }, after = { { 0 } };

	assert_int_equal(stack_store_names_id(&before.stacks, read), 1);
	assert_int_equal(stack_store_names_id(&after.stacks, write), 1);
	assert_int_equal(stack_store_names_id(&after.stacks, read), 2);
	assert_int_equal(stack_store_names_id(&before.stacks, read), 1);
	stack_put(read);
	stack_put(write);
	profile_deinit(&before);
	assert_string_equal(stack_store_names(&after.stacks, 2)->names[0], "read");
	profile_deinit(&after);
}

static void names_ignore_offsets_and_frames_ignore_addresses(void **state)
{
	struct stack *stacks[] = { stack_of("f", 1, 4), stack_of("f", 2, 4), stack_of("f", 3, 8) };
	const uint32_t frames_ids[] = { 1, 1, 2 };
	struct stack_store store = { 0 };
	size_t i;

	for (i = 0; i < ARRAY_SIZE(stacks); i++) {
		assert_int_equal(stack_store_names_id(&store, stacks[i]), 1);
		assert_int_equal(stack_store_frames_id(&store, stacks[i]), frames_ids[i]);
		stack_put(stacks[i]);
	}
	stack_store_deinit(&store);
}

static void timelines_find_by_time_and_drop_the_oldest(void **state)
{
	struct event event = { .kernel = &empty_stack, .user = &empty_stack };
	const uint64_t last = 3 * MAX_TIMELINE_EVENTS, dropped = last - MAX_TIMELINE_EVENTS;
	struct timelines timelines = { { 0 } };

	for (event.time_ns = 1; event.time_ns <= last; event.time_ns++) {
		event.task.tid = event.time_ns < 10 ? 9 : 1 + event.time_ns % 2;
		timelines_add(&timelines, event.task.tid, &event);
	}
	assert_int_equal(timelines.dropped_until_ns, dropped);
	assert_int_equal(empty_stack.references, 1 + 2 * MAX_TIMELINE_EVENTS);
	assert_null(timelines_find(&timelines, 9, 0));
	assert_int_equal(timelines_find(&timelines, 2, 0)->time_ns, dropped + 1);
	assert_int_equal(timelines_find(&timelines, 1, last - 3)->time_ns, last - 2);
	assert_int_equal(timelines_find(&timelines, 1, last - 2)->time_ns, last - 2);
	assert_null(timelines_find(&timelines, 2, last));
	timelines_deinit(&timelines);
	assert_int_equal(empty_stack.references, 1);
}

static void add_wait(struct sums *sums, uint32_t pid, uint64_t sleep_ns, uint64_t runq_ns)
{
	struct event event = { .task = { pid, pid, "app" },
			       .process = "app",
			       .weight_ns = sleep_ns + runq_ns,
			       .sleep_ns = sleep_ns,
			       .sleep_cause = "disk",
			       .runq_cause = "cpu" };
	struct share shares[2];
	size_t count = event_shares(&event, sums->weight, shares), i;

	for (i = 0; i < count; i++)
		sums_add(sums, &shares[i]);
}

static void sums_add_up_by_any_keys(void **state)
{
	struct sum **rows;
	struct sums sums;

	sums_init(&sums, NULL, WEIGHT_TOTAL);
	SUMS_ADD_KEYS(&sums, ATTRIBUTE_CAUSE, ATTRIBUTE_PROCESS);
	add_wait(&sums, 7, 100, 5);
	add_wait(&sums, 8, 150, 0);
	add_wait(&sums, 7, 200, 5);
	rows = sums_heaviest_first(&sums);
	assert_int_equal(sums.rows.count, 3);
	assert_int_equal(rows[0]->weight, 300);
	assert_int_equal(value_pid(sum_value(&sums, rows[1], ATTRIBUTE_PROCESS)), 8);
	assert_string_equal(sum_string(&sums, rows[2], ATTRIBUTE_CAUSE), "cpu");
	assert_int_equal(rows[2]->weights[WEIGHT_RUNQ], 10);
	free(rows);
	sums_deinit(&sums);
}

/* Every release must give a turn the same key. This is the first of SipHash's published vectors. */
static void keys_are_made_by_siphash(void **state)
{
	assert_int_equal(siphash_of_key(0x0706050403020100, 0x0f0e0d0c0b0a0908),
			 0x726fdb47dd0e0e31);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(two_profiles_each_keep_their_own_stacks),
		cmocka_unit_test(names_ignore_offsets_and_frames_ignore_addresses),
		cmocka_unit_test(timelines_find_by_time_and_drop_the_oldest),
		cmocka_unit_test(sums_add_up_by_any_keys),
		cmocka_unit_test(keys_are_made_by_siphash),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
