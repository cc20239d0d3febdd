// SPDX-License-Identifier: GPL-2.0
/*
 * Recordings, through the filter to every view. The first byte chooses the options. A second
 * magic starts a second file.
 */
#include <stdlib.h>
#include <string.h>

#include "cli/options.h"
#include "output/reduce.h"
#include "random_profile.h"
#include "source/recording/format.h"
#include "source/recording/replay.h"
#include "target.h"
#include "view/protobuf.h"
#include "view/summary.h"
#include "view_set.h"

static char *lines[][12] = {
	{ "" },
	{ "", "--weight", "count", "-d", "-s", "--top", "2", "--unit", "ms" },
	{ "", "--weight", "latency", "--label", "zone=eu" },
	{ "", "--weight", "sleep", "--from", "1ms", "--to", "2s", "-U" },
	{ "", "--weight", "runq", "--cause", "cpu,idle,fsync", "-K" },
	{ "", "--no-idle", "--focus", "a", "--ignore", "^db", "--from", "14:00" },
	{ "", "-p", "10", "--cgroup", "/a", "--state", "S,D", "-m", "1", "--no-open-waits" },
	{ "", "--by", "object,holder,pool,cpu", "--object", "*b*", "--no-dormant" },
	{ "", "--why", "--top", "3" },
	{ "", "--why", "--comm", "a", "--from", "1ms", "--to", "2s", "--cause", "idle,cpu" },
};

/* The options of this line have no filter, and so take reduced recordings. */
#define UNFILTERED_LINE 8
#define NR_REDUCED_SEEDS 4

static const struct options *options_of(size_t index)
{
	static struct options all[ARRAY_SIZE(lines)];
	int argc = 0;

	while (lines[index][argc])
		argc++;
	if (!all[index].analysis.causes.nr_rules)
		expect(!options_parse(&all[index], argc, lines[index]));
	/* Every view is run, whatever the options name. */
	all[index].analysis.digest.is_wanted = true;
	all[index].analysis.replays = true;
	all[index].analysis.reads_results = index == UNFILTERED_LINE;
	return &all[index];
}

static void add_recording(struct buffer *input, uint64_t seed, bool has_chains)
{
	struct view_set view_set;
	struct buffer *raw;

	view_set_init(&view_set);
	raw = view_set_add(&view_set, &raw_view, NULL);
	if (has_chains)
		random_chains(seed, 30, &view_set.sink);
	else
		random_profile(seed, 8, &view_set.sink);
	buffer_add(input, raw->data, raw->size);
	view_set_deinit(&view_set);
}

static void add_reduced(struct buffer *input, uint64_t seed)
{
	struct buffer whole = { 0 };

	add_recording(&whole, seed, true);
	write_file("whole", whole.data, whole.size);
	expect(succeeded(reduce_in_memory("whole", input)));
	buffer_deinit(&whole);
}

static bool seed_reduced(size_t index, struct buffer *input)
{
	if (index >= NR_REDUCED_SEEDS)
		return false;
	buffer_printf(input, "%c", UNFILTERED_LINE);
	add_reduced(input, 200 + index);
	if (index == 0)
		add_reduced(input, 300);
	else if (index == 1)
		add_recording(input, 301, true);
	return true;
}

static bool seed(size_t index, struct buffer *input)
{
	bool has_chains = options_of(index % ARRAY_SIZE(lines))->analysis.why;
	struct buffer plain = { 0 };

	if (index >= 2 * ARRAY_SIZE(lines))
		return seed_reduced(index - 2 * ARRAY_SIZE(lines), input);
	buffer_printf(input, "%c", (int)index);
	add_recording(index % 7 == 6 ? &plain : input, index, has_chains);
	if (plain.size)
		add_gzipped(input, &plain);
	if (index % 5 == 4)
		add_recording(input, 100 + index, has_chains);
	buffer_deinit(&plain);
	return true;
}

/* No name may reach a terminal as a command. */
static void expect_plain(const struct buffer *out)
{
	size_t i;

	for (i = 0; i < out->size; i++)
		expect((unsigned char)out->data[i] >= ' ' || out->data[i] == '\n' ||
		       out->data[i] == '\t');
}

