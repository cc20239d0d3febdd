// SPDX-License-Identifier: GPL-2.0
/* Each way to thin copies the rows with changed values, so that some of them fall together. */
#include <stdlib.h>

#include "model/cell_sampler.h"
#include "model/thin.h"

/* A key is dropped only if that saves this part of the rows. */
#define LEAST_SAVING 5

struct change {
	uint64_t dropped_keys;
	const struct map *objects; /* those that stay; or NULL */
	const bool *merges; /* by a row's order; or NULL */
	bool merges_programs;
	const struct map *programs; /* those that stay; or NULL */
};

static void drop_keys(const struct sums *sums, uint64_t dropped, struct value *values)
{
	size_t pool = sums_column(sums, ATTRIBUTE_POOL), i;

	for (i = 0; i < sums->nr_keys; i++) {
		if (!(dropped & key_bit(sums->keys[i])))
			continue;
		/* A stack needs a name at its root. */
		if (sums->keys[i] != ATTRIBUTE_COMM)
			values[i] = (struct value){ NULL, 0 };
		else if (pool < sums->nr_keys)
			values[i] = values[pool];
	}
}

void thin_values(const struct time_sums *time_sums, struct value *values)
{
	drop_keys(&time_sums->sums, time_sums->dropped_keys, values);
}

static void merge_values(const struct sums *sums, bool merges_programs, struct value *values)
{
	enum attribute_id id;
	size_t i;

	for (i = 0; i < sums->nr_keys; i++) {
		id = sums->keys[i];
		if (id == ATTRIBUTE_CAUSE || (id == ATTRIBUTE_PROGRAM && !merges_programs))
			continue;
		values[i] = (struct value){ NULL, 0 };
		if (id == ATTRIBUTE_USER || id == ATTRIBUTE_KERNEL)
			values[i].number = stack_store_names_id(&sums->profile->stacks,
								&empty_stack);
		else if (id == ATTRIBUTE_COMM || attributes[id].uses & USE_IN_BY)
			values[i].string = intern(MERGED);
	}
}

/* @values has room for the column of a key that the sums lack. */
static void change_values(const struct sums *sums, const struct sum *sum,
			  const struct change *change, struct value values[MAX_SUM_KEYS + 1])
{
	const char *object = sum_string(sums, sum, ATTRIBUTE_OBJECT);

	memcpy(values, map_key(sum), map_key_size(sum));
	if (change->objects && object && strcmp(object, MERGED) != 0 &&
	    !map_find(change->objects, &object, sizeof(object))) {
		values[sums_column(sums, ATTRIBUTE_OBJECT)].string = intern(OTHER_OBJECTS);
		values[sums_column(sums, ATTRIBUTE_DEVICE)].string = NULL;
	}
	if (change->merges && change->merges[sum->order])
		merge_values(sums, change->merges_programs, values);
	drop_keys(sums, change->dropped_keys, values);
}

static size_t rows_after(const struct sums *sums, const struct change *change)
{
	struct value values[MAX_SUM_KEYS + 1];
	size_t position = 0, count;
	struct map seen = { 0 };
	const struct sum *sum;

	while ((sum = map_next(&sums->rows, &position))) {
		change_values(sums, sum, change, values);
		map_get(&seen, values, map_key_size(sum), 0, NULL);
	}
	count = seen.count;
	map_clear(&seen);
	return count;
}

static void copy_changed(struct time_sums *to, const struct time_sums *from,
			 const struct change *change)
{
	/* Holds the old rows at first. Each is then replaced by its new row. */
	struct sum **rows = sums_oldest_first(&from->sums);
	struct value values[MAX_SUM_KEYS + 1];
	const struct cell *cell;
	const char *program;
	struct cell moved;
	size_t i;

	*to = *from;
	to->sums.rows = (struct map){ 0 };
	to->cells = (struct map){ 0 };
	to->sampler = (struct cell_sampler){ 0 };
	to->dropped_keys = change->dropped_keys;
	for (i = 0; i < from->sums.rows.count; i++) {
		program = sum_string(&from->sums, rows[i], ATTRIBUTE_PROGRAM);
		change_values(&from->sums, rows[i], change, values);
		if (change->programs && !map_find(change->programs, &program, sizeof(program)))
			rows[i] = NULL;
		else
			rows[i] = sums_merge(&to->sums, values, rows[i]);
	}
	for (i = 0; (cell = map_next(&from->cells, &i));) {
		moved = *cell;
		moved.key.sum = rows[cell->key.sum->order - 1];
		if (moved.key.sum)
			time_sums_add_cell(to, &moved);
	}
	free(rows);
}

