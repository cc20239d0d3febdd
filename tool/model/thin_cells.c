// SPDX-License-Identifier: GPL-2.0
/*
 * Stratified sampling. A stratum is the cells of one cause in the same bins, and of one program if
 * there is room for that. It keeps its total, and gets a number of cells that suits its weight.
 */
#include <math.h>
#include <stdlib.h>

#include "model/cell_sampler.h"
#include "model/thin.h"

#define SEARCH_STEPS 24

struct stratum_key {
	const char *cause;
	const char *program;
	uint64_t bins;
};

struct stratum {
	struct stratum_key key;
	struct cell **cells;
	size_t count;
	uint64_t weight;
	double importance;
};

static void clear_strata(struct map *strata)
{
	struct stratum *stratum;
	size_t position = 0;

	while ((stratum = map_next(strata, &position)))
		free(stratum->cells);
	map_clear(strata);
}

static void find_strata(const struct time_sums *time_sums, bool by_program, struct map *strata)
{
	const struct sums *sums = &time_sums->sums;
	struct stratum *stratum;
	struct stratum_key key;
	size_t position = 0;
	struct cell *cell;

	clear_strata(strata);
	while ((cell = map_next(&time_sums->cells, &position))) {
		key = (struct stratum_key){
			sum_string(sums, cell->key.sum, ATTRIBUTE_CAUSE),
			by_program ? sum_string(sums, cell->key.sum, ATTRIBUTE_PROGRAM) : NULL,
			(uint64_t)cell->key.first << 16 | cell->key.last
		};
		stratum = map_get(strata, &key, sizeof(key), sizeof(*stratum), NULL);
		stratum->key = key;
		stratum->weight += cell->weight;
		*APPEND(stratum->cells, stratum->count) = cell;
	}
}

static double *total_of(struct map *totals, const struct stratum *stratum)
{
	return map_get(totals, &stratum->key.cause, sizeof(char *), sizeof(double), NULL);
}

/*
 * Rates a stratum by its share of its own cause. By plain weight, idle time would take all cells.
 */
static void rate_strata(struct stratum **strata, size_t count)
{
	struct map totals = { 0 };
	size_t i;

	for (i = 0; i < count; i++)
		*total_of(&totals, strata[i]) += (double)strata[i]->weight + 1;
	for (i = 0; i < count; i++)
		strata[i]->importance =
			sqrt((double)strata[i]->weight / *total_of(&totals, strata[i]));
	map_clear(&totals);
}

static size_t quota_of(const struct stratum *stratum, double factor)
{
	return min_u64(1 + (size_t)(stratum->importance * factor), stratum->count);
}

static double find_factor(struct stratum **strata, size_t count, size_t most)
{
	double low = 0, high = (double)most;
	size_t step, total, i;

	for (step = 0; step < SEARCH_STEPS; step++) {
		for (total = 0, i = 0; i < count; i++)
			total += quota_of(strata[i], (low + high) / 2);
		*(total > most ? &high : &low) = (low + high) / 2;
	}
	return low;
}

static int by_row(const void *left, const void *right)
{
	const struct cell *a = *(void *const *)left, *b = *(void *const *)right;

	return compare_u64(a->key.sum->order, b->key.sum->order)	     ?:
		       compare_u64(a->key.length_class, b->key.length_class) ?:
		       compare_u64(a->key.flags, b->key.flags);
}

static int heaviest_first(const void *left, const void *right)
{
	const struct cell *a = *(void *const *)left, *b = *(void *const *)right;

	return compare_u64(b->weight, a->weight) ?: by_row(left, right);
}

/* A pseudo-random number. The same recording always gives the same result. */
static uint64_t noise_of(const struct stratum *stratum)
{
	uint64_t mixed = (stratum->weight + (stratum->key.bins << 32)) * 0x9e3779b97f4a7c15ULL;

	return (mixed ^ mixed >> 29) * 0xbf58476d1ce4e5b9ULL >> 8;
}

/* Lays the cells end to end, cuts that into @quota equal parts, and takes one point in each. */
static void sample_light(struct time_sums *to, struct cell **cells, uint64_t weight, size_t quota,
			 uint64_t noise)
{
	uint64_t offset = noise % (weight / quota ?: 1), passed = 0, begin;
	size_t i;

	for (i = 0; i < quota; i++) {
		begin = scale(weight, i, quota);
		while (passed + (*cells)->weight <= begin + offset)
			passed += (*cells++)->weight;
		time_sums_add_sample(to, *cells, scale(weight, i + 1, quota) - begin);
	}
}

static void sample_stratum(struct time_sums *to, const struct stratum *stratum, size_t quota)
{
	uint64_t weight = stratum->weight;
	struct cell **cells = stratum->cells;
	size_t count = stratum->count;

	qsort(cells, count, sizeof(void *), heaviest_first);
	while (quota && (count <= quota || (quota > 1 && (*cells)->weight >= weight / quota))) {
		time_sums_add_cell(to, *cells);
		weight -= (*cells++)->weight;
		count--;
		quota--;
	}
	if (!quota || !weight)
		return;
	qsort(cells, count, sizeof(void *), by_row);
	sample_light(to, cells, weight, quota, noise_of(stratum));
}

void thin_cells(struct time_sums *time_sums, size_t most)
{
	struct map strata = { 0 }, old;
	struct stratum **all;
	bool by_program;
	double factor;
	size_t i;

	cell_sampler_flush(time_sums);
	if (time_sums->cells.count <= most)
		return;
	find_strata(time_sums, true, &strata);
	by_program = strata.count <= most / 2;
	if (!by_program)
		find_strata(time_sums, false, &strata);
	while (strata.count > most / 2 && time_sums->bin_ns < UINT64_MAX / MAX_BINS / 4) {
		time_sums_widen_bins(time_sums);
		find_strata(time_sums, false, &strata);
	}
	all = map_sorted(&strata, NULL);
	rate_strata(all, strata.count);
	factor = find_factor(all, strata.count, most);
	old = time_sums->cells;
	time_sums->cells = (struct map){ 0 };
	for (i = 0; i < strata.count; i++)
		sample_stratum(time_sums, all[i], quota_of(all[i], factor));
	map_clear(&old);
	free(all);
	clear_strata(&strata);
	if (time_sums->has_details)
		cell_sampler_start(time_sums, by_program);
}