/* A filter can push two sums past what a recording holds, if they were centuries before. */
static void note_age(struct view *view, const struct event *event)
{
	if (event->age_ns > MAX_NS)
		buffer_add_string(&view->out, "age");
}

static void note_filtered(struct view *view, const struct thread_totals *thread)
{
	if (thread->totals.filtered_ns - thread->totals.dropped_ns >
	    MAX_NS - thread->totals.dropped_ns)
		buffer_add_string(&view->out, "filtered");
}

static const struct view_type centuries_view = { .size = sizeof(struct view),
						 .event = note_age,
						 .thread = note_filtered };

/* Whatever the reader writes, it can read. */
static void expect_round_trip(const struct buffer *raw, struct buffer *transcript)
{
	const char *name = "again";
	const struct strings paths = { &name, 1 };
	const struct replay_options options = { &paths };
	struct view_set view_set;
	struct buffer *again;

	write_file(name, raw->data, raw->size);
	view_set_init(&view_set);
	again = view_set_add(&view_set, &transcript_view, NULL);
	expect(succeeded(replay(&options, &view_set.sink)));
	expect(!strcmp(buffer_string(transcript), buffer_string(again)));
	view_set_deinit(&view_set);
}

static void expect_readable(const struct buffer *compressed)
{
	const char *name = "again.gz";
	const struct strings paths = { &name, 1 };
	struct view_set view_set;

	write_file(name, compressed->data, compressed->size);
	view_set_init(&view_set);
	expect(succeeded(replay(&(struct replay_options){ &paths }, &view_set.sink)));
}

static bool show(const struct options *options, const struct strings *paths)
{
	const struct replay_options replaying = {
		paths,
		.needs_chains = options->analysis.why && !options->output.view.implies_chains,
		.from = &options->analysis.selection.from, .to = &options->analysis.selection.to,
		.reduce = options->analysis.reads_results ? reduce_in_memory : NULL
	};
	const struct view_type *const *type;
	struct buffer *raw = NULL, *transcript, *centuries, *compressed, *out;
	struct view_set view_set;
	struct analysis analysis;
	struct sink *sink;
	bool understood;
	size_t i;

	view_set_init(&view_set);
	transcript = view_set_add(&view_set, &transcript_view, NULL);
	centuries = view_set_add(&view_set, &centuries_view, NULL);
	compressed = view_set_add(&view_set, &compressed_view, &options->output.view);
	view_set_add(&view_set, &summary_view, &options->output.view);
	for (type = view_types; *type; type++) {
		out = view_set_add(&view_set, *type, &options->output.view);
		raw = *type == &raw_view ? out : raw;
	}
	sink = analysis_init(&analysis, &options->analysis, &view_set.sink);
	understood = succeeded(replay(&replaying, sink));
	analysis_deinit(&analysis);
	for (i = 0; i < view_set.count; i++)
		if (!view_set.views[i]->type->binary)
			expect_plain(&view_set.views[i]->out);
	if (raw && raw->size && !centuries->size) {
		expect_round_trip(raw, transcript);
		expect_readable(compressed);
	}
	view_set_deinit(&view_set);
	return understood;
}

/* Whatever can be read can be reduced, and the copy can be read. */
static void expect_reducible(const char *path)
{
	const char *name = "again" REDUCED_SUFFIX;
	struct buffer copy = { 0 };

	if (succeeded(reduce_in_memory(path, &copy))) {
		write_file(name, copy.data, copy.size);
		expect(show(options_of(UNFILTERED_LINE), &(struct strings){ &name, 1 }));
	}
	buffer_deinit(&copy);
}

static bool run(const char *input, size_t size)
{
	static const char *names[2] = { "first", "second" };
	const char *end = input + size, *second;
	struct strings paths = { names, 1 };

	if (size < 2)
		return false;
	second = memmem(input + 2, size - 2, RECORDING_MAGIC, RECORDING_MAGIC_SIZE);
	write_file(names[0], input + 1, (second ?: end) - input - 1);
	if (second)
		write_file(names[paths.count++], second, end - second);
	if ((unsigned char)*input % ARRAY_SIZE(lines) == UNFILTERED_LINE)
		expect_reducible(names[0]);
	return show(options_of((unsigned char)*input % ARRAY_SIZE(lines)), &paths);
}

const struct target recording_target = { "recording", seed, run };
