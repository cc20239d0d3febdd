// SPDX-License-Identifier: GPL-2.0
/* A sum's key is the values of its attributes, one after the other. */
#include <stdlib.h>

#include "model/sums.h"

void sums_init(struct sums *sums, struct profile *profile, enum weight weight)
{
	*sums = (struct sums){ .profile = profile, .weight = weight };
}

size_t sums_column(const struct sums *sums, enum attribute_id id)
{
	size_t column = 0;

	while (column < sums->nr_keys && sums->keys[column] != id)
		column++;
	return column;
}

void sums_add_keys(struct sums *sums, const enum attribute_id *keys, size_t count)
{
	for (; count; count--, keys++)
		if (sums_column(sums, *keys) == sums->nr_keys)
			sums->keys[sums->nr_keys++] = *keys;
}

void sums_deinit(struct sums *sums)
{
	size_t position = 0;
	struct sum *sum;

	while ((sum = map_next(&sums->rows, &position)))
		histogram_deinit(&sum->lengths);
	map_clear(&sums->rows);
}

static struct sum *get_row(struct sums *sums, const struct value *values)
{
	struct sum *sum = map_get(&sums->rows, values, sums->nr_keys * sizeof(*values),
				  sizeof(*sum), NULL);

	sum->order = sum->order ?: sums->rows.count;
	return sum;
}

static void add_weights(const struct sums *sums, struct sum *sum, const uint64_t *weights,
			double count)
{
	size_t i;

	for (i = 0; i < NR_WEIGHTS; i++)
		sum->weights[i] += weights[i];
	sum->weight = sum->weights[sums->weight];
	sum->count += count;
}

void sums_get_values(const struct sums *sums, const struct share *share, struct value *values)
{
	size_t i;

	for (i = 0; i < sums->nr_keys; i++)
		values[i] = attribute_get(sums->keys[i], sums->profile, share);
}

void sum_add_share(const struct sums *sums, struct sum *sum, const struct share *share)
{
	const struct event *event = share->event;
	double ns = (double)share->weights[WEIGHT_TOTAL];

	add_weights(sums, sum, share->weights, share->count);
	if (event_is_estimate(event))
		sum->variance += ns * ns;
	if (event_is_unproven_sum(event))
		sum->unproven_ns += share->weights[WEIGHT_TOTAL];
	if (!sums->has_lengths)
		return;
	histogram_add(&sum->lengths, share->weights[WEIGHT_TOTAL], share->count);
	sum->lengths.max_ns = max_u64(sum->lengths.max_ns, share_longest_in_sum(share).ns);
}

void sum_add_sum(const struct sums *sums, struct sum *sum, const struct sum *part)
{
	add_weights(sums, sum, part->weights, part->count);
	sum->variance += part->variance;
	sum->unproven_ns += part->unproven_ns;
	histogram_merge(&sum->lengths, &part->lengths);
}

struct sum *sums_add_as(struct sums *sums, const struct value *values, const struct share *share)
{
	struct sum *sum = get_row(sums, values);

	sum_add_share(sums, sum, share);
	return sum;
}

struct sum *sums_add(struct sums *sums, const struct share *share)
{
	struct value values[MAX_SUM_KEYS];

	sums_get_values(sums, share, values);
	return sums_add_as(sums, values, share);
}

struct sum *sums_merge(struct sums *sums, const struct value *values, const struct sum *part)
{
	struct sum *sum = get_row(sums, values);

	sum_add_sum(sums, sum, part);
	return sum;
}

void sums_regroup(struct sums *sums, const struct sums *finer, const enum attribute_id *keys,
		  size_t count)
{
	struct sum **parts = sums_heaviest_first(finer), *sum;
	struct value values[MAX_SUM_KEYS];
	size_t i, column;

	sums_init(sums, finer->profile, finer->weight);
	sums_add_keys(sums, keys, count);
	sums->finer = finer;
	for (i = 0; i < finer->rows.count; i++) {
		for (column = 0; column < sums->nr_keys; column++)
			values[column] = sum_value(finer, parts[i], sums->keys[column]);
		sum = sums_merge(sums, values, parts[i]);
		if (!sum->nr_parts++)
			sum->heaviest_part = parts[i];
	}
	free(parts);
}

