/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The arithmetic of rate.c. It uses nothing of the kernel, so that a unit test can run it.
 *
 * At threshold T, a wait of length d makes min(d, T) / T records on average. Call the sum of min(d, T) over
 * one second the demand. The threshold that gives R records a second is then the demand divided by R.
 */
#ifndef OFFCPU_REDUCE_RATE_MATH_H
#define OFFCPU_REDUCE_RATE_MATH_H

#include "offcpu.h"

#define RATE_SECOND_NS 1000000000LL
#define RATE_WINDOWS_A_SECOND 4
/* A burst counts as at least this long, which bounds each step up. */
#define RATE_MIN_WINDOW_MS 50
/* Fewer records than this are too noisy to call a burst. */
#define RATE_MIN_RECORDS 16

/* A window ends early once it has used its share of the records. A low rate needs longer windows. */
static inline bool rate_window_is_over(__u32 max_rate, __u32 records, __s64 elapsed_ns)
{
	__u32 share = max_rate / RATE_WINDOWS_A_SECOND;

	if (records >= share && records >= RATE_MIN_RECORDS)
		return elapsed_ns > 0;
	return elapsed_ns >=
	       RATE_SECOND_NS / (share >= RATE_MIN_RECORDS ? RATE_WINDOWS_A_SECOND : 1);
}

/* The threshold for the next window, after one of @elapsed_ns. @max_rate is not 0. */
static inline __u64 rate_next_threshold(__u32 max_rate, __u64 base_ns, __u64 demand_ns,
					__u64 elapsed_ns)
{
	__u64 window_ms = elapsed_ns / 1000000, threshold_ns;

	if (window_ms < RATE_MIN_WINDOW_MS)
		window_ms = RATE_MIN_WINDOW_MS;
	threshold_ns = demand_ns * 1000 / (window_ms * max_rate ?: 1);
	if (threshold_ns < base_ns)
		return base_ns;
	return threshold_ns < OFFCPU_MAX_THRESHOLD_NS ? threshold_ns : OFFCPU_MAX_THRESHOLD_NS;
}

#endif
