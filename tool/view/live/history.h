/* SPDX-License-Identifier: GPL-2.0 */
/* The last minute of a live trace, an interval at a time. */
#ifndef VIEW_LIVE_HISTORY_H
#define VIEW_LIVE_HISTORY_H

#include "view/intervals.h"

#define HISTORY_SECONDS 60

/* Of a sum: its threads that were still in their wait when the interval ended. */
struct blocked {
	uint64_t threads;
	uint64_t longest_ns;
};

/* A zeroed one is empty. */
struct history {
	struct profile profile; /* owns the stacks and the names of objects */
	struct intervals intervals; /* of about a second each; a busy machine makes them longer */
	uint64_t first_ns;
};

void history_start(struct history *history, struct profile *profile,
		   const struct view_options *options);
void history_add_event(struct history *history, const struct event *given);
void history_end(struct history *history, const struct profile_end *end);
/* Whether its stacks and names take so much memory that it should start again. */
bool history_is_full(const struct history *history);
/* Empties it. The caller must first drop its copies of the intervals, and any values from their sums. */
void history_forget(struct history *history);

#endif
