// SPDX-License-Identifier: GPL-2.0
/* With --interval, each profile gets new views and new files. */
#include <errno.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "output/attachments.h"
#include "output/outputs.h"
#include "output/series.h"
#include "util/terminal.h"
#include "util/text.h"
#include "view/summary.h"

#define FLUSH_SIZE 65536

struct output {
	const char *path;
	struct view *view;
	struct output_file file;
	char *folder; /* of its attachments, or NULL */
	bool rotates;
	bool is_reduced; /* each of its files gets a reduced copy */
	struct series series; /* if it rotates, and is not cumulative */
};

#define FOR_EACH_OUTPUT(output, outputs)                                                  \
	for ((output) = (outputs)->items; (output) < (outputs)->items + (outputs)->count; \
	     (output)++)

/* Calls @method of each view that takes the stream that is @unfiltered, or the one that is not. */
#define TELL_VIEWS(outputs, is_unfiltered, method, what)                          \
	do {                                                                      \
		struct output *each;                                              \
                                                                                  \
		FOR_EACH_OUTPUT(each, outputs) {                                  \
			if (each->view->type->method &&                           \
			    takes_unfiltered(each->view) == (is_unfiltered))      \
				each->view->type->method(each->view, what);       \
			if (each->view->out.size >= FLUSH_SIZE)                   \
				output_file_write(&each->file, &each->view->out); \
		}                                                                 \
	} while (0)

static bool takes_unfiltered(const struct view *view)
{
	return view->type->unfiltered && view->start.has_chains;
}

/* Totals by cause are not sensitive, and their collector runs as another user. */
static mode_t mode_of(const struct output *output)
{
	return output->view->type == &prom_view ? 0644 : 0600;
}

static void prune(struct outputs *outputs)
{
	struct series **all = xzalloc(outputs->count * sizeof(void *));
	struct output *output;
	size_t count = 0;

	FOR_EACH_OUTPUT(output, outputs)
		if (output->series.stem)
			all[count++] = &output->series;
	if (outputs->options->keep)
		series_prune(all, count, outputs->options->keep);
	free(all);
}

/* A failure of one interval's file costs that file. The next may well find room again. */
static void survive_failure(struct outputs *outputs, struct output *output)
{
	char *problem;

	if (!output->rotates || !output->file.failed)
		return;
	problem = failure_take();
	warn_later("%s. That interval is lost, and the trace goes on", problem ?: "cannot write");
	free(problem);
	output_file_discard(&output->file);
	output->file.failed = false;
	outputs->nr_lost_files++;
}

static void open_next(struct output *output, const struct profile_start *start)
{
	char *name = output->series.stem ? series_name(&output->series, start->realtime_ns) : NULL;

	output_file_deinit(&output->file);
	output_file_open_hidden(&output->file, name ?: output->path, mode_of(output));
	free(name);
}

static void on_start(struct sink *sink, struct profile *profile)
{
	struct outputs *outputs = (struct outputs *)sink;
	struct output *output;

	view_start(outputs->summary, profile);
	FOR_EACH_OUTPUT(output, outputs) {
		if (output->rotates)
			open_next(output, &profile->start);
		survive_failure(outputs, output);
		output_file_begin(&output->file);
		output->view->width = terminal_width(output->file.fd) ?: output->view->width;
		output->view->colour = terminal_has_colour(output->file.fd);
		output->view->folder = output->folder;
		view_start(output->view, profile);
	}
}

static void on_event(struct sink *sink, const struct event *event)
{
	struct outputs *outputs = (struct outputs *)sink;
	struct event by_name;

	outputs->summary->type->event(outputs->summary, event);
	/* A view without chains knows no requests, so a report beside it must not change its causes. */
	if (event->is_idle_by_name) {
		by_name = *event;
		by_name.sleep_cause = intern(CAUSE_IDLE);
	}
	TELL_VIEWS(outputs, false, event,
		   event->is_idle_by_name && !each->view->start.has_chains ? &by_name : event);
}

static void on_thread(struct sink *sink, const struct thread_totals *thread)
{
	struct outputs *outputs = (struct outputs *)sink;

	outputs->summary->type->thread(outputs->summary, thread);
	TELL_VIEWS(outputs, false, thread, thread);
}

