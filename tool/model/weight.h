/* SPDX-License-Identifier: GPL-2.0 */
/* What aggregating views add up. */
#ifndef MODEL_WEIGHT_H
#define MODEL_WEIGHT_H

#include "model/event.h"

enum weight {
	WEIGHT_TOTAL,
	WEIGHT_SLEEP,
	WEIGHT_RUNQ,
	WEIGHT_COUNT,
	WEIGHT_LATENCY,
	NR_WEIGHTS,
	WEIGHT_ANY = NR_WEIGHTS
};

extern const char *const weight_names[NR_WEIGHTS];

/* A sampled wait stands for a fraction of waits too, so counts are weighed in thousandths. */
#define WEIGHT_OF_ONE 1000

/* An event has a sleep and a run-queue wait, or else is an on-CPU sample. */
enum part {
	PART_SLEEP,
	PART_RUNQ,
	PART_THROTTLED,
	PART_ON_CPU,
	NR_PARTS
};

extern const char *const part_names[NR_PARTS];

/* All NULL until they are known. */
struct causes {
	const char *by_part[NR_PARTS];
};

/* The part of the event that is not its sleep. */
static inline enum part event_other_part(const struct event *event)
{
	return event_is_on_cpu(event) ? PART_ON_CPU : event->throttled ? PART_THROTTLED : PART_RUNQ;
}

/* One part of an event, with one cause. Views add up shares, and not whole events. */
struct share {
	const struct event *event;
	enum part part;
	const char *cause;
	uint64_t weights[NR_WEIGHTS];
	double count; /* of the waits that it stands for */
};

/* Gives those that have some @weight, the sleep first, and returns their number. */
size_t event_shares(const struct event *event, enum weight weight, struct share shares[2]);
/* Both parts together, under the event's main cause. */
struct share event_whole(const struct event *event);

/* The longest wait in this part of a proven sum. Its length is 0 for any other share. */
static inline struct longest share_longest_in_sum(const struct share *share)
{
	const struct event_sum *sum = &share->event->sum;

	if (!event_is_proven_sum(share->event))
		return (struct longest){ 0 };
	return share->part == PART_SLEEP ? sum->longest_sleep : sum->longest_runq;
}

/*
 * Finds the longest single wait among those that one part of an event stands for. That is the part itself
 * unless it is of a sum, for which @wait is filled in. Returns false if no exact wait is known.
 */
bool share_longest(const struct share *share, struct share *longest, struct event *wait);

/* What rounding takes from one number goes to the next, so that their sum holds. */
struct rounder {
	uint64_t unit;
	uint64_t sum;
	uint64_t given;
};

uint64_t round_next(struct rounder *rounder, uint64_t value);

#endif
