// SPDX-License-Identifier: GPL-2.0
/* Each interval reports the waits that are open at its end, so a blocked thread shows at once. */
#include "view/live/history.h"

#define MAX_STACKS 200000
#define MAX_NAMES_SIZE (16U << 20)

void history_start(struct history *history, struct profile *profile,
		   const struct view_options *options)
{
	struct interval *interval;
	enum attribute_id keys[NR_ATTRIBUTES];
	size_t count = attributes_with(USE_IN_BY, keys), i;

	intervals_start(&history->intervals, profile);
	interval = history->intervals.current;
	sums_init(&interval->sums, &history->profile, options->weight);
	/* The CPU would multiply the rows. */
	for (i = 0; i < count; i++)
		if (keys[i] != ATTRIBUTE_CPU)
			sums_add_keys(&interval->sums, &keys[i], 1);
	sums_add_keys(&interval->sums, options->keys, options->nr_keys);
	SUMS_ADD_KEYS(&interval->sums, ATTRIBUTE_USER, ATTRIBUTE_KERNEL);
	interval->sums.has_lengths = true;
	history->first_ns = history->first_ns ?: profile->start.time_ns;
}

static void note_blocked(struct history *history, const struct event *event, const struct sum *sum,
			 uint64_t begin_ns)
{
	struct blocked *blocked = map_get(&history->intervals.current->blocked, &sum,
					  sizeof(void *), sizeof(*blocked), NULL);

	blocked->threads++;
	blocked->longest_ns = max_u64(blocked->longest_ns, event->time_ns - begin_ns);
}

void history_add_event(struct history *history, const struct event *given)
{
	struct sums *sums = &history->intervals.current->sums;
	uint64_t begin_ns = given->since_ns;
	struct event event = *given;
	struct share shares[2];
	struct sum *sum;
	size_t count, i;

	if (event.object.name)
		event.object.name = profile_object_name(&history->profile, event.object.name);
	count = event_shares(&event, sums->weight, shares);
	/* A wait that began while we watched is news, however many intervals it fills. */
	if (event.is_dormant && begin_ns <= history->first_ns)
		shares[0].cause = intern(CAUSE_DORMANT);
	for (i = 0; i < count; i++) {
		sum = sums_add(sums, &shares[i]);
		/*
		 * An earlier interval has counted this wait, and the whole wait is longer than this
		 * part.
		 */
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

void history_end(struct history *history, const struct profile_end *end)
{
	intervals_end(&history->intervals, end);
	if (history->intervals.count > HISTORY_SECONDS)
		intervals_drop_oldest(&history->intervals);
}

bool history_is_full(const struct history *history)
{
	return history->profile.stacks.frames.count > MAX_STACKS ||
	       history->profile.object_names_size > MAX_NAMES_SIZE;
}

void history_forget(struct history *history)
{
	intervals_clear(&history->intervals);
	profile_deinit(&history->profile);
}
