/* SPDX-License-Identifier: GPL-2.0 */
/* Each thread's recent events, in time order. When there are too many, the oldest go. */
#ifndef MODEL_TIMELINE_H
#define MODEL_TIMELINE_H

#include "model/event.h"
#include "util/map.h"

/* Of all threads together. An event takes about 400 bytes. */
#define MAX_TIMELINE_EVENTS 131072
/* Recordings of several hosts get that for each, up to this many. */
#define MAX_TIMELINE_HOSTS 4

/* A zeroed one is empty. */
struct timelines {
	struct map by_key;
	uint64_t *keys; /* a ring: whose each event is, the oldest first */
	size_t nr_hosts; /* set before the first event; 0 is as 1 */
	uint64_t added;
	uint64_t dropped_until_ns; /* events that ended up to this time may be gone */
};

/* Keys. A thread's sums have a timeline of their own, because they overlap its other events. */
#define TIMELINE_OF(actor) ((uint64_t)(actor)->id)
#define TIMELINE_OF_SUMS(actor) ((actor)->id | 1ULL << 62)
#define TIMELINE_OF_TASKS(first_thread) ((first_thread)->id | 1ULL << 61)
#define TIMELINE_OF_CPU(actor, cpu) (host_key((actor)->host, cpu) | 1ULL << 63)
#define TIMELINE_OF_DISK(number) ((uint64_t)(number) | 1ULL << 58)

/* Keeps a copy in the timeline @key, whose events must come in time order. */
void timelines_add(struct timelines *timelines, uint64_t key, const struct event *event);
/*
 * The thread's first event that ends at @time_ns or later, or NULL. It lasts until the next event
 * is added.
 */
const struct event *timelines_find(const struct timelines *timelines, uint64_t key,
				   uint64_t time_ns);
/* Of its events that end before @time_ns: the last for an @age of 0, and so on back. Or NULL. */
const struct event *timelines_find_before(const struct timelines *timelines, uint64_t key,
					  uint64_t time_ns, size_t age);
void timelines_deinit(struct timelines *timelines);

#endif
