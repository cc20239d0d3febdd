/* SPDX-License-Identifier: GPL-2.0 */
/* The last intervals of a running trace, as recordings in memory. --live and --trigger keep them. */
#ifndef VIEW_INTERVALS_H
#define VIEW_INTERVALS_H

#include "model/sums.h"
#include "view/view.h"

struct interval {
	unsigned int references;
	struct profile_start start;
	struct profile_end end;
	struct buffer recording;

	/* Only the live screen fills these. */
	struct offcpu_totals totals;
	uint64_t threads;
	struct sums sums; /* by every key of --by, and by stacks */
	struct map blocked; /* by the address of a sum: struct blocked */
};

static inline uint64_t interval_end_ns(const struct interval *interval)
{
	return interval->start.time_ns + interval->end.duration_ns;
}

/* A zeroed one is empty. */
struct intervals {
	struct interval **items; /* those that have ended, the oldest first */
	size_t count;
	struct interval *current; /* or NULL */
	struct view *recorder; /* of the current one */
};

void intervals_start(struct intervals *intervals, struct profile *profile);
void intervals_add_event(struct intervals *intervals, const struct event *event);
void intervals_add_thread(struct intervals *intervals, const struct thread_totals *thread);
void intervals_end(struct intervals *intervals, const struct profile_end *end);

void intervals_drop_oldest(struct intervals *intervals);
/* Replaces @copy by the intervals that have ended. They last until it is replaced or cleared. */
void intervals_copy(struct intervals *copy, const struct intervals *intervals);
void intervals_clear(struct intervals *intervals);

/* Plays the intervals from index @first on to @sink, as one profile. */
int intervals_replay(const struct intervals *intervals, size_t first, struct sink *sink);

#endif
