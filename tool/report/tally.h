/* SPDX-License-Identifier: GPL-2.0 */
/* The sums and percentiles of one row of the report. */
#ifndef REPORT_TALLY_H
#define REPORT_TALLY_H

#include "util/map.h"

/* A zeroed one is empty. */
struct tally {
	uint64_t weight;
	uint64_t order; /* breaks ties */
	uint64_t ns;
	double count;
	uint64_t min_ns;
	uint64_t max_ns;
	struct bucket *buckets; /* only those in use, in order */
	size_t nr_buckets;
};

/* @count waits of the same length, which together take @ns. Samples have a count of 0. */
struct amount {
	uint64_t weight;
	uint64_t ns;
	double count;
};

/* Adds to the tally of @key in a map that has no other values. */
struct tally *tallies_add(struct map *tallies, const void *key, size_t key_size,
			  const struct amount *amount);
/* The heaviest first, in an array to free. */
struct tally **tallies_sorted(const struct map *tallies);
void tallies_clear(struct map *tallies);

/* Within 2%. */
uint64_t tally_percentile(const struct tally *tally, double percent);

#endif
