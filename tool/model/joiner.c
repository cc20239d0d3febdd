// SPDX-License-Identifier: GPL-2.0
/* A wait with an open end is held until its thread's next event shows whether it goes on. */
#include <stdlib.h>

#include "model/joiner.h"

struct held {
	uint64_t order; /* first, for map_by_first_u64() */
	struct event *event;
	uint32_t boot;
};

static bool join(struct event *event, const struct event *earlier)
{
	if (!event->open_start || event->sampled || event_begin_ns(event) != earlier->time_ns)
		return false;
	event->open_start = earlier->open_start;
	event->age_ns = earlier->age_ns;
	event->duration_ns += earlier->duration_ns;
	event->weight_ns += earlier->weight_ns;
	event->sleep_cause = event->sleep_ns ? event->sleep_cause : earlier->sleep_cause;
	event->sleep_ns += earlier->sleep_ns;
	return true;
}

void joiner_add(struct joiner *joiner, const struct event *given)
{
	uint64_t key = profile_key(joiner->profile, given->task.tid);
	struct held *held = given->span_ns ? NULL : map_find(&joiner->held, &key, sizeof(key));
	struct event event = *given;

	if (held) {
		if (!join(&event, held->event))
			joiner->take(joiner->context, held->event);
		event_destroy(held->event);
		map_remove(&joiner->held, held);
	}
	if (!event.open_end || event.sampled) {
		joiner->take(joiner->context, &event);
		return;
	}
	held = map_get(&joiner->held, &key, sizeof(key), sizeof(*held), NULL);
	*held = (struct held){ joiner->nr_held++, event_copy(&event), joiner->profile->boot };
}

void joiner_flush(struct joiner *joiner)
{
	struct held **all = map_sorted(&joiner->held, map_by_first_u64);
	size_t i;

	for (i = 0; i < joiner->held.count; i++) {
		joiner->profile->boot = all[i]->boot;
		joiner->take(joiner->context, all[i]->event);
	}
	free(all);
	joiner_deinit(joiner);
}

void joiner_deinit(struct joiner *joiner)
{
	size_t position = 0;
	struct held *held;

	while ((held = map_next(&joiner->held, &position)))
		event_destroy(held->event);
	map_clear(&joiner->held);
}
