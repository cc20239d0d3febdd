/* SPDX-License-Identifier: GPL-2.0 */
/* The last minute of a live trace, an interval at a time. */
#ifndef VIEW_LIVE_HISTORY_H
#define VIEW_LIVE_HISTORY_H

#include "model/sums.h"
#include "view/view.h"

#define HISTORY_SECONDS 60

/* Of a sum: its threads that were still in their wait when the interval ended. */
struct blocked {
	uint64_t threads;
	uint64_t longest_ns;
};

/* About a second. A busy machine makes it longer. */
struct interval {
	unsigned int references;
	struct profile_start start;
	struct profile_end end;
	struct offcpu_totals totals;
	uint64_t threads;
	struct sums sums; /* by every key of --by, and by stacks */
	struct map blocked; /* by the address of a sum */
	struct buffer recording;
};

/* A zeroed one is empty. */
struct intervals {
	struct interval *items[HISTORY_SECONDS]; /* the oldest first */
	size_t count;
};

/* A zeroed one is empty. */
struct history {
	struct profile profile; /* owns the stacks and the names of objects */
	struct intervals past;
	struct interval *current;
	struct view *recorder;
	uint64_t first_ns;
};

void history_start(struct history *history, struct profile *profile,
		   const struct view_options *options);
void history_add_event(struct history *history, const struct event *given);
void history_add_thread(struct history *history, const struct thread_totals *thread);
void history_end(struct history *history, const struct profile_end *end);
/* Whether its stacks and names take so much memory that it should start again. */
bool history_is_full(const struct history *history);
/* Between intervals. No copy of its intervals, and none of its values, may be left. */
void history_forget(struct history *history);
void history_deinit(struct history *history);

/* Replaces @copy. Its intervals last until it is replaced or cleared. */
void intervals_copy(struct intervals *copy, const struct intervals *intervals);
void intervals_clear(struct intervals *intervals);

#endif
