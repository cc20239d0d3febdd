// SPDX-License-Identifier: GPL-2.0
/* A file of a series begins at the time in its name, and ends where the next one begins. */
#include <stdlib.h>
#include <sys/stat.h>

#include "source/recording/choose.h"
#include "source/recording/input.h"
#include "util/map.h"
#include "util/stamp.h"
#include "util/text.h"

#define MINUTE_NS (60 * NS_PER_S)
#define HOUR_NS (60 * MINUTE_NS)
#define DAY_NS (24 * HOUR_NS)

struct file {
	uint64_t realtime_ns; /* first, for by_first_u64() */
	size_t index; /* among the paths */
	size_t series_size; /* the bytes of its path before the stamp; SIZE_MAX without one */
};

/* Returns false for one that is no regular file or cannot be read, which shows again later. */
static bool peek(const char *path, uint64_t *begin_ns, uint64_t *end_ns)
{
	struct input input;
	struct stat status;
	int result = 0;
	bool is_open;

	if (!strcmp(path, "-") || stat(path, &status) || !S_ISREG(status.st_mode))
		return false;
	is_open = !input_open(&input, path, NULL);
	*begin_ns = input.parser.start.realtime_ns;
	while (is_open && end_ns && input_next(&input, &result) != RECORD_END)
		continue;
	if (end_ns)
		*end_ns = *begin_ns + input.parser.end.duration_ns;
	input_close(&input);
	free(failure_take());
	return is_open;
}

/* Returns how many there are. Those whose time is not known are left out, and are all wanted. */
static size_t list_files(const struct strings *paths, struct file *files)
{
	const char *stamp;
	size_t count = 0, i;

	for (i = 0; i < paths->count; i++) {
		stamp = stamp_find(paths->items[i], &files[count].realtime_ns);
		files[count].index = i;
		files[count].series_size = stamp ? (size_t)(stamp - paths->items[i]) : SIZE_MAX;
		count += stamp || peek(paths->items[i], &files[count].realtime_ns, NULL);
	}
	qsort(files, count, sizeof(*files), by_first_u64);
	return count;
}

/* Whether the recordings go on until @time_ns. */
static bool last_until(const struct strings *paths, const struct file *files, size_t count,
		       uint64_t time_ns)
{
	const struct file *last = &files[count - 1];
	uint64_t begin_ns, end_ns;

	if (time_ns <= last->realtime_ns)
		return true;
	if (count > 1 && last->series_size != SIZE_MAX &&
	    time_ns - last->realtime_ns > 2 * (last->realtime_ns - last[-1].realtime_ns))
		return false;
	return peek(paths->items[last->index], &begin_ns, &end_ns) && time_ns < end_ns;
}

/* A time of day comes once each day. */
static uint64_t choose_day(const struct replay_options *options, const struct time_option *when,
			   const struct file *files, size_t count, bool warns)
{
	uint64_t first_ns = files->realtime_ns, next_ns;
	uint64_t time_ns = time_option_realtime(when, first_ns - min_u64(first_ns, LOOK_BACK_NS));
	size_t days = 0;

	while (when->kind == TIME_OF_DAY &&
	       (options->is_folder || time_ns + MINUTE_NS < first_ns)) {
		/* A damaged name can put years between the files. */
		next_ns = time_option_realtime(
			when,
			max_u64(time_ns + 1,
				options->is_folder ?
					files[count - 1].realtime_ns -
						min_u64(files[count - 1].realtime_ns, 2 * DAY_NS) :
					0));
		if (next_ns <= time_ns || !last_until(options->paths, files, count, next_ns))
			break;
		days += time_ns >= first_ns;
		time_ns = next_ns;
	}
	if (days && warns)
		warn_later(
			"that time of day is taken for %s, the last day that has it; for another, give its date too",
			human_timestamp(time_ns, "%F", false).text);
	return time_ns;
}

/* After a step back of the clock, a file can reach past the name of the next. */
static bool was_open_at(const char *path, const struct file *file, uint64_t time_ns)
{
	struct stat status;
	uint64_t written_ns;

	if (time_ns - file->realtime_ns > HOUR_NS || stat(path, &status))
		return false;
	written_ns = status.st_mtim.tv_sec * NS_PER_S + status.st_mtim.tv_nsec;
	return written_ns > time_ns + MINUTE_NS / 6 && written_ns < file->realtime_ns + HOUR_NS;
}

