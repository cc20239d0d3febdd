// SPDX-License-Identifier: GPL-2.0
/* A path that grows too long is cut into slices of time. Similar steps in a slice are added up. */
#include <stdlib.h>

#include "analysis/why/path.h"

#define MAX_LENGTH 8192
#define NR_SLICES 256
#define STEPS_IN_SLICE 8

struct path *path_get(struct path *path)
{
	if (path)
		path->references++;
	return path;
}

void path_put(struct path *path)
{
	struct path *before;

	for (; path && !--path->references; path = before) {
		before = path->before;
		free(path);
	}
}

struct path_step *path_steps(const struct path *path)
{
	struct path_step *steps = xzalloc((path ? path->length : 0) * sizeof(*steps));

	for (; path; path = path->before)
		steps[path->length - 1] = path->step;
	return steps;
}

static struct path *append(struct path *path, const struct path_step *step)
{
	struct path longer = { path, 1, path ? path->length + 1 : 1, *step };

	return xcopy(&longer, sizeof(longer));
}

static int by_duration(const void *left, const void *right)
{
	const struct path_step *a = left, *b = right;

	return compare_u64(b->duration_ns, a->duration_ns) ?: compare_u64(a->end_ns, b->end_ns);
}

size_t steps_add_up(struct path_step *steps, size_t count)
{
	struct map indexes = { 0 };
	size_t kept = 0, i, *index;
	bool added;

	for (i = 0; i < count; i++) {
		const char *const key[] = { steps[i].command ?: steps[i].task.comm, steps[i].cause,
					    steps[i].object };

		index = map_get(&indexes, key, sizeof(key), sizeof(*index), &added);
		if (added) {
			*index = kept;
			steps[kept++] = steps[i];
		} else {
			steps[*index].duration_ns += steps[i].duration_ns;
		}
	}
	map_clear(&indexes);
	qsort(steps, kept, sizeof(*steps), by_duration);
	return kept;
}

static struct path *append_slice(struct path *path, struct path_step *steps, size_t count)
{
	uint64_t time_ns = steps[0].end_ns - steps[0].duration_ns, end_ns = steps[count - 1].end_ns;
	size_t i;

	count = min_u64(steps_add_up(steps, count), STEPS_IN_SLICE);
	for (i = 0; i < count; i++) {
		time_ns += steps[i].duration_ns;
		steps[i].end_ns = time_ns;
		path = append(path, &steps[i]);
	}
	if (time_ns < end_ns)
		path = append(path, &(struct path_step){ end_ns, end_ns - time_ns,
							 .task.comm = intern("[short steps]"),
							 .cause = intern("other") });
	return path;
}

static struct path *shorten(struct path *path)
{
	struct path_step *steps = path_steps(path);
	uint64_t slice_ns = (path->step.end_ns - steps[0].end_ns) / NR_SLICES;
	struct path *shorter = NULL;
	size_t first, end;

	for (first = 0; first < path->length; first = end) {
		for (end = first + 1;
		     end < path->length && steps[end].end_ns <= steps[first].end_ns + slice_ns;)
			end++;
		shorter = append_slice(shorter, steps + first, end - first);
	}
	free(steps);
	path_put(path);
	return shorter;
}

static bool goes_on(const struct path_step *step, const struct path_step *next)
{
	return step->task.tid == next->task.tid && step->command == next->command &&
	       step->cause == next->cause && step->object == next->object &&
	       step->place == next->place;
}

struct path *path_extend(struct path *path, const struct path_step *step)
{
	struct path_step joined = *step;
	struct path *longer;

	if (!step->duration_ns)
		return path;
	if (!path || !goes_on(&path->step, step))
		return append(path && path->length >= MAX_LENGTH ? shorten(path) : path, step);
	joined.duration_ns += path->step.duration_ns;
	longer = append(path_get(path->before), &joined);
	path_put(path);
	return longer;
}
