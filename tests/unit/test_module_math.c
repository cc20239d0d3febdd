// SPDX-License-Identifier: GPL-2.0
/* The module's arithmetic for the record rate, for rare waits and for sums. */
#include "fixture.h"

#include "../../kmod/reduce/rare_math.h"
#include "../../kmod/reduce/rate_math.h"
#include "../../kmod/reduce/sums_math.h"

#define US 1000ULL
#define MS (1000 * US)
#define SECOND (1000 * MS)

/* The threshold after some windows of a load with @waits a second, each of @length_ns. */
static uint64_t settled_threshold(uint32_t max_rate, uint64_t from_ns, uint64_t waits,
				  uint64_t length_ns)
{
	uint64_t threshold_ns = from_ns;
	int window;

	for (window = 0; window < 12; window++)
		threshold_ns = rate_next_threshold(max_rate, 100 * US,
						   waits / 4 * min_u64(length_ns, threshold_ns),
						   SECOND / 4);
	return threshold_ns;
}

static void threshold_settles_where_the_load_gives_the_rate(void **state)
{
	/* 100 s of waiting in each second make 1,000 samples of 100 ms. */
	assert_int_equal(settled_threshold(1000, 100 * US, 100000, MS), 100 * MS);
	assert_int_equal(settled_threshold(1000, 10 * SECOND, 100000, MS), 100 * MS);
}

static void threshold_returns_to_its_base_when_the_load_fits(void **state)
{
	assert_int_equal(settled_threshold(1000, 100 * MS, 400, MS), 100 * US);
	assert_int_equal(rate_next_threshold(1000, 100 * US, 0, SECOND), 100 * US);
}

static void burst_raises_the_threshold_by_a_bounded_step(void **state)
{
	/* A window's share of exact waits, all at once. */
	assert_int_equal(rate_next_threshold(1000, MS, 250 * MS, 1), 5 * MS);
	assert_int_equal(rate_next_threshold(1, MS, OFFCPU_MAX_THRESHOLD_NS, 1),
			 OFFCPU_MAX_THRESHOLD_NS);
}

static void window_ends_with_its_time_or_its_share_of_records(void **state)
{
	assert_false(rate_window_is_over(1000, 249, SECOND / 4 - 1));
	assert_true(rate_window_is_over(1000, 1, SECOND / 4));
	assert_true(rate_window_is_over(1000, 250, 1));
	/* Another CPU, whose clock is ahead, has just begun the window. */
	assert_false(rate_window_is_over(1000, 250, -1));
	/* At a low rate, a few records are no burst. */
	assert_false(rate_window_is_over(10, 15, SECOND - 1));
	assert_true(rate_window_is_over(10, 16, 1));
	assert_true(rate_window_is_over(10, 1, SECOND));
}

/* Of the waits in the last of 20 seconds, how many are taken for rare. */
static unsigned int count_rare(uint32_t first_second, unsigned int waits_a_second)
{
	unsigned int rare = 0, seconds, i;
	uint16_t counter = 0;

	for (seconds = 0; seconds < 20; seconds++) {
		for (rare = 0, i = 0; i < waits_a_second; i++) {
			rare += rare_count_at(counter, first_second + seconds) < RARE_BELOW;
			counter = rare_add_wait(counter, first_second + seconds);
		}
	}
	return rare;
}

static void four_waits_a_second_are_rare_and_ten_are_not(void **state)
{
	/* A counter's second wraps in the last two. */
	const uint32_t starts[] = { 100, RARE_SECOND_MASK - 18, UINT32_MAX - 18 };
	size_t i;

	for (i = 0; i < ARRAY_SIZE(starts); i++) {
		assert_int_equal(count_rare(starts[i], 4), 4);
		assert_int_equal(count_rare(starts[i], 10), 0);
		assert_int_equal(count_rare(starts[i], 1000), 0);
	}
}

static void full_counter_stays_the_same_and_then_fades(void **state)
{
	const unsigned int expected[] = { 31, 15, 7, 3, 1, 0, 0 };
	uint16_t counter = 0;
	unsigned int i;

	for (i = 0; i < 100; i++)
		counter = rare_add_wait(counter, 7);
	assert_int_equal(rare_add_wait(counter, 7), counter);
	for (i = 0; i < ARRAY_SIZE(expected); i++)
		assert_int_equal(rare_count_at(counter, 7 + i), expected[i]);
	assert_int_equal(rare_count_at(counter, 1007), 0);
}

