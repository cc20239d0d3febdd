// SPDX-License-Identifier: GPL-2.0
/* What must hold for any profile and any value, tried on the same made-up ones in every run. */
#include <inttypes.h>
#include <stdlib.h>

#include "fixture.h"

#include "../fuzz/random_profile.h"
#include "../fuzz/target.h"
#include "../fuzz/view_set.h"
#include "cli/options.h"
#include "source/recording/replay.h"
#include "util/units.h"

/* A made-up profile: as it was, and as a recording. */
struct original {
	struct view_set view_set;
	struct buffer *transcript;
	struct buffer *raw;
};

static void invent_with(struct original *original, __typeof__(&random_profile) generate,
			uint64_t seed, size_t nr_events)
{
	view_set_init(&original->view_set);
	original->transcript = view_set_add(&original->view_set, &transcript_view, NULL);
	original->raw = view_set_add(&original->view_set, &raw_view, NULL);
	generate(seed, nr_events, &original->view_set.sink);
}

static void invent(struct original *original, uint64_t seed, size_t nr_events)
{
	invent_with(original, random_profile, seed, nr_events);
}

/* Returns the transcript, to free, or NULL if the reader fails. */
static char *read_back(const char *bytes, size_t size)
{
	const char *name = "recording";
	const struct strings paths = { &name, 1 };
	const struct replay_options options = { &paths };
	struct buffer *transcript;
	struct view_set view_set;
	char *text;

	fixture_write(name, bytes, size);
	view_set_init(&view_set);
	transcript = view_set_add(&view_set, &transcript_view, NULL);
	text = succeeded(replay(&options, &view_set.sink)) ? xstrdup(buffer_string(transcript)) :
							     NULL;
	view_set_deinit(&view_set);
	return text;
}

static void recording_gives_the_same_profile(void **state)
{
	struct original original;
	uint64_t seed;
	char *text;

	for (seed = 0; seed < 200; seed++) {
		invent_with(&original, seed % 2 ? random_chains : random_profile, seed, seed / 2);
		text = read_back(original.raw->data, original.raw->size);
		assert_string_equal(text ?: "refused", buffer_string(original.transcript));
		assert_int_equal(fixture_take_warnings(), 0);
		free(text);
		view_set_deinit(&original.view_set);
	}
}

static void any_cut_gives_a_prefix_and_a_warning(void **state)
{
	struct original original;
	size_t size, shown = 0;
	char *text, *whole;

	invent(&original, 1, 10);
	whole = buffer_string(original.transcript);
	for (size = 0; size < original.raw->size; size++) {
		text = read_back(original.raw->data, size);
		/* Only one that lacks its start is refused. */
		if (!text) {
			assert_int_equal(shown, 0);
			continue;
		}
		fixture_expect_warning("is cut short");
		*(strstr(text, "\ncut") ?: strchr(text, '\0')) = '\0';
		assert_in_range(strlen(text), shown, strlen(whole));
		shown = strlen(text);
		assert_memory_equal(text, whole, shown);
		assert_true(!whole[shown] || whole[shown] == '\n');
		free(text);
	}
	assert_int_equal(shown, strlen(whole));
	view_set_deinit(&original.view_set);
}

static void any_changed_byte_is_noticed(void **state)
{
	struct original original;
	char *text, *byte, change;

	invent(&original, 2, 10);
	for (byte = original.raw->data; byte < original.raw->data + original.raw->size; byte++) {
		change = 1 + fixture_random(*state, 255);
		*byte ^= change;
		text = read_back(original.raw->data, original.raw->size);
		assert_true(fixture_take_warnings() || !text);
		free(text);
		*byte ^= change;
	}
	view_set_deinit(&original.view_set);
}

/* Checks that each thread's records, filtered time and lost time add up to its waiting. */
struct ledger {
	struct view view;
	uint64_t recorded_ns[16];
};

static uint64_t weight_kept_ns;

static uint64_t *balance(struct view *view, const struct task *task)
{
	struct ledger *ledger = (struct ledger *)view;

	return &ledger->recorded_ns[task->tid % ARRAY_SIZE(ledger->recorded_ns)];
}

static void book_event(struct view *view, const struct event *event)
{
	assert_true(event->sleep_ns <= event->weight_ns);
	*balance(view, &event->task) += event_is_on_cpu(event) ? 0 : event->weight_ns;
	weight_kept_ns += event->weight_ns;
}