bool sums_find_heaviest_objects(const struct sums *sums, size_t most, struct map *names)
{
	struct sums objects;
	struct sum **sorted;
	const char *name;
	bool has_more;
	size_t i;

	SUMS_REGROUP(&objects, sums, ATTRIBUTE_OBJECT);
	sorted = sums_heaviest_first(&objects);
	for (i = 0; i < objects.rows.count && names->count < most; i++) {
		name = sum_string(&objects, sorted[i], ATTRIBUTE_OBJECT);
		if (name)
			map_get(names, &name, sizeof(name), 0, NULL);
	}
	has_more = i < objects.rows.count;
	free(sorted);
	sums_deinit(&objects);
	return has_more;
}

static void merge_other_objects(struct sums *sums, const struct map *kept)
{
	size_t object = sums_column(sums, ATTRIBUTE_OBJECT), i;
	/* The extra column is for a key that the sums lack. */
	struct value values[MAX_SUM_KEYS + 1];
	struct sum **sorted = sums_oldest_first(sums);
	struct sums all = *sums;

	sums->rows = (struct map){ 0 };
	for (i = 0; i < all.rows.count; i++) {
		memcpy(values, map_key(sorted[i]), map_key_size(sorted[i]));
		if (values[object].string &&
		    !map_find(kept, &values[object].string, sizeof(char *))) {
			values[object].string = intern(OTHER_OBJECTS);
			values[sums_column(sums, ATTRIBUTE_DEVICE)].string = NULL;
		}
		sums_merge(sums, values, sorted[i]);
	}
	free(sorted);
	sums_deinit(&all);
}

void sums_limit_objects(struct sums *sums, size_t most)
{
	struct map kept = { 0 };

	if (sums_column(sums, ATTRIBUTE_OBJECT) < sums->nr_keys &&
	    sums_find_heaviest_objects(sums, most, &kept))
		merge_other_objects(sums, &kept);
	map_clear(&kept);
}

struct value sum_value(const struct sums *sums, const struct sum *sum, enum attribute_id id)
{
	const struct value *values = map_key(sum);
	size_t column = sums_column(sums, id);

	return column < sums->nr_keys ? values[column] : (struct value){ NULL, 0 };
}

bool sum_is_within(const struct sums *details, const struct sum *detail, const struct sums *sums,
		   const struct sum *sum)
{
	struct value one, other;
	size_t i;

	for (i = 0; i < sums->nr_keys; i++) {
		one = sum_value(details, detail, sums->keys[i]);
		other = sum_value(sums, sum, sums->keys[i]);
		if (one.string != other.string || one.number != other.number)
			return false;
	}
	return true;
}

const struct name_stack *sum_names(const struct sums *sums, const struct sum *sum,
				   enum attribute_id id)
{
	uint32_t stack = sum_value(sums, sum, id).number;

	return stack ? stack_store_names(&sums->profile->stacks, stack) : NULL;
}

const struct frame_stack *sum_frames(const struct sums *sums, const struct sum *sum,
				     enum attribute_id id)
{
	uint32_t stack = sum_value(sums, sum, id).number;

	return stack ? stack_store_frames(&sums->profile->stacks, stack) : NULL;
}

static int by_weight(const void *left, const void *right)
{
	const struct sum *a = *(void *const *)left, *b = *(void *const *)right;

	return compare_u64(b->weight, a->weight) ?: compare_u64(a->order, b->order);
}

struct sum **sums_heaviest_first(const struct sums *sums)
{
	return map_sorted(&sums->rows, by_weight);
}

struct sum **sums_oldest_first(const struct sums *sums)
{
	return map_sorted(&sums->rows, map_by_first_u64);
}