void time_sums_copy(struct time_sums *copy, const struct time_sums *time_sums)
{
	copy_changed(copy, time_sums, &(struct change){ time_sums->dropped_keys });
}

static void apply(struct time_sums *time_sums, const struct change *change)
{
	struct time_sums old;

	cell_sampler_flush(time_sums);
	old = *time_sums;
	copy_changed(time_sums, &old, change);
	time_sums->sampler = old.sampler;
	old.sampler = (struct cell_sampler){ 0 };
	time_sums_deinit(&old);
}

void thin_objects(struct time_sums *time_sums, size_t most)
{
	struct map kept = { 0 };

	if (sums_find_heaviest_objects(&time_sums->sums, most, &kept))
		apply(time_sums, &(struct change){ time_sums->dropped_keys, &kept });
	map_clear(&kept);
}

void thin_to_programs(struct time_sums *time_sums, const struct map *programs)
{
	apply(time_sums, &(struct change){ time_sums->dropped_keys, .programs = programs });
}

static void try_dropping(struct time_sums *time_sums, uint64_t keys)
{
	struct change change = { time_sums->dropped_keys | (keys & ~time_sums->kept_keys) };
	size_t count = time_sums->sums.rows.count;

	if (change.dropped_keys != time_sums->dropped_keys &&
	    rows_after(&time_sums->sums, &change) <= count - count / LEAST_SAVING)
		apply(time_sums, &change);
}

/* The causes take turns, because idle time would outweigh all that matters. */
static bool *choose_merges(const struct sums *sums, size_t keep)
{
	size_t count = sums->rows.count, *ranks = xzalloc(count * sizeof(*ranks));
	size_t *of_rank = xzalloc(count * sizeof(*of_rank)), limit = 0, kept = 0, i;
	struct sum **sorted = sums_heaviest_first(sums);
	bool *merges = xzalloc(count + 1);
	struct map by_cause = { 0 };
	const char *cause;

	for (i = 0; i < count; i++) {
		cause = sum_string(sums, sorted[i], ATTRIBUTE_CAUSE);
		ranks[i] = (*(size_t *)map_get(&by_cause, &cause, sizeof(cause), sizeof(size_t),
					       NULL))++;
		of_rank[ranks[i]]++;
	}
	while (limit < count && kept + of_rank[limit] <= keep)
		kept += of_rank[limit++];
	for (i = 0; i < count; i++)
		merges[sorted[i]->order] = ranks[i] >= limit;
	map_clear(&by_cause);
	free(sorted);
	free(of_rank);
	free(ranks);
	return merges;
}

static void merge_lightest(struct time_sums *time_sums, size_t most)
{
	bool *merges = choose_merges(&time_sums->sums, most - most / 10);
	struct change change = { time_sums->dropped_keys, NULL, merges };

	change.merges_programs = rows_after(&time_sums->sums, &change) > most;
	apply(time_sums, &change);
	free(merges);
}

void thin_rows(struct time_sums *time_sums, size_t most)
{
	const uint64_t thread = key_bit(ATTRIBUTE_THREAD) | key_bit(ATTRIBUTE_COMM);
	const uint64_t waker = key_bit(ATTRIBUTE_WAKER) | key_bit(ATTRIBUTE_WAKER_USER) |
			       key_bit(ATTRIBUTE_WAKER_KERNEL);
	const uint64_t choices[] = {
		key_bit(ATTRIBUTE_CPU),
		key_bit(ATTRIBUTE_HOLDER),
		waker,
		thread,
		thread | key_bit(ATTRIBUTE_PROCESS),
		thread | key_bit(ATTRIBUTE_PROCESS) | key_bit(ATTRIBUTE_CGROUP),
		key_bit(ATTRIBUTE_CPU) | key_bit(ATTRIBUTE_HOLDER) | waker,
	};
	const struct map *rows = &time_sums->sums.rows;
	size_t i;

	if (rows->count > most)
		thin_objects(time_sums, MAX_OBJECTS_SHOWN);
	for (i = 0; i < ARRAY_SIZE(choices) && rows->count > most; i++)
		try_dropping(time_sums, choices[i]);
	if (rows->count > most)
		merge_lightest(time_sums, most);
}
