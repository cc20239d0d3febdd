// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>

#include "analysis/tasks/places.h"

#define MAX_PLACES 65536

struct place_key {
	const char *cause, *object, *reason;
	uint32_t actor, stack;
};

void task_places_add(struct task_places *places, struct profile *profile, const struct event *event)
{
	struct place_key key = { event_cause(event), event->object.name, event->note,
				 event->actor->id,
				 stack_store_frames_id(&profile->stacks, event->user) };
	struct span *readings = actor_map_get(&places->readings, event->actor, sizeof(*readings));
	struct task_place *place = map_find(&places->places, &key, sizeof(key));
	struct event kept = *event;

	*readings = (struct span){ readings->begin_ns ?: event->time_ns, event->time_ns };
	if (event->holder.comm)
		return;
	if (!place && places->places.count >= MAX_PLACES) {
		key = (struct place_key){ key.cause, .actor = key.actor };
		kept.user = &empty_stack;
		kept.object = (struct object){ NULL };
	}
	place = place ?: map_get(&places->places, &key, sizeof(key), sizeof(*place), NULL);
	place->weight_ns += event->weight_ns;
	place->cause = key.cause;
	if (event->time_ns == readings->begin_ns)
		place->first.count += event_count(event);
	if (place->last.time_ns != event->time_ns) {
		place->last = (struct task_count){ event->time_ns };
		place->age_ns = 0;
	}
	place->last.count += event_count(event);
	place->age_ns = max_u64(place->age_ns, event->age_ns);
	event_destroy(place->event);
	place->event = event_copy(&kept);
}

static int by_weight(const void *left, const void *right)
{
	const struct task_place *a = *(void *const *)left, *b = *(void *const *)right;

	return compare_u64(b->weight_ns, a->weight_ns) ?:
		       memcmp(&((const struct place_key *)map_key(a))->actor,
			      &((const struct place_key *)map_key(b))->actor, 2 * sizeof(uint32_t));
}

void task_places_end(struct task_places *places, struct explanation *explanation)
{
	struct task_place **sorted = map_sorted(&places->places, by_weight), *place;
	const struct span *readings;
	size_t i;

	for (i = 0; i < places->places.count; i++) {
		place = APPEND(explanation->task_places, explanation->nr_task_places);
		*place = *sorted[i];
		readings = actor_map_find(&places->readings, place->event->actor);
		place->first.time_ns = readings->begin_ns;
		if (place->last.time_ns != readings->end_ns) {
			place->last = (struct task_count){ readings->end_ns };
			place->age_ns = 0;
		}
	}
	free(sorted);
	map_clear(&places->places);
	map_clear(&places->readings);
}
