/* SPDX-License-Identifier: GPL-2.0 */
/* What differs between the two sides of a comparison, and whether that is more than noise. */
#ifndef ANALYSIS_CHANGES_H
#define ANALYSIS_CHANGES_H

#include "analysis/comparison.h"

/* The page's changes.js applies the same rules. A rate is in seconds of waiting for each second. */
#define CHANGE_LEAST_RATE 0.02
#define CHANGE_LEAST_RATIO 1.25
#define CHANGE_SAMPLING_ERRORS 4
#define CHANGE_BATCH_ERRORS 3
/* A rate or a wait that is this many times the other side's counts even if it is not steady. */
#define CHANGE_SUDDEN_RATIO 4
#define CHANGE_LEAST_STALL_NS (100 * NS_PER_MS)

#define NR_BATCHES 10

struct change {
	const struct sums *sums; /* with sum, for the values of the keys */
	const struct sum *sum;
	const struct sum *of_side[NR_SIDES]; /* NULL where there is none */
	double rates[NR_SIDES];
	double batches[NR_SIDES][NR_BATCHES]; /* the weight in each part of a side's time */
	bool is_clear;
};

struct changes {
	struct sums sides[NR_SIDES];
	struct map by_values;
	struct change **sorted; /* the largest first, whichever its direction */
	size_t count;
};

/* The keys must be among those of a side's brief sums. */
void changes_find(struct changes *changes, const struct comparison *comparison,
		  const enum attribute_id *keys, size_t nr_keys);
void changes_deinit(struct changes *changes);

static inline double change_rise(const struct change *change)
{
	return change->rates[AFTER] - change->rates[BEFORE];
}

/* Whether @part has all the values of @whole, which has fewer keys. */
bool change_is_within(const struct change *part, const struct change *whole);

#endif