/* Returns whether it is the first of its series that @seen is given. */
static bool is_first_seen(struct map *seen, const char *path, const struct file *file)
{
	bool added = true;

	if (file->series_size != SIZE_MAX)
		map_get(seen, path, file->series_size, 0, &added);
	return added;
}

static void choose_files(const struct replay_options *options, const struct file *files,
			 size_t count, struct window window, bool *wanted)
{
	size_t first = count_up_to(files, count, sizeof(*files), window.from_ns), i;
	size_t end = count_up_to(files, count, sizeof(*files), window.to_ns - 1);
	const char *const *paths = options->paths->items;
	struct map before = { 0 }, after = { 0 };
	const struct file *file;

	for (i = first; i--;) {
		file = &files[i];
		wanted[file->index] = is_first_seen(&before, paths[file->index], file) ||
				      was_open_at(paths[file->index], file, window.from_ns);
	}
	/*
	 * The next file is read too, because it has the waker of a wait that outlasts the span. If
	 * no file is in the span, the first one is read, so that the output can say so.
	 */
	for (i = max_u64(first, end); i < count; i++) {
		file = &files[i];
		wanted[file->index] = !i || (options->needs_chains &&
					     is_first_seen(&after, paths[file->index], file));
	}
	map_clear(&before);
	map_clear(&after);
}

static bool is_time(const struct time_option *when)
{
	return when && (when->kind == TIME_OF_DAY || when->kind == TIME_DATE);
}

struct window choose_recordings(const struct replay_options *options, bool *wanted)
{
	const struct time_option *from = options->from, *to = options->to;
	struct window window = { false, 0, UINT64_MAX };
	struct file *files;
	size_t count;

	memset(wanted, true, options->paths->count);
	if (!(is_time(from) || is_time(to)) || from->kind == TIME_OFFSET || to->kind == TIME_OFFSET)
		return window;
	files = xzalloc(options->paths->count * sizeof(*files));
	count = list_files(options->paths, files);
	window.is_known = count;
	if (count && is_time(from))
		window.from_ns = choose_day(options, from, files, count, true);
	if (count && is_time(to))
		window.to_ns = max_u64(is_time(from) ? time_option_realtime(to, window.from_ns) :
						       choose_day(options, to, files, count, true),
				       1);
	if (count)
		choose_files(options, files, count, window, wanted);
	free(files);
	return window;
}

static bool is_swapped(const struct replay_options *options, uint64_t trace_ns,
		       const struct file *files, size_t count)
{
	const struct time_option *from = options->from, *to = options->to;
	struct profile_start start = { .realtime_ns = count ? files->realtime_ns :
							      clock_ns(CLOCK_REALTIME) };
	uint64_t from_ns = start.realtime_ns - min_u64(start.realtime_ns, LOOK_BACK_NS), to_ns;

	if (count && is_time(from) && is_time(to))
		from_ns = choose_day(options, from, files, count, false);
	else
		time_option_resolve(from, &start, &from_ns);
	to_ns = from_ns;
	time_option_resolve(to, &start, &to_ns);
	if (to_ns <= from_ns)
		return true;
	if (to->kind != TIME_OF_DAY || to_ns - from_ns <= DAY_NS / 2 ||
	    strcmp(human_timestamp(from_ns, "%F", false).text,
		   human_timestamp(to_ns, "%F", false).text) == 0)
		return false;
	if (count)
		return !last_until(options->paths, files, count, to_ns);
	return options->paths->count || (trace_ns && start.realtime_ns + trace_ns < to_ns);
}

int check_span(const struct replay_options *options, uint64_t trace_ns, const char *prefix)
{
	const struct time_option *from = options->from, *to = options->to;
	struct file *files;
	bool swapped;
	size_t count;

	if (!from->kind || !to->kind)
		return 0;
	files = xzalloc(options->paths->count * sizeof(*files));
	count = list_files(options->paths, files);
	/* When a pipe's recording began is not known yet, and times of two kinds need that. */
	swapped = (count || !options->paths->count || from->kind == to->kind) &&
		  is_swapped(options, trace_ns, files, count);
	free(files);
	return swapped ? fail("--%sfrom is not before --%sto: swap them, or give their dates too",
			      prefix, prefix) :
			 0;
}
