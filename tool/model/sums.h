/* SPDX-License-Identifier: GPL-2.0 */
/* Adds the shares of events up by any attributes. Every view that adds up does it with this. */
#ifndef MODEL_SUMS_H
#define MODEL_SUMS_H

#include "model/attribute.h"
#include "model/histogram.h"

#define MAX_SUM_KEYS NR_ATTRIBUTES

/* The shares that have the same values. */
struct sum {
	uint64_t order; /* 1 for the first sum that was made; first, for map_by_first_u64() */
	uint64_t weight; /* by sums->weight */
	uint64_t weights[NR_WEIGHTS];
	double count;
	double variance; /* of its total time, from sampling */
	uint64_t unproven_ns; /* of its total time: see event_is_unproven_sum() */
	struct histogram lengths; /* if sums->has_lengths */
	/* After sums_regroup(): how many finer sums it is made of, and the heaviest of those. */
	size_t nr_parts;
	const struct sum *heaviest_part;
};

struct sums {
	struct profile *profile;
	enum weight weight;
	bool has_lengths;
	enum attribute_id keys[MAX_SUM_KEYS];
	size_t nr_keys;
	const struct sums *finer; /* after sums_regroup() */
	struct map rows; /* of struct sum, by their values */
};

void sums_init(struct sums *sums, struct profile *profile, enum weight weight);
/* Before the first share. A key that is there already is not added again. */
void sums_add_keys(struct sums *sums, const enum attribute_id *keys, size_t count);
#define KEY_LIST(...)                               \
	(const enum attribute_id[]){ __VA_ARGS__ }, \
		ARRAY_SIZE(((const enum attribute_id[]){ __VA_ARGS__ }))
#define SUMS_ADD_KEYS(sums, ...) sums_add_keys(sums, KEY_LIST(__VA_ARGS__))
/* Takes a zeroed one too. */
void sums_deinit(struct sums *sums);

struct sum *sums_add(struct sums *sums, const struct share *share);

/* For those who change values on the way. There is one for each key, in the keys' order. */
void sums_get_values(const struct sums *sums, const struct share *share, struct value *values);
struct sum *sums_add_as(struct sums *sums, const struct value *values, const struct share *share);
struct sum *sums_merge(struct sums *sums, const struct value *values, const struct sum *part);
/* For those who have the row already. */
void sum_add_share(const struct sums *sums, struct sum *sum, const struct share *share);
void sum_add_sum(const struct sums *sums, struct sum *sum, const struct sum *part);
/* Where the key stands among the values, or sums->nr_keys. */
size_t sums_column(const struct sums *sums, enum attribute_id id);

static inline bool sums_have_key(const struct sums *sums, enum attribute_id id)
{
	return sums_column(sums, id) < sums->nr_keys;
}

/* Starts @sums as those of @finer, by fewer keys. @finer must last as long as it. */
void sums_regroup(struct sums *sums, const struct sums *finer, const enum attribute_id *keys,
		  size_t count);
#define SUMS_REGROUP(sums, finer, ...) sums_regroup(sums, finer, KEY_LIST(__VA_ARGS__))

/* No view that adds up shows more objects than this. */
#define MAX_OBJECTS_SHOWN 200
/* Keeps the @most heaviest objects apart, and makes all others OTHER_OBJECTS. */
void sums_limit_objects(struct sums *sums, size_t most);
/* Gives those as a set of names, by address. Returns whether there are more. */
bool sums_find_heaviest_objects(const struct sums *sums, size_t most, struct map *names);

/* All zero if @id is not among the keys. */
struct value sum_value(const struct sums *sums, const struct sum *sum, enum attribute_id id);

static inline const char *sum_string(const struct sums *sums, const struct sum *sum,
				     enum attribute_id id)
{
	return sum_value(sums, sum, id).string;
}

/* Whether @detail has all the values of @sum. */
bool sum_is_within(const struct sums *details, const struct sum *detail, const struct sums *sums,
		   const struct sum *sum);

/* For a key that is a stack. NULL if the event had none. */
const struct name_stack *sum_names(const struct sums *sums, const struct sum *sum,
				   enum attribute_id id);
const struct frame_stack *sum_frames(const struct sums *sums, const struct sum *sum,
				     enum attribute_id id);

/* Each gives all sums->rows.count sums, in an array to free. */
struct sum **sums_heaviest_first(const struct sums *sums);
struct sum **sums_oldest_first(const struct sums *sums);

#endif