static void on_piece(struct sink *sink, const struct event *piece)
{
	struct output *output;

	FOR_EACH_OUTPUT(output, (struct outputs *)sink)
		if (output->view->type->piece && output->view->start.has_chains)
			output->view->type->piece(output->view, piece);
}

static void on_unfiltered_event(struct sink *sink, const struct event *event)
{
	TELL_VIEWS((struct outputs *)sink, true, event, event);
	TELL_VIEWS((struct outputs *)sink, false, unfiltered_event, event);
}

static void on_unfiltered_thread(struct sink *sink, const struct thread_totals *thread)
{
	TELL_VIEWS((struct outputs *)sink, true, thread, thread);
	TELL_VIEWS((struct outputs *)sink, false, unfiltered_thread, thread);
}

static void on_end(struct sink *sink, const struct profile_end *end)
{
	struct outputs *outputs = (struct outputs *)sink;
	const struct view_type *type;
	struct output *output;

	outputs->summary->type->end(outputs->summary, end);
	TELL_VIEWS(outputs, false, end, end);
	TELL_VIEWS(outputs, true, end, end);
	FOR_EACH_OUTPUT(output, outputs) {
		type = output->view->type;
		output_file_write(&output->file, &output->view->out);
		if (output->folder)
			attachments_write(&output->file, output->view);
		if ((output->rotates || !outputs->options->interval_ns) &&
		    output_file_finish(&output->file)) {
			if (output->is_reduced)
				exec_queue_add(&outputs->reducer, output->file.name);
			exec_queue_add(&outputs->exec, output->file.name);
		}
		survive_failure(outputs, output);
		if (!type->cumulative) {
			view_destroy(output->view);
			output->view = view_create(type, &outputs->options->view);
		}
	}
	prune(outputs);
}

static bool on_flush(struct sink *sink)
{
	struct outputs *outputs = (struct outputs *)sink;
	bool wanted = false, failed = false;
	struct output *output;
	struct pollfd state;

	FOR_EACH_OUTPUT(output, outputs) {
		output_file_write(&output->file, &output->view->out);
		/* A pipe's reader may have gone while there is nothing to write. */
		state = (struct pollfd){ .fd = output->file.fd };
		output->file.done |= poll(&state, 1, 0) > 0 && state.revents & POLLERR;
		if (output->view->type->flush && !output->view->type->flush(output->view))
			output->file.done = true;
		survive_failure(outputs, output);
		wanted |= !output->file.done || output->rotates;
		failed |= output->file.failed;
	}
	exec_queue_poll(&outputs->exec);
	exec_queue_poll(&outputs->reducer);
	return wanted && !failed;
}

const struct view_type *output_format(const struct output_options *options, size_t index)
{
	const char *path = options->paths.count ? options->paths.items[index] : "-";
	const struct view_type *by_path = view_type_by_path(path);

	/* Among several files, each has the format of its own extension. */
	if (by_path == &script_view && options->compares && !options->format &&
	    options->paths.count == 1)
		return &report_view;
	if (by_path == &compressed_view && options->format == &raw_view)
		return by_path;
	if (by_path && (options->paths.count > 1 || !options->format))
		return by_path;
	if (options->format)
		return options->format;
	if (options->compares || (!strcmp(path, "-") && isatty(STDOUT_FILENO)))
		return &report_view;
	return &script_view;
}

static bool is_same_file(int fd, const struct stat *other)
{
	struct stat mine;

	return !fstat(fd, &mine) && mine.st_dev == other->st_dev && mine.st_ino == other->st_ino;
}

static int check_distinct(const struct outputs *outputs, const struct strings *inputs)
{
	const struct output *last = &outputs->items[outputs->count - 1], *other;
	struct stat theirs;
	size_t i;

	for (other = outputs->items; other < last; other++)
		if (!strcmp(other->path, last->path) ||
		    (!fstat(other->file.fd, &theirs) && is_same_file(last->file.fd, &theirs)))
			return fail("%s and %s are the same file; give each output its own",
				    other->path, last->path);
	for (i = 0; i < inputs->count; i++)
		if (!stat(inputs->items[i], &theirs) && is_same_file(last->file.fd, &theirs))
			return fail("%s is being read; write to another file", inputs->items[i]);
	return 0;
}