static void book_thread(struct view *view, const struct thread_totals *thread)
{
	const struct offcpu_totals *totals = &thread->totals;

	assert_int_equal(*balance(view, &thread->task) + totals->filtered_ns + totals->lost_ns,
			 totals->sleep_ns + totals->runq_ns);
}

static const struct view_type ledger_view = { .size = sizeof(struct ledger),
					      .event = book_event,
					      .thread = book_thread };

/* Returns the weight that is left of some profiles. */
static uint64_t filter_profiles(char **argv)
{
	struct options options;
	struct view_set view_set;
	struct analysis analysis;
	struct sink *sink;
	uint64_t seed;
	int argc = 0;

	while (argv[argc])
		argc++;
	assert_int_equal(options_parse(&options, argc, argv), 0);
	options.analysis.replays = true;
	for (weight_kept_ns = 0, seed = 0; seed < 30; seed++) {
		view_set_init(&view_set);
		view_set_add(&view_set, &ledger_view, NULL);
		sink = analysis_init(&analysis, &options.analysis, &view_set.sink);
		random_profile(seed, 30, sink);
		analysis_deinit(&analysis);
		view_set_deinit(&view_set);
	}
	options_deinit(&options);
	return weight_kept_ns;
}

#define FILTERED(...) filter_profiles((char *[]){ "", "--state=R,S,D,T,I", __VA_ARGS__, NULL })

static void opposite_filters_share_the_time_and_it_adds_up(void **state)
{
	uint64_t all = FILTERED("-a"), part;

	part = FILTERED("--focus=^db");
	assert_in_range(part, 1, all - 1);
	assert_int_equal(part + FILTERED("--ignore=^db"), all);
	part = FILTERED("--cause=idle");
	assert_in_range(part, 1, all - 1);
	assert_int_equal(part + FILTERED("--no-idle"), all);
	part = FILTERED("--to=1.5s");
	assert_in_range(part, 1, all - 1);
	assert_int_equal(part + FILTERED("--from=1.5s"), all);
	part = FILTERED("-u");
	assert_in_range(part, 1, all - 1);
	assert_int_equal(part + FILTERED("-k"), all);
}

static uint64_t any_size(uint64_t *sequence, uint64_t limit)
{
	uint64_t value = chance(sequence, limit);

	return value >> chance(sequence, 63);
}

static void durations_are_exact_in_every_unit(void **state)
{
	static const char *const units[] = { "ns", "us", "ms", "s" };
	uint64_t sequence = 1, ns, worth, parsed;
	size_t round, unit;
	char text[64];

	for (round = 0; round < 2000; round++) {
		ns = any_size(&sequence, INT64_MAX);
		for (unit = 0, worth = 1; unit < ARRAY_SIZE(units); unit++, worth *= 1000) {
			snprintf(text, sizeof(text), "%" PRIu64 ".%0*" PRIu64 "%s", ns / worth,
				 3 * (int)unit, ns % worth, units[unit]);
			assert_int_equal(parse_duration("", text, 0, &parsed), 0);
			assert_int_equal(parsed, ns);
		}
	}
}

static void sizes_are_exact_or_refused_and_never_wrap(void **state)
{
	static const char *const units[] = { "", "K", "m", "GiB", "TB" };
	const uint64_t most = 1ULL << 50;
	uint64_t sequence = 1, count, parsed;
	size_t round, unit;
	char text[64];
	bool fits;

	for (round = 0; round < 2000; round++) {
		count = any_size(&sequence, UINT64_MAX);
		for (unit = 0; unit < ARRAY_SIZE(units); unit++) {
			snprintf(text, sizeof(text), "%" PRIu64 "%s", count, units[unit]);
			fits = count <= most >> 10 * unit;
			assert_int_equal(succeeded(parse_size("", text, 0, most, &parsed)), fits);
			if (fits)
				assert_int_equal(parsed, count << 10 * unit);
		}
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		fixture_test(recording_gives_the_same_profile),
		fixture_test(any_cut_gives_a_prefix_and_a_warning),
		fixture_test(any_changed_byte_is_noticed),
		cmocka_unit_test(opposite_filters_share_the_time_and_it_adds_up),
		cmocka_unit_test(durations_are_exact_in_every_unit),
		cmocka_unit_test(sizes_are_exact_or_refused_and_never_wrap),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
