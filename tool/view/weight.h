/* SPDX-License-Identifier: GPL-2.0 */
/* What aggregating views add up. */
#ifndef VIEW_WEIGHT_H
#define VIEW_WEIGHT_H

#include "profile.h"

enum weight {
	WEIGHT_TOTAL,
	WEIGHT_SLEEP,
	WEIGHT_RUNQ,
	WEIGHT_COUNT,
	WEIGHT_LATENCY,
	NR_WEIGHTS
};

extern const char *const weight_names[NR_WEIGHTS];

/* A sampled wait stands for a fraction of waits too, so counts are weighed in thousandths. */
#define WEIGHT_OF_ONE 1000

/* The part of an event that has one cause. */
struct share {
	const char *cause;
	uint64_t weight;
	uint64_t ns;
	bool is_sleep;
};

/* Gives those that weigh something, the sleep first, and returns their number. */
size_t event_shares(const struct event *event, enum weight weight, struct share shares[2]);
uint64_t event_weight(const struct event *event, enum weight weight);

/* What rounding takes from one number goes to the next, so that their sum holds. */
struct rounder {
	uint64_t unit;
	uint64_t sum;
	uint64_t given;
};

uint64_t round_next(struct rounder *rounder, uint64_t value);

#endif