/* The files come with the profiles, but a folder that cannot take them should show now. */
static int prepare_series(struct output *output, bool is_pruned)
{
	struct series series;
	int result = 0;

	series_init(&series, output->path, output->view->type->extension);
	series.is_pruned = is_pruned;
	if (access(series.folder, W_OK | X_OK))
		result = fail("cannot write in %s: %s; name another folder with -o", series.folder,
			      strerror(errno));
	if (output->view->type->cumulative)
		series_deinit(&series);
	else
		output->series = series;
	return result;
}

static int open_output(struct outputs *outputs, const char *path, const struct view_type *type)
{
	struct output *output = APPEND(outputs->items, outputs->count);

	*output = (struct output){
		.path = path,
		.view = view_create(type, &outputs->options->view),
		.file.fd = -1,
		.rotates = outputs->options->interval_ns && strcmp(path, "-") != 0,
	};
	output->is_reduced = output->rotates && outputs->options->reduces &&
			     (type == &raw_view || type == &compressed_view);
	if (output->rotates)
		return prepare_series(output, outputs->options->keep);
	if (output_file_open(&output->file, path, mode_of(output)))
		return -1;
	if (type->binary && isatty(output->file.fd))
		return fail("%s is not for a terminal; write it with -o FILE%s", type->name,
			    type->extension);
	if (!type->folder_suffix)
		return 0;
	output->folder = attachments_folder(&output->file, type);
	return output->folder ? 0 : -1;
}

static void queue_for_reducer(const char *path, void *outputs)
{
	exec_queue_add(&((struct outputs *)outputs)->reducer, path);
}

/* An earlier run leaves its last file without a copy, and an earlier release all of them. */
static void start_reducer(struct outputs *outputs)
{
	struct output *output;

	exec_queue_init_reducer(&outputs->reducer);
	FOR_EACH_OUTPUT(output, outputs)
		if (output->is_reduced)
			series_find_unreduced(&output->series, queue_for_reducer, outputs);
}

int outputs_open(struct outputs *outputs, const struct output_options *options,
		 const struct strings *inputs)
{
	size_t i = 0;

	*outputs = (struct outputs){ .sink = { on_start, on_event, on_thread, on_end, on_flush,
					       on_piece, on_unfiltered_event,
					       on_unfiltered_thread },
				     .options = options,
				     .summary = view_create(&summary_view, &options->view) };
	if (exec_queue_init(&outputs->exec, options->exec))
		return -1;
	do {
		if (open_output(outputs, options->paths.count ? options->paths.items[i] : "-",
				output_format(options, i)) ||
		    check_distinct(outputs, inputs))
			return -1;
	} while (++i < options->paths.count);
	/* The last run may have ended on a full disk. */
	prune(outputs);
	start_reducer(outputs);
	return 0;
}

int outputs_close(struct outputs *outputs)
{
	struct output *output;
	bool failed = false;

	FOR_EACH_OUTPUT(output, outputs) {
		/* The live screen needs its file to restore the terminal. */
		view_destroy(output->view);
		output_file_deinit(&output->file);
		failed |= output->file.failed;
		series_deinit(&output->series);
		free(output->folder);
	}
	free(outputs->items);
	view_destroy(outputs->summary);
	exec_queue_deinit(&outputs->reducer);
	exec_queue_deinit(&outputs->exec);
	if (outputs->nr_lost_files && !failed)
		return fail("%zu file%s could not be written", outputs->nr_lost_files,
			    plural(outputs->nr_lost_files, "s"));
	return failed ? -1 : 0;
}

bool outputs_use_stdout(const struct outputs *outputs)
{
	const struct output *output;

	FOR_EACH_OUTPUT(output, outputs)
		if (output->file.fd == STDOUT_FILENO)
			return true;
	return false;
}

bool outputs_stream_to_terminal(const struct outputs *outputs)
{
	const struct output *output;

	FOR_EACH_OUTPUT(output, outputs)
		if (output->view->type->streamed && isatty(output->file.fd))
			return true;
	return false;
}
