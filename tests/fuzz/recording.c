// SPDX-License-Identifier: GPL-2.0
/*
 * Recordings, through the filter to every view. The first byte chooses the options. A second
 * magic starts a second file.
 */
#include <stdlib.h>
#include <string.h>

#include "cli/options.h"
#include "filter/filter.h"
#include "gallery.h"
#include "invent.h"
#include "recording/format.h"
#include "recording/replay.h"
#include "target.h"
#include "view/summary.h"

static char *lines[][12] = {
	{ "" },
	{ "", "--weight", "count", "-d", "-s", "--top", "2", "--unit", "ms" },
	{ "", "--weight", "latency", "--label", "zone=eu" },
	{ "", "--weight", "sleep", "--from", "1ms", "--to", "2s", "-U" },
	{ "", "--weight", "runq", "--cause", "cpu,idle,fsync", "-K" },
	{ "", "--no-idle", "--focus", "a", "--ignore", "^db", "--from", "14:00" },
	{ "", "-p", "10", "--cgroup", "/a", "--state", "S,D", "-m", "1", "--no-open-waits" },
};

static const struct options *options_of(size_t index)
{
	static struct options all[ARRAY_SIZE(lines)];
	int argc = 0;

	while (lines[index][argc])
		argc++;
	if (!all[index].causes.nr_rules)
		expect(!options_parse(&all[index], argc, lines[index]));
	return &all[index];
}

static void add_recording(struct buffer *input, uint64_t seed)
{
	struct gallery gallery;
	struct buffer *raw;

	gallery_init(&gallery);
	raw = gallery_add(&gallery, &raw_view, NULL);
	invent_profile(seed, 8, &gallery.sink);
	buffer_add(input, raw->data, raw->size);
	gallery_deinit(&gallery);
}

static bool seed(size_t index, struct buffer *input)
{
	if (index >= 2 * ARRAY_SIZE(lines))
		return false;
	buffer_printf(input, "%c", (int)index);
	add_recording(input, index);
	if (index % 5 == 4)
		add_recording(input, 100 + index);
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
		buffer_add_text(&view->out, "age");
}

static void note_filtered(struct view *view, const struct thread_totals *thread)
{
	if (thread->totals.filtered_ns - thread->totals.dropped_ns >
	    MAX_NS - thread->totals.dropped_ns)
		buffer_add_text(&view->out, "filtered");
}

static const struct view_type centuries_view = { .size = sizeof(struct view),
						 .event = note_age,
						 .thread = note_filtered };

/* Whatever the reader writes, it can read. */
static void expect_round_trip(const struct buffer *raw, struct buffer *transcript)
{
	const char *name = "again";
	const struct texts paths = { &name, 1 };
	const struct replay_options options = { &paths };
	struct gallery gallery;
	struct buffer *again;

	write_file(name, raw->data, raw->size);
	gallery_init(&gallery);
	again = gallery_add(&gallery, &transcript_view, NULL);
	expect(succeeded(replay(&options, &gallery.sink)));
	expect(!strcmp(buffer_text(transcript), buffer_text(again)));
	gallery_deinit(&gallery);
}

static bool show(const struct options *options, const struct texts *paths)
{
	const struct replay_options replaying = { paths };
	const struct view_type *const *type;
	struct buffer *raw = NULL, *transcript, *centuries, *out;
	struct gallery gallery;
	struct filter filter;
	bool understood;
	size_t i;

	gallery_init(&gallery);
	transcript = gallery_add(&gallery, &transcript_view, NULL);
	centuries = gallery_add(&gallery, &centuries_view, NULL);
	gallery_add(&gallery, &summary_view, &options->output.view);
	for (type = view_types; *type; type++) {
		out = gallery_add(&gallery, *type, &options->output.view);
		raw = *type == &raw_view ? out : raw;
	}
	filter_init(&filter, &gallery.sink, &options->selection, &options->causes, &options->labels,
		    true);
	understood = succeeded(replay(&replaying, &filter.sink));
	filter_deinit(&filter);
	for (i = 0; i < gallery.count; i++)
		if (!gallery.views[i]->type->binary)
			expect_plain(&gallery.views[i]->out);
	if (raw && raw->size && !centuries->size)
		expect_round_trip(raw, transcript);
	gallery_deinit(&gallery);
	return understood;
}

static bool run(const char *input, size_t size)
{
	static const char *names[2] = { "first", "second" };
	const char *end = input + size, *second;
	struct texts paths = { names, 1 };

	if (size < 2)
		return false;
	second = memmem(input + 2, size - 2, RECORDING_MAGIC, RECORDING_MAGIC_SIZE);
	write_file(names[0], input + 1, (second ?: end) - input - 1);
	if (second)
		write_file(names[paths.count++], second, end - second);
	return show(options_of((unsigned char)*input % ARRAY_SIZE(lines)), &paths);
}

const struct target recording_target = { "recording", seed, run };
