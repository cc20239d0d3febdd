/* SPDX-License-Identifier: GPL-2.0 */
/* The waiting of goroutines or asyncio's tasks at one place. It is sampled, and no part of any thread's time. */
#ifndef MODEL_TASK_PLACE_H
#define MODEL_TASK_PLACE_H

#include "model/event.h"

/* How many tasks one reading saw. */
struct task_count {
	uint64_t time_ns;
	double count;
};

struct task_place {
	uint64_t weight_ns; /* first, for map_by_first_u64() */
	struct event *event; /* a copy of its last */
	const char *cause;
	struct task_count first,
		last; /* at its process's first and last readings, once the profile has ended */
	uint64_t age_ns; /* of the oldest wait at the last reading */
};

/* "goroutine" or "task" */
static inline const char *task_noun(const struct event *event)
{
	return event->language && !strcmp(event->language, "go") ? "goroutine" : "task";
}

#endif
