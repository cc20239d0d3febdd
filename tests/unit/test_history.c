// SPDX-License-Identifier: GPL-2.0
/* What the live screen keeps of each interval. */
#include "fixture.h"

#include "view/live/history.h"

/* A sample's weight, and so its sleep, can be far longer than the wait itself. */
static void sampled_wait_has_been_runnable_only_since_its_wakeup(void **state)
{
	const struct view_options options = { .weight = WEIGHT_TOTAL };
	const struct event event = { .time_ns = NS_PER_S,
				     .actor = &(struct actor){ 0 },
				     .task.comm = intern("app"),
				     .process = intern("app"),
				     .state = OFFCPU_STATE_S,
				     .duration_ns = 400,
				     .weight_ns = 10000,
				     .sleep_ns = 2500,
				     .sampled = true,
				     .open_end = true,
				     .sleep_cause = intern("pipe"),
				     .runq_cause = intern("cpu"),
				     .kernel = &empty_stack,
				     .user = &empty_stack };
	struct history history = { 0 };
	struct profile profile = { 0 };
	const struct blocked *blocked;
	size_t position = 0;

	history_start(&history, &profile, &options);
	history_add_event(&history, &event);
	assert_int_equal(history.intervals.current->blocked.count, 1);
	blocked = map_next(&history.intervals.current->blocked, &position);
	assert_int_equal(blocked->threads, 1);
	assert_int_equal(blocked->longest_ns, 300);
	history_forget(&history);
	profile_deinit(&profile);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(sampled_wait_has_been_runnable_only_since_its_wakeup),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
