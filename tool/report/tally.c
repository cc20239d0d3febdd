// SPDX-License-Identifier: GPL-2.0
/* Lengths go into buckets by their first six bits, so a tally stays small. */
#include <stdlib.h>
#include <string.h>

#include "report/tally.h"

#define KEPT_BITS 6

struct bucket {
	uint64_t least_ns; /* first, for count_up_to() */
	double count;
};

static uint64_t bucket_width(uint64_t ns)
{
	return ns >> KEPT_BITS ? 1ULL << (64 - __builtin_clzll(ns) - KEPT_BITS) : 1;
}

static void add_length(struct tally *tally, uint64_t ns, double count)
{
	uint64_t least_ns = ns & ~(bucket_width(ns) - 1);
	size_t i = count_up_to(tally->buckets, tally->nr_buckets, sizeof(struct bucket), least_ns);

	tally->min_ns = tally->nr_buckets ? min_u64(tally->min_ns, ns) : ns;
	tally->max_ns = max_u64(tally->max_ns, ns);
	tally->count += count;
	if (i && tally->buckets[i - 1].least_ns == least_ns) {
		tally->buckets[i - 1].count += count;
		return;
	}
	tally->buckets = grow_array(tally->buckets, tally->nr_buckets, sizeof(struct bucket));
	memmove(tally->buckets + i + 1, tally->buckets + i,
		(tally->nr_buckets++ - i) * sizeof(struct bucket));
	tally->buckets[i] = (struct bucket){ least_ns, count };
}

struct tally *tallies_add(struct map *tallies, const void *key, size_t key_size,
			  const struct amount *amount)
{
	struct tally *tally = map_get(tallies, key, key_size, sizeof(*tally), NULL);
	double length = amount->count > 0 ? (double)amount->ns / amount->count : 0;

	tally->order = tally->order ?: tallies->count;
	tally->weight += amount->weight;
	tally->ns += amount->ns;
	if (amount->count > 0)
		add_length(tally, length < (double)INT64_MAX ? (uint64_t)length : INT64_MAX,
			   amount->count);
	return tally;
}

static int by_weight(const void *left, const void *right)
{
	const struct tally *a = *(void *const *)left, *b = *(void *const *)right;

	return compare_u64(b->weight, a->weight) ?: compare_u64(a->order, b->order);
}

struct tally **tallies_sorted(const struct map *tallies)
{
	return map_sorted(tallies, by_weight);
}

void tallies_clear(struct map *tallies)
{
	struct tally *tally;
	size_t position = 0;

	while ((tally = map_next(tallies, &position)))
		free(tally->buckets);
	map_clear(tallies);
}

uint64_t tally_percentile(const struct tally *tally, double percent)
{
	double left = tally->count * percent / 100;
	uint64_t ns = 0;
	size_t i;

	for (i = 0; i < tally->nr_buckets && left > 0; i++) {
		ns = tally->buckets[i].least_ns;
		left -= tally->buckets[i].count;
	}
	return min_u64(max_u64(ns + bucket_width(ns) / 2, tally->min_ns), tally->max_ns);
}
