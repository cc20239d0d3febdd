// SPDX-License-Identifier: GPL-2.0
/* A thread's timeline is an array that grows at its end and is dropped from its start. */
#include <stdlib.h>

#include "model/timeline.h"

struct entry {
	uint64_t time_ns; /* first, for count_up_to() */
	struct event *event;
};

struct timeline {
	struct entry *entries;
	size_t first; /* those before it have been dropped */
	size_t count;
};

static void drop_oldest(struct timelines *timelines, uint64_t key)
{
	struct timeline *timeline = map_find(&timelines->by_key, &key, sizeof(key));
	struct entry *oldest = &timeline->entries[timeline->first++];

	timelines->dropped_until_ns = oldest->time_ns;
	event_destroy(oldest->event);
	if (timeline->first == timeline->count) {
		free(timeline->entries);
		map_remove(&timelines->by_key, timeline);
	} else if (timeline->first > timeline->count / 2) {
		timeline->count -= timeline->first;
		memmove(timeline->entries, oldest + 1, timeline->count * sizeof(*oldest));
		timeline->first = 0;
	}
}

void timelines_add(struct timelines *timelines, uint64_t key, const struct event *event)
{
	size_t room = MAX_TIMELINE_EVENTS * min_u64(timelines->nr_hosts ?: 1, MAX_TIMELINE_HOSTS);
	size_t slot = timelines->added++ % room;
	struct timeline *timeline;

	if (timelines->added > room)
		drop_oldest(timelines, timelines->keys[slot]);
	else
		timelines->keys = grow_array(timelines->keys, slot, sizeof(*timelines->keys));
	timelines->keys[slot] = key;
	timeline = map_get(&timelines->by_key, &key, sizeof(key), sizeof(*timeline), NULL);
	*APPEND(timeline->entries, timeline->count) = (struct entry){
		event->time_ns + (event->kind == KIND_RUNNING ? event->ran_on_ns : 0),
		event_copy(event)
	};
}

/* The index of the first event that ends at @time_ns or later. */
static size_t index_of(const struct timeline *timeline, uint64_t time_ns)
{
	size_t first = timeline->first;

	return time_ns ? first + count_up_to(timeline->entries + first, timeline->count - first,
					     sizeof(struct entry), time_ns - 1) :
			 first;
}

const struct event *timelines_find(const struct timelines *timelines, uint64_t key,
				   uint64_t time_ns)
{
	const struct timeline *timeline = map_find(&timelines->by_key, &key, sizeof(key));
	size_t index = timeline ? index_of(timeline, time_ns) : 0;

	return timeline && index < timeline->count ? timeline->entries[index].event : NULL;
}

const struct event *timelines_find_before(const struct timelines *timelines, uint64_t key,
					  uint64_t time_ns, size_t age)
{
	const struct timeline *timeline = map_find(&timelines->by_key, &key, sizeof(key));
	size_t index = timeline ? index_of(timeline, time_ns) : 0;

	return timeline && index - timeline->first > age ?
		       timeline->entries[index - 1 - age].event :
		       NULL;
}

void timelines_deinit(struct timelines *timelines)
{
	struct timeline *timeline;
	size_t position = 0;

	while ((timeline = map_next(&timelines->by_key, &position))) {
		while (timeline->count > timeline->first)
			event_destroy(timeline->entries[--timeline->count].event);
		free(timeline->entries);
	}
	map_clear(&timelines->by_key);
	free(timelines->keys);
	*timelines = (struct timelines){ { 0 } };
}
