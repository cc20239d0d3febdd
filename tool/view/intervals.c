// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>

#include "source/recording/replay.h"
#include "view/intervals.h"

static void interval_put(struct interval *interval)
{
	if (!interval || --interval->references)
		return;
	sums_deinit(&interval->sums);
	map_clear(&interval->blocked);
	buffer_deinit(&interval->recording);
	free(interval);
}

void intervals_start(struct intervals *intervals, struct profile *profile)
{
	static const struct view_options no_options;

	intervals->current = xzalloc(sizeof(*intervals->current));
	intervals->current->references = 1;
	intervals->current->start = profile->start;
	intervals->recorder = view_create(&raw_view, &no_options);
	view_start(intervals->recorder, profile);
}

void intervals_add_event(struct intervals *intervals, const struct event *event)
{
	/* An early notice is followed by the wait itself. */
	if (event->kind != KIND_OVERDUE)
		raw_view.event(intervals->recorder, event);
}

void intervals_add_thread(struct intervals *intervals, const struct thread_totals *thread)
{
	raw_view.thread(intervals->recorder, thread);
}

void intervals_end(struct intervals *intervals, const struct profile_end *end)
{
	struct view *recorder = intervals->recorder;

	raw_view.end(recorder, end);
	intervals->current->end = *end;
	buffer_add(&intervals->current->recording, recorder->out.data, recorder->out.size);
	view_destroy(recorder);
	*APPEND(intervals->items, intervals->count) = intervals->current;
	intervals->current = NULL;
	intervals->recorder = NULL;
}

void intervals_drop_oldest(struct intervals *intervals)
{
	interval_put(intervals->items[0]);
	memmove(intervals->items, intervals->items + 1, --intervals->count * sizeof(void *));
}

void intervals_copy(struct intervals *copy, const struct intervals *intervals)
{
	size_t i;

	intervals_clear(copy);
	for (i = 0; i < intervals->count; i++) {
		intervals->items[i]->references++;
		*APPEND(copy->items, copy->count) = intervals->items[i];
	}
}

void intervals_clear(struct intervals *intervals)
{
	while (intervals->count)
		interval_put(intervals->items[--intervals->count]);
	free(intervals->items);
	interval_put(intervals->current);
	view_destroy(intervals->recorder);
	*intervals = (struct intervals){ NULL };
}

int intervals_replay(const struct intervals *intervals, size_t first, struct sink *sink)
{
	const struct buffer **memory = xzalloc(intervals->count * sizeof(void *));
	struct strings titles = { 0 };
	int result;

	for (; first < intervals->count; first++) {
		memory[titles.count] = &intervals->items[first]->recording;
		*APPEND(titles.items, titles.count) = "an interval in memory";
	}
	result = replay(&(struct replay_options){ &titles, .memory = memory }, sink);
	free(titles.items);
	free(memory);
	return result;
}
