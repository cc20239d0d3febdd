// SPDX-License-Identifier: GPL-2.0
/* Which files of a series --keep deletes, once they have reduced copies. */
#include "fixture.h"

#include <stdlib.h>
#include <unistd.h>

#include "model/result.h"
#include "output/series.h"
#include "util/stamp.h"

#define MINUTE_NS (60 * NS_PER_S)
#define FIRST_NS (1772373600 * NS_PER_S)
#define WHOLE_SIZE 1000
#define COPY_SIZE 100
#define KEEP 10000

static const char *name_of(const char *prefix, size_t minute, const char *suffix)
{
	return intern_printf("./%strace-%s.offcpu.gz%s", prefix,
			     stamp_of(FIRST_NS + minute * MINUTE_NS).text, suffix);
}

static void put(const char *path, size_t size)
{
	char *zeros = xzalloc(size);

	fixture_write(path, zeros, size);
	free(zeros);
}

/* Of the minutes before @end, exactly those from @first on have a file with this suffix. */
static void expect_from(size_t first, size_t end, const char *suffix)
{
	size_t minute;

	for (minute = 0; minute < end; minute++)
		assert_int_equal(!access(name_of("", minute, suffix), F_OK), minute >= first);
}

static void prune(struct series *series, uint64_t keep)
{
	series_prune(&series, 1, keep);
	assert_int_equal(fixture_take_warnings(), 0);
}

static void run_minutes(struct series *series, size_t first, size_t end, size_t copy_size)
{
	char *name;

	series->is_pruned = true;
	for (; first < end; first++) {
		name = series_name(series, FIRST_NS + first * MINUTE_NS);
		put(name, WHOLE_SIZE);
		put(name_of("", first, REDUCED_SUFFIX), copy_size);
		prune(series, KEEP);
		free(name);
	}
}

static void copies_outlast_their_files_in_half_of_the_room(void **state)
{
	struct series series;

	series_init(&series, "trace.offcpu.gz", ".offcpu.gz");
	run_minutes(&series, 0, 30, COPY_SIZE);
	expect_from(23, 30, "");
	expect_from(0, 30, REDUCED_SUFFIX);
	run_minutes(&series, 30, 200, COPY_SIZE);
	expect_from(195, 200, "");
	expect_from(150, 200, REDUCED_SUFFIX);
	prune(&series, KEEP);
	assert_int_equal(series.written.count, 50);
	series_deinit(&series);
}

static void files_that_another_program_takes_away_are_forgotten(void **state)
{
	struct series series;
	size_t minute;

	series_init(&series, "trace.offcpu.gz", ".offcpu.gz");
	for (minute = 0; minute < 20; minute++) {
		run_minutes(&series, minute, minute + 1, COPY_SIZE);
		assert_int_equal(series.written.count, 1);
		assert_int_equal(unlink(name_of("", minute, "")), 0);
		assert_int_equal(unlink(name_of("", minute, REDUCED_SUFFIX)), 0);
	}
	series_deinit(&series);
}

static void copy_never_goes_before_its_file(void **state)
{
	struct series series;

	series_init(&series, "trace.offcpu.gz", ".offcpu.gz");
	run_minutes(&series, 0, 20, 4 * WHOLE_SIZE);
	expect_from(18, 20, "");
	expect_from(18, 20, REDUCED_SUFFIX);
	series_deinit(&series);
}

static void copies_go_in_the_order_of_writing_after_a_step_back_of_the_clock(void **state)
{
	struct series series;

	series_init(&series, "trace.offcpu.gz", ".offcpu.gz");
	run_minutes(&series, 100, 130, COPY_SIZE);
	run_minutes(&series, 0, 50, COPY_SIZE);
	expect_from(0, 50, REDUCED_SUFFIX);
	assert_int_not_equal(access(name_of("", 129, REDUCED_SUFFIX), F_OK), 0);
	series_deinit(&series);
}

static void note_path(const char *path, void *paths)
{
	struct strings *list = paths;

	*APPEND(list->items, list->count) = intern(path);
}

static void only_our_own_files_are_reduced_and_deleted(void **state)
{
	const char *const foreign[] = { name_of("other-", 0, ""),
					name_of("other-", 1, REDUCED_SUFFIX),
					name_of("", 0, REDUCED_SUFFIX ".bak"),
					"./trace.offcpu.gz" };
	struct strings unreduced = { 0 };
	struct series series;
	size_t i;

	for (i = 0; i < ARRAY_SIZE(foreign); i++)
		put(foreign[i], KEEP);
	assert_int_equal(symlink("trace.offcpu.gz", name_of("", 0, "")), 0);
	for (i = 1; i < 5; i++)
		put(name_of("", i, ""), WHOLE_SIZE);
	put(name_of("", 2, REDUCED_SUFFIX), COPY_SIZE);
	/* A crash has left these two. */
	put(name_of(".", 3, REDUCED_SUFFIX ".part"), COPY_SIZE);
	put(name_of(".", 0, ".part"), COPY_SIZE);
	series_init(&series, "trace.offcpu.gz", ".offcpu.gz");
	series_find_unreduced(&series, note_path, &unreduced);
	assert_int_equal(unreduced.count, 3);
	assert_ptr_equal(unreduced.items[0], name_of("", 1, ""));
	assert_ptr_equal(unreduced.items[1], name_of("", 3, ""));
	assert_ptr_equal(unreduced.items[2], name_of("", 4, ""));
	prune(&series, WHOLE_SIZE + COPY_SIZE);
	assert_int_equal(access(name_of("", 2, REDUCED_SUFFIX), F_OK), 0);
	assert_int_not_equal(access(name_of(".", 3, REDUCED_SUFFIX ".part"), F_OK), 0);
	assert_int_equal(access(name_of("", 0, ""), F_OK), 0);
	for (i = 0; i < ARRAY_SIZE(foreign); i++)
		assert_int_equal(access(foreign[i], F_OK), 0);
	free(unreduced.items);
	series_deinit(&series);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		fixture_test(copies_outlast_their_files_in_half_of_the_room),
		fixture_test(files_that_another_program_takes_away_are_forgotten),
		fixture_test(copy_never_goes_before_its_file),
		fixture_test(copies_go_in_the_order_of_writing_after_a_step_back_of_the_clock),
		fixture_test(only_our_own_files_are_reduced_and_deleted),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