static void similar_sleeps_differ_by_less_than_a_32nd(void **state)
{
	uint64_t usual_ns;

	for (usual_ns = MS; sum_may_begin_with(usual_ns); usual_ns += usual_ns / 7) {
		assert_true(sum_is_similar_length(usual_ns, usual_ns));
		assert_true(sum_is_similar_length(usual_ns, usual_ns + usual_ns / 200) ||
			    sum_is_similar_length(usual_ns, usual_ns - usual_ns / 200));
		assert_false(sum_is_similar_length(usual_ns, usual_ns + usual_ns / 32 + 1));
		assert_false(sum_is_similar_length(usual_ns, usual_ns - usual_ns / 32 - 1));
		assert_false(sum_is_similar_length(usual_ns, usual_ns + (1ULL << 40)));
	}
	assert_in_range(usual_ns, 32 * SECOND + 1, 37 * SECOND);
	assert_false(sum_may_begin_with(MS - 1));
	assert_false(sum_is_similar_length(0, 0));
}

static struct offcpu_wait wait_of(uint64_t sleep_ns, uint64_t runq_ns)
{
	return (struct offcpu_wait){ .duration_ns = sleep_ns + runq_ns, .sleep_ns = sleep_ns };
}

static bool continues(int64_t gap_ns, uint64_t runq_ns)
{
	const struct offcpu_wait wait = wait_of(32 * MS, runq_ns);
	const struct offcpu_sum sum = { .last_ns = SECOND };

	return sum_is_continued_by(&sum, &wait, SECOND + gap_ns + wait.duration_ns);
}

static void gap_or_long_runq_ends_a_sum(void **state)
{
	assert_true(continues(0, 0));
	assert_true(continues(MS, MS - 1));
	assert_false(continues(MS + 1, 0));
	assert_false(continues(0, MS));
	assert_false(continues(-1, 0));
}

static void sum_has_exact_totals_and_its_longest_waits(void **state)
{
	const struct offcpu_wait waits[] = { wait_of(1000, 5), wait_of(1020, 1), wait_of(1010, 9) };
	struct offcpu_longest longest = { 0 };
	struct offcpu_sum sum = { 0 };
	size_t i;

	for (i = 0; i < ARRAY_SIZE(waits); i++)
		assert_false(sum_add_wait(&sum, &longest, &waits[i], 2000 * (i + 1)));
	assert_int_equal(sum.count, 3);
	assert_int_equal(sum.first_ns, 995);
	assert_int_equal(sum.last_ns, 6000);
	assert_int_equal(sum.sleep_ns, 3030);
	assert_int_equal(sum.runq_ns, 15);
	assert_int_equal(longest.sleep_ns, 1020);
	assert_int_equal(longest.sleep_end_ns, 3999);
	assert_int_equal(longest.runq_ns, 9);
	assert_int_equal(longest.runq_end_ns, 6000);
}

static void sum_is_full_before_it_covers_more_than_64_seconds(void **state)
{
	const struct offcpu_wait wait = wait_of(10 * SECOND, 0);
	struct offcpu_longest longest = { 0 };
	struct offcpu_sum sum = { 0 };
	uint64_t i;

	for (i = 1; i <= 6; i++)
		assert_int_equal(sum_add_wait(&sum, &longest, &wait, i * 10 * SECOND), i == 6);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(threshold_settles_where_the_load_gives_the_rate),
		cmocka_unit_test(threshold_returns_to_its_base_when_the_load_fits),
		cmocka_unit_test(burst_raises_the_threshold_by_a_bounded_step),
		cmocka_unit_test(window_ends_with_its_time_or_its_share_of_records),
		cmocka_unit_test(four_waits_a_second_are_rare_and_ten_are_not),
		cmocka_unit_test(full_counter_stays_the_same_and_then_fades),
		cmocka_unit_test(similar_sleeps_differ_by_less_than_a_32nd),
		cmocka_unit_test(gap_or_long_runq_ends_a_sum),
		cmocka_unit_test(sum_has_exact_totals_and_its_longest_waits),
		cmocka_unit_test(sum_is_full_before_it_covers_more_than_64_seconds),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
