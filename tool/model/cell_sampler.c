// SPDX-License-Identifier: GPL-2.0
/* As in thin_cells.c, each cause keeps its exact weight in each bin. One cell stands for some light ones. */
#include <stdlib.h>

#include "model/cell_sampler.h"

#define MAX_PENDING 8192

/* A sample weighs about the geometric mean of its cause's cells, because a few long waits must not decide that. */
struct rate {
	uint64_t bits; /* of all those weights */
	uint64_t count;
};

struct pending_key {
	const char *cause, *program;
	uint64_t bins;
};

/* Light cells of one stratum that have no sample yet. */
struct pending {
	uint64_t order; /* first, for map_by_first_u64() */
	uint64_t weight;
	struct cell chosen; /* each of them has a chance by its weight */
};

static const char *cause_of(const struct time_sums *time_sums, const struct cell *cell)
{
	return sum_string(&time_sums->sums, cell->key.sum, ATTRIBUTE_CAUSE);
}

void cell_sampler_start(struct time_sums *time_sums, bool by_program)
{
	struct cell_sampler *sampler = &time_sums->sampler;
	const struct cell *cell;
	size_t position = 0;
	const char *cause;
	struct rate *rate;

	map_clear(&sampler->rates);
	sampler->by_program = by_program;
	while ((cell = map_next(&time_sums->cells, &position))) {
		cause = cause_of(time_sums, cell);
		rate = map_get(&sampler->rates, &cause, sizeof(cause), sizeof(*rate), NULL);
		rate->bits += 64 - __builtin_clzll(cell->weight | 1);
		rate->count++;
	}
}

/* The same recording always gives the same numbers. */
static uint64_t next_below(struct cell_sampler *sampler, uint64_t limit)
{
	sampler->noise = sampler->noise * 6364136223846793005ULL + 1442695040888963407ULL;
	return scale(limit, sampler->noise >> 32, 1ULL << 32);
}

static void add_sample(struct time_sums *time_sums, struct pending *pending)
{
	if (pending->weight)
		time_sums_add_sample(time_sums, &pending->chosen, pending->weight);
	pending->weight = 0;
}

bool cell_sampler_take(struct time_sums *time_sums, const struct cell *cell)
{
	struct cell_sampler *sampler = &time_sums->sampler;
	struct pending_key key = { .bins = (uint64_t)cell->key.first << 16 | cell->key.last };
	const struct rate *rate;
	struct pending *pending;
	uint64_t step;

	if (!sampler->rates.count || !cell->weight)
		return false;
	key.cause = cause_of(time_sums, cell);
	rate = map_find(&sampler->rates, &key.cause, sizeof(key.cause));
	step = rate ? 1ULL << min_u64(rate->bits / rate->count, 63) : 0;
	if (cell->weight >= step)
		return false;
	if (sampler->pending.count == MAX_PENDING)
		cell_sampler_flush(time_sums);
	if (sampler->by_program)
		key.program = sum_string(&time_sums->sums, cell->key.sum, ATTRIBUTE_PROGRAM);
	pending = map_get(&sampler->pending, &key, sizeof(key), sizeof(*pending), NULL);
	pending->order = pending->order ?: sampler->pending.count;
	pending->weight += cell->weight;
	if (next_below(sampler, pending->weight) < cell->weight)
		pending->chosen = *cell;
	if (pending->weight >= step)
		add_sample(time_sums, pending);
	return true;
}

void cell_sampler_flush(struct time_sums *time_sums)
{
	struct map *map = &time_sums->sampler.pending;
	struct pending **sorted = map_sorted(map, map_by_first_u64);
	size_t i;

	for (i = 0; i < map->count; i++)
		add_sample(time_sums, sorted[i]);
	free(sorted);
	map_clear(map);
}
