/* SPDX-License-Identifier: GPL-2.0 */
/* The lengths of waits, for their percentiles. */
#ifndef MODEL_HISTOGRAM_H
#define MODEL_HISTOGRAM_H

#include "util/util.h"

/* A zeroed one is empty. */
struct histogram {
	double count;
	uint64_t min_ns;
	uint64_t max_ns;
	struct bucket *buckets; /* only those in use, in order */
	uint32_t nr_buckets;
	uint32_t hint; /* the code of the bucket that was used last, less its index */
};

/* The least length that a histogram does not tell from @ns. */
uint64_t histogram_bucket_of(uint64_t ns);
/* A number for each such length, up to MAX_LENGTH_CODE. Recordings hold these. */
#define MAX_LENGTH_CODE 1855
unsigned int histogram_code_of(uint64_t ns);
/* The middle of the lengths that have this code. */
uint64_t histogram_length_of(unsigned int code);
/* Adds @count waits of the same length, which together take @ns. */
void histogram_add(struct histogram *histogram, uint64_t ns, double count);
/* These two are for recordings. The second returns the count of bucket @index. */
void histogram_add_code(struct histogram *histogram, unsigned int code, uint64_t count);
uint64_t histogram_code_at(const struct histogram *histogram, size_t index, unsigned int *code);
void histogram_merge(struct histogram *histogram, const struct histogram *more);
/* Both are within 2%. */
uint64_t histogram_percentile(const struct histogram *histogram, double percent);
/* Half of the time is in waits that are at least this long. */
uint64_t histogram_typical(const struct histogram *histogram);

struct histogram_range {
	uint64_t count;
	uint64_t ns;
};

/* Of the buckets that begin from @from_ns on, and before @to_ns. */
struct histogram_range histogram_range(const struct histogram *histogram, uint64_t from_ns,
				       uint64_t to_ns);

/* Class 0 is under a microsecond, and class N from 2^(N-1) to under 2^N microseconds. */
#define NR_LENGTH_CLASSES 56
/* Of @count waits of the same length, which together take @ns. */
unsigned int length_class(uint64_t ns, double count);

void histogram_deinit(struct histogram *histogram);

#endif
