// SPDX-License-Identifier: GPL-2.0
/* Each interval reports the waits that are open at its end, so a blocked thread shows at once. */
#include <stdlib.h>

#include "view/live/history.h"

#define MAX_STACKS 200000
#define MAX_NAMES_SIZE (16U << 20)

static void interval_put(struct interval *interval)
{
	if (!interval || --interval->references)
		return;
	sums_deinit(&interval->sums);
	map_clear(&interval->blocked);
	buffer_deinit(&interval->recording);
	free(interval);
}

void intervals_clear(struct intervals *intervals)
{
	while (intervals->count)
		interval_put(intervals->items[--intervals->count]);
}

void intervals_copy(struct intervals *copy, const struct intervals *intervals)
{
	size_t i;

	intervals_clear(copy);
	*copy = *intervals;
	for (i = 0; i < copy->count; i++)
		copy->items[i]->references++;
}

void history_start(struct history *history, struct profile *profile,
		   const struct view_options *options)
{
	struct interval *interval = xzalloc(sizeof(*interval));
	enum attribute_id keys[NR_ATTRIBUTES];
	size_t count = attributes_with(USE_IN_BY, keys), i;

	interval->references = 1;
	interval->start = profile->start;
	sums_init(&interval->sums, &history->profile, options->weight);
	/* The CPU would multiply the rows. */
	for (i = 0; i < count; i++)
		if (keys[i] != ATTRIBUTE_CPU)
			sums_add_keys(&interval->sums, &keys[i], 1);
	sums_add_keys(&interval->sums, options->keys, options->nr_keys);
	SUMS_ADD_KEYS(&interval->sums, ATTRIBUTE_USER, ATTRIBUTE_KERNEL);
	interval->sums.has_lengths = true;
	history->current = interval;
	history->first_ns = history->first_ns ?: profile->start.time_ns;
	history->recorder = view_create(&raw_view, options);
	view_start(history->recorder, profile);
}

static void note_blocked(struct history *history, const struct event *event, const struct sum *sum,
			 uint64_t begin_ns)
{
	struct blocked *blocked = map_get(&history->current->blocked, &sum, sizeof(void *),
					  sizeof(*blocked), NULL);

	blocked->threads++;
	blocked->longest_ns = max_u64(blocked->longest_ns, event->time_ns - begin_ns);
}

void history_add_event(struct history *history, const struct event *given)
{
	struct sums *sums = &history->current->sums;
	uint64_t begin_ns = given->since_ns;
	struct event event = *given;
	struct share shares[2];
	struct sum *sum;
	size_t count, i;

	raw_view.event(history->recorder, given);
	if (event.object.name)
		event.object.name = profile_object_name(&history->profile, event.object.name);
	count = event_shares(&event, sums->weight, shares);
	/* A wait that began while we watched is news, however many intervals it fills. */
	if (event.is_dormant && begin_ns <= history->first_ns)
		shares[0].cause = intern(CAUSE_DORMANT);
	for (i = 0; i < count; i++) {
		sum = sums_add(sums, &shares[i]);
		/* It was counted when it began, and is longer than this piece. */
		if (event.open_start && !event.sampled &&
		    shares[i].part == event_whole(&event).part) {
			sum->count -= shares[i].count;
			sum->lengths.max_ns = max_u64(sum->lengths.max_ns,
						      event_begin_ns(&event) - begin_ns +
							      shares[i].weights[WEIGHT_TOTAL]);
		}
		if (event.open_end &&
		    (shares[i].part != PART_SLEEP || event.sleep_ns == event.weight_ns))
			note_blocked(history, &event, sum,
				     shares[i].part == event_whole(&event).part ?
					     begin_ns :
					     event_sleep_end_ns(&event));
	}
}

void history_add_thread(struct history *history, const struct thread_totals *thread)
{
	raw_view.thread(history->recorder, thread);
	totals_add(&history->current->totals, &thread->totals);
	history->current->threads++;
}

void history_end(struct history *history, const struct profile_end *end)
{
	struct interval *interval = history->current;
	struct intervals *past = &history->past;

	raw_view.end(history->recorder, end);
	interval->end = *end;
	buffer_add(&interval->recording, history->recorder->out.data, history->recorder->out.size);
	view_destroy(history->recorder);
	history->recorder = NULL;
	history->current = NULL;
	while (past->count == HISTORY_SECONDS ||
	       (past->count && interval->start.time_ns - past->items[0]->start.time_ns >
				       HISTORY_SECONDS * NS_PER_S)) {
		interval_put(past->items[0]);
		memmove(past->items, past->items + 1, --past->count * sizeof(void *));
	}
	past->items[past->count++] = interval;
}

bool history_is_full(const struct history *history)
{
	return history->profile.stacks.frames.count > MAX_STACKS ||
	       history->profile.object_names_size > MAX_NAMES_SIZE;
}

void history_forget(struct history *history)
{
	intervals_clear(&history->past);
	profile_deinit(&history->profile);
}

void history_deinit(struct history *history)
{
	interval_put(history->current);
	view_destroy(history->recorder);
	history_forget(history);
}
