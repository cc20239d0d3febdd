// SPDX-License-Identifier: GPL-2.0
/* What the options ask of the module, and what is refused. */
#include <stdlib.h>
#include <string.h>

#include "fixture.h"

#include "cli/options.h"

#define MAX_WORDS 16

static struct options options;

/* Returns the message of a refusal, to free, or NULL. */
static char *parse(const char *line)
{
	static char *argv[MAX_WORDS], words[256];
	char *rest = words;
	int argc = 0;

	options_deinit(&options);
	snprintf(words, sizeof(words), "offcpu-read%s%s", *line ? " " : "", line);
	while ((argv[argc] = strsep(&rest, " ")))
		argc++;
	return options_parse(&options, argc, argv) ? failure_take() : NULL;
}

static void defaults(void **state)
{
	assert_null(parse(""));
	assert_int_equal(options.live.module.scope, OFFCPU_SCOPE_SYSTEM);
	assert_int_equal(options.live.module.threshold_ns, 10 * NS_PER_MS);
	assert_int_equal(options.live.module.max_rate, 5000);
	assert_int_equal(options.live.module.user_stack, OFFCPU_USER_COPY);
	assert_int_equal(options.live.module.states >> OFFCPU_STATE_I, 0);
	assert_int_equal(options.live.module.flags, OFFCPU_KEEP_RARE | OFFCPU_REPEATS);
	assert_int_equal(options.live.period_ns, 0);
}

static void each_spelling_of_the_threshold(void **state)
{
	static const char *const lines[] = {
		"--threshold 1500us",	 "--threshold=1.5ms", "--threshold .0015s",
		"--off-cpu-thresh 1.5",	 "-m 1500",	      "-m1.5ms",
		"--min-block-time=1500",
	};
	size_t i;

	for (i = 0; i < ARRAY_SIZE(lines); i++) {
		assert_null(parse(lines[i]));
		assert_int_equal(options.live.module.threshold_ns, 1500 * NS_PER_US);
		assert_int_equal(options.live.module.max_rate, 0);
		assert_int_equal(!!(options.live.module.flags & OFFCPU_NO_SHORT_WAITS), i >= 4);
	}
}

static void longest_wait_lowers_the_threshold_only_without_chains(void **state)
{
	assert_null(parse("-M 5s"));
	assert_int_equal(options.live.module.threshold_ns, 0);
	assert_null(parse("-M 5s --why"));
	assert_int_equal(options.live.module.threshold_ns, 10 * NS_PER_MS);
	assert_null(parse("-M 5s --trigger 1s -o stall.offcpu"));
	assert_int_equal(options.live.module.threshold_ns, 10 * NS_PER_MS);
}

static void command_is_the_target_unless_another_is_named(void **state)
{
	assert_null(parse("2.5 -- make -j -p"));
	assert_int_equal(options.live.module.scope, OFFCPU_SCOPE_COMMAND);
	assert_int_equal(options.live.duration_ns, 2500 * NS_PER_MS);
	assert_string_equal(options.live.command[2], "-p");
	assert_null(parse("-p 1 -- make"));
	assert_int_equal(options.live.module.scope, OFFCPU_SCOPE_TARGETS);
	assert_null(parse("--cgroup /a -- make"));
	assert_int_equal(options.live.module.scope, OFFCPU_SCOPE_SYSTEM);
}

static void lists_and_samples(void **state)
{
	assert_null(parse(
		"-C 0,2-4,3 --comm a-name-of-twenty-one --weight latency --buffer-size 100K"));
	assert_int_equal(options.live.threads->cpus.count, 4);
	assert_string_equal(options.live.threads->comms.items[0], "a-name-of-twent");
	assert_int_equal(options.live.period_ns, NS_PER_S / 99);
	assert_int_equal(options.live.module.flags,
			 OFFCPU_PARALLELISM | OFFCPU_KEEP_RARE | OFFCPU_REPEATS);
	assert_int_equal(options.live.module.ring_size, 128 << 10);
}

static void refusals_name_their_cause(void **state)
{
	static const char *const cases[][2] = {
		{ "--threshold 10", "10us, 10ms or 10s" },
		{ "--threshold 1e9s", "'1e9s'" },
		{ "--threshold 99999999999999999999999s", "too long" },
		{ "--thresh 0", "unknown option" },
		{ "--buffer-size 1T", "out of range" },
		{ "1 2", "commas" },
		{ "-p 0", "'0'" },
		{ "-u -k", "leaves no thread" },
		{ "-m 2 -M 1", "leaves no wait" },
		{ "make", "-- make" },
		{ "--", "must follow" },
		{ "-f --format json", "two formats" },
		{ "--wall=1", "no value" },
		{ "--interval 10ms", "less than a second" },
		{ "-o", "needs a value" },
	};
	char *message;
	size_t i;

	for (i = 0; i < ARRAY_SIZE(cases); i++) {
		message = parse(cases[i][0]);
		if (!message || !strstr(message, cases[i][1]))
			assert_string_equal(message ?: "accepted", cases[i][1]);
		free(message);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(defaults),
		cmocka_unit_test(each_spelling_of_the_threshold),
		cmocka_unit_test(longest_wait_lowers_the_threshold_only_without_chains),
		cmocka_unit_test(command_is_the_target_unless_another_is_named),
		cmocka_unit_test(lists_and_samples),
		cmocka_unit_test(refusals_name_their_cause),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
