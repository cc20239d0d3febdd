// SPDX-License-Identifier: GPL-2.0
/*
 * Two things make noise. Sampling does, and each sum knows its variance from that. The load does
 * too, and that shows in how the rate varies within each side (the method of batch means).
 */
#include <math.h>
#include <stdlib.h>

#include "analysis/changes.h"

static struct change *change_of(struct changes *changes, const struct sums *sums,
				const struct sum *sum)
{
	const struct sums *groups = &changes->sides[BEFORE];
	struct value values[MAX_SUM_KEYS];
	size_t i;

	for (i = 0; i < groups->nr_keys; i++)
		values[i] = sum_value(sums, sum, groups->keys[i]);
	return map_get(&changes->by_values, values, groups->nr_keys * sizeof(*values),
		       sizeof(struct change), NULL);
}

static void add_side(struct changes *changes, const struct side *side, size_t index)
{
	const struct sums *groups = &changes->sides[index];
	const struct cell *cell;
	struct change *change;
	const struct sum *sum;
	size_t position = 0;

	while ((sum = map_next(&groups->rows, &position))) {
		change = change_of(changes, groups, sum);
		change->sums = groups;
		change->sum = sum;
		change->of_side[index] = sum;
		change->rates[index] = (double)sum->weight / (double)(side->traced_ns ?: 1);
	}
	for (position = 0; (cell = map_next(&side->brief.cells, &position));)
		cell_spread(&side->brief, cell, side->window.end_ns,
			    change_of(changes, &side->brief.sums, cell->key.sum)->batches[index],
			    NR_BATCHES);
}

static double squared(double value)
{
	return value * value;
}

/*
 * A side with few samples underestimates the variance, so the estimate from both sides counts too.
 */
static double sampling_variance(const struct change *change, const struct side *sides)
{
	double apart = 0, together = 0, all_ns = 0, inverses = 0, single = 0, variance, ns;
	size_t i;

	for (i = 0; i < NR_SIDES; i++) {
		variance = change->of_side[i] ? change->of_side[i]->variance : 0;
		ns = (double)(sides[i].traced_ns ?: 1);
		apart += variance / squared(ns);
		together += variance;
		all_ns += ns;
		inverses += 1 / ns;
		single += squared((double)sides[i].details.sample_ns / ns);
	}
	return fmax(apart, together / all_ns * inverses) + single;
}

static double batch_variance(const struct change *change, const struct side *side, size_t index)
{
	uint64_t begin_ns = side->window.begin_ns, length_ns = side->window.end_ns - begin_ns;
	double squares = 0, count = 0, ns;
	size_t i;

	for (i = 0; i < NR_BATCHES; i++) {
		ns = (double)profile_traced_ns(
			&side->times,
			(struct span){ begin_ns + scale(length_ns, i, NR_BATCHES),
				       begin_ns + scale(length_ns, i + 1, NR_BATCHES) });
		squares += squared(change->batches[index][i] - change->rates[index] * ns);
		count += ns > 0;
	}
	return count > 1 ? squares * count / (count - 1) / squared((double)side->traced_ns) : 0;
}

static uint64_t longest_ns(const struct change *change, size_t index)
{
	return change->of_side[index] ? change->of_side[index]->lengths.max_ns : 0;
}

static bool is_clear(const struct change *change, const struct side *sides)
{
	size_t high = change_rise(change) > 0 ? AFTER : BEFORE,
	       low = high == AFTER ? BEFORE : AFTER;
	double size = fabs(change_rise(change)), low_rate = change->rates[low];

	if (change->rates[high] < CHANGE_LEAST_RATIO * low_rate ||
	    size <= CHANGE_SAMPLING_ERRORS * sqrt(sampling_variance(change, sides)))
		return false;
	/* A rare stall, which the other side was long enough to have had too. */
	if (longest_ns(change, high) >= CHANGE_LEAST_STALL_NS &&
	    longest_ns(change, high) / CHANGE_SUDDEN_RATIO >= longest_ns(change, low) &&
	    size >= low_rate && 2 * size * (double)sides[low].traced_ns >= CHANGE_LEAST_STALL_NS)
		return true;
	return size >= CHANGE_LEAST_RATE &&
	       (change->rates[high] >= CHANGE_SUDDEN_RATIO * low_rate ||
		size > CHANGE_BATCH_ERRORS * sqrt(batch_variance(change, &sides[BEFORE], BEFORE) +
						  batch_variance(change, &sides[AFTER], AFTER)));
}

static int largest_first(const void *left, const void *right)
{
	const struct change *a = *(void *const *)left, *b = *(void *const *)right;
	double more = fabs(change_rise(b)) - fabs(change_rise(a));

	if (more != 0)
		return more > 0 ? 1 : -1;
	return compare_u64(a->sum->order, b->sum->order) ?:
							   (a->sums > b->sums) - (a->sums < b->sums);
}

void changes_find(struct changes *changes, const struct comparison *comparison,
		  const enum attribute_id *keys, size_t nr_keys)
{
	size_t i;

	*changes = (struct changes){ { { 0 } } };
	for (i = 0; i < NR_SIDES; i++) {
		sums_regroup(&changes->sides[i], &comparison->sides[i].brief.sums, keys, nr_keys);
		add_side(changes, &comparison->sides[i], i);
	}
	changes->sorted = map_sorted(&changes->by_values, largest_first);
	changes->count = changes->by_values.count;
	for (i = 0; i < changes->count; i++)
		changes->sorted[i]->is_clear = is_clear(changes->sorted[i], comparison->sides);
}

void changes_deinit(struct changes *changes)
{
	free(changes->sorted);
	map_clear(&changes->by_values);
	sums_deinit(&changes->sides[BEFORE]);
	sums_deinit(&changes->sides[AFTER]);
}

bool change_is_within(const struct change *part, const struct change *whole)
{
	return sum_is_within(part->sums, part->sum, whole->sums, whole->sum);
}
