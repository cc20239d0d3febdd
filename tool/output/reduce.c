// SPDX-License-Identifier: GPL-2.0
/* A copy holds what `-i FILE --format report` finds in that one file. */
#include <stdlib.h>
#include <sys/prctl.h>

#include "analysis/analysis.h"
#include "model/result.h"
#include "output/file.h"
#include "output/reduce.h"
#include "source/recording/replay.h"
#include "view/protobuf.h"
#include "view/view.h"

#define LONG_WAITS_KEPT 20

struct reduction {
	struct sink sink;
	struct view *view;
};

static struct view *view_of(struct sink *sink)
{
	return ((struct reduction *)sink)->view;
}

static void on_start(struct sink *sink, struct profile *profile)
{
	view_start(view_of(sink), profile);
}

static void on_event(struct sink *sink, const struct event *event)
{
	reduced_view.event(view_of(sink), event);
}

static void on_thread(struct sink *sink, const struct thread_totals *thread)
{
	reduced_view.thread(view_of(sink), thread);
}

static void on_end(struct sink *sink, const struct profile_end *end)
{
	reduced_view.end(view_of(sink), end);
}

int reduce_in_memory(const char *path, struct buffer *out)
{
	static const struct view_options no_options;
	struct analysis_config config = {
		.selection.wants_job = true,
		.digest = { true, WEIGHT_TOTAL, .nr_longest = LONG_WAITS_KEPT },
		.replays = true,
		.why = true,
	};
	struct reduction reduction = { *step_nowhere(), view_create(&reduced_view, &no_options) };
	struct replay_options options = { &(struct strings){ &path, 1 }, .obstacle = "--reduce" };
	struct analysis analysis;
	int result = cause_table_add_builtin(&config.causes);

	reduction.sink.start = on_start;
	reduction.sink.event = on_event;
	reduction.sink.thread = on_thread;
	reduction.sink.end = on_end;
	if (!result) {
		result = replay(&options, analysis_init(&analysis, &config, &reduction.sink));
		analysis_deinit(&analysis);
	}
	if (reduction.view->start.nr_hosts)
		result = fail("%s is of several hosts; only one host's recording can be reduced",
			      path);
	else
		buffer_add(out, reduction.view->out.data, reduction.view->out.size);
	view_destroy(reduction.view);
	cause_table_deinit(&config.causes);
	return result;
}

static int write_copy(const char *path, const struct buffer *plain)
{
	char *name = xasprintf("%s" REDUCED_SUFFIX, path);
	struct buffer packed = { 0 };
	struct output_file file;

	add_gzipped(&packed, plain);
	output_file_open_hidden(&file, name, 0600);
	output_file_begin(&file);
	output_file_write(&file, &packed);
	if (!output_file_finish(&file))
		output_file_discard(&file);
	output_file_deinit(&file);
	buffer_deinit(&packed);
	free(name);
	return file.failed ? -1 : 0;
}

int reduce_files(const struct strings *paths)
{
	struct buffer plain = { 0 };
	int result = 0;
	size_t i;

	/* The recorder starts this program as /proc/self/exe, and would trace it under the name "exe". */
	prctl(PR_SET_NAME, "offcpu-reduce");
	for (i = 0; i < paths->count; i++) {
		if (ends_with(paths->items[i], REDUCED_SUFFIX))
			continue;
		plain.size = 0;
		result |= reduce_in_memory(paths->items[i], &plain);
		if (plain.size)
			result |= write_copy(paths->items[i], &plain);
	}
	buffer_deinit(&plain);
	return result;
}
