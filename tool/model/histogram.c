// SPDX-License-Identifier: GPL-2.0
/* Lengths go into buckets by their first six bits, so a histogram stays small. */
#include <stdlib.h>
#include <string.h>

#include "model/histogram.h"

#define KEPT_BITS 6

struct bucket {
	uint64_t least_ns; /* first, for count_up_to() */
	double count;
};

static uint64_t bucket_width(uint64_t ns)
{
	return ns >> KEPT_BITS ? 1ULL << (64 - __builtin_clzll(ns) - KEPT_BITS) : 1;
}

uint64_t histogram_bucket_of(uint64_t ns)
{
	return ns & ~(bucket_width(ns) - 1);
}

unsigned int histogram_code_of(uint64_t ns)
{
	unsigned int shift = __builtin_ctzll(bucket_width(ns));

	return min_u64((shift << (KEPT_BITS - 1)) + (ns >> shift), MAX_LENGTH_CODE);
}

uint64_t histogram_length_of(unsigned int code)
{
	unsigned int shift = code >> KEPT_BITS ? (code >> (KEPT_BITS - 1)) - 1 : 0;

	return ((uint64_t)(code - (shift << (KEPT_BITS - 1))) << shift) + (1ULL << shift) / 2;
}

/* How many buckets are at most @least_ns. Where lengths are common, no bucket between them is missing. */
static size_t find_bucket(struct histogram *histogram, uint64_t least_ns)
{
	uint32_t code = histogram_code_of(least_ns), index = code - histogram->hint;

	if (index < histogram->nr_buckets && histogram->buckets[index].least_ns == least_ns)
		return index + 1;
	index = count_up_to(histogram->buckets, histogram->nr_buckets, sizeof(struct bucket),
			    least_ns);
	histogram->hint = code - (index - 1);
	return index;
}

static void add_length(struct histogram *histogram, uint64_t ns, double count)
{
	uint64_t least_ns = histogram_bucket_of(ns);
	size_t i = find_bucket(histogram, least_ns);

	histogram->min_ns = histogram->nr_buckets ? min_u64(histogram->min_ns, ns) : ns;
	histogram->max_ns = max_u64(histogram->max_ns, ns);
	histogram->count += count;
	if (i && histogram->buckets[i - 1].least_ns == least_ns) {
		histogram->buckets[i - 1].count += count;
		return;
	}
	histogram->buckets = grow_array(histogram->buckets, histogram->nr_buckets,
					sizeof(struct bucket));
	memmove(histogram->buckets + i + 1, histogram->buckets + i,
		(histogram->nr_buckets++ - i) * sizeof(struct bucket));
	histogram->buckets[i] = (struct bucket){ least_ns, count };
}

void histogram_add(struct histogram *histogram, uint64_t ns, double count)
{
	double length = count > 0 ? (double)ns / count : 0;

	if (count > 0)
		add_length(histogram, length < (double)INT64_MAX ? (uint64_t)length : INT64_MAX,
			   count);
}

void histogram_add_code(struct histogram *histogram, unsigned int code, uint64_t count)
{
	if (count)
		add_length(histogram, histogram_length_of(code), (double)count);
}

uint64_t histogram_code_at(const struct histogram *histogram, size_t index, unsigned int *code)
{
	*code = histogram_code_of(histogram->buckets[index].least_ns);
	return (uint64_t)histogram->buckets[index].count;
}

void histogram_merge(struct histogram *histogram, const struct histogram *more)
{
	uint64_t min_ns = histogram->nr_buckets ? min_u64(histogram->min_ns, more->min_ns) :
						  more->min_ns;
	size_t i;

	if (!more->nr_buckets)
		return;
	for (i = 0; i < more->nr_buckets; i++)
		add_length(histogram, more->buckets[i].least_ns, more->buckets[i].count);
	histogram->min_ns = min_ns;
	histogram->max_ns = max_u64(histogram->max_ns, more->max_ns);
}

static uint64_t middle_of(const struct histogram *histogram, size_t index)
{
	uint64_t ns = histogram->buckets[index].least_ns;

	return min_u64(max_u64(ns + bucket_width(ns) / 2, histogram->min_ns), histogram->max_ns);
}

uint64_t histogram_percentile(const struct histogram *histogram, double percent)
{
	double left = histogram->count * percent / 100;
	size_t i;

	for (i = 0; i < histogram->nr_buckets && left > 0; i++)
		left -= histogram->buckets[i].count;
	return i ? middle_of(histogram, i - 1) : 0;
}

static double time_in(const struct histogram *histogram, size_t index)
{
	return histogram->buckets[index].count * (double)middle_of(histogram, index);
}

uint64_t histogram_typical(const struct histogram *histogram)
{
	double left = 0;
	size_t i;

	for (i = 0; i < histogram->nr_buckets; i++)
		left += time_in(histogram, i) / 2;
	while (i && left > 0)
		left -= time_in(histogram, --i);
	return i < histogram->nr_buckets ? middle_of(histogram, i) : 0;
}

struct histogram_range histogram_range(const struct histogram *histogram, uint64_t from_ns,
				       uint64_t to_ns)
{
	double count = 0, ns = 0;
	size_t i;

	for (i = 0; i < histogram->nr_buckets && histogram->buckets[i].least_ns < to_ns; i++) {
		if (histogram->buckets[i].least_ns < from_ns)
			continue;
		count += histogram->buckets[i].count;
		ns += time_in(histogram, i);
	}
	return (struct histogram_range){ (uint64_t)count, ns < 0x1p60 ? (uint64_t)ns : 1ULL << 60 };
}

unsigned int length_class(uint64_t ns, double count)
{
	/* Half a nanosecond makes up for the rounding of @count. */
	double us = ((double)ns / count + 0.5) / NS_PER_US;

	if (us < 1)
		return 0;
	return us < 0x1p54 ? 64 - __builtin_clzll((uint64_t)us) : NR_LENGTH_CLASSES - 1;
}

void histogram_deinit(struct histogram *histogram)
{
	free(histogram->buckets);
}
