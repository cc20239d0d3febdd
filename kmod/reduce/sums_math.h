/* SPDX-License-Identifier: GPL-2.0 */
/* The arithmetic of sums.c. It uses nothing of the kernel, so that a unit test can run it. */
#ifndef OFFCPU_REDUCE_SUMS_MATH_H
#define OFFCPU_REDUCE_SUMS_MATH_H

#include "offcpu.h"

#define SUM_MIN_SLEEP_NS 1000000ULL
/* From this length on, the reader tests each run-queue wait for a CPU quota. */
#define SUM_MAX_RUNQ_NS 1000000ULL
/* Similar sleeps agree in this many bits after their first. So they share a bin of the reader's histograms. */
#define SUM_SIMILAR_BITS 5
/* A reader that is killed loses the sums that have no record yet, so no sum covers more than this. */
#define SUM_MAX_SPAN_NS 64000000000ULL

/* Whether a sleep of this length can be the first of a periodic sleep. */
static inline bool sum_may_begin_with(__u64 sleep_ns)
{
	return sleep_ns >= SUM_MIN_SLEEP_NS && sleep_ns <= SUM_MAX_SPAN_NS / 2;
}

/* @usual_ns is 0, which matches nothing, or has passed sum_may_begin_with(). */
static inline bool sum_is_similar_length(__u64 usual_ns, __u64 sleep_ns)
{
	return usual_ns &&
	       !((sleep_ns ^ usual_ns) >> (63 - __builtin_clzll(usual_ns) - SUM_SIMILAR_BITS));
}

/* Whether @wait, which ended at @end_ns, began soon after the sum's last, and got its CPU back quickly. */
static inline bool sum_is_continued_by(const struct offcpu_sum *sum, const struct offcpu_wait *wait,
				       __u64 end_ns)
{
	__u64 gap_ns = end_ns - wait->duration_ns - sum->last_ns;

	return wait->duration_ns - wait->sleep_ns < SUM_MAX_RUNQ_NS &&
	       gap_ns <= wait->sleep_ns >> SUM_SIMILAR_BITS;
}

/* Returns whether the sum is full: one more such sleep would make it too long. */
static inline bool sum_add_wait(struct offcpu_sum *sum, struct offcpu_longest *longest,
				const struct offcpu_wait *wait, __u64 end_ns)
{
	__u64 sleep_ns = wait->sleep_ns, runq_ns = wait->duration_ns - sleep_ns;

	if (!sum->count++)
		sum->first_ns = end_ns - wait->duration_ns;
	sum->last_ns = end_ns;
	sum->sleep_ns += sleep_ns;
	sum->runq_ns += runq_ns;
	if (sleep_ns > longest->sleep_ns) {
		longest->sleep_ns = sleep_ns;
		longest->sleep_end_ns = end_ns - runq_ns;
	}
	if (runq_ns > longest->runq_ns) {
		longest->runq_ns = runq_ns;
		longest->runq_end_ns = end_ns;
	}
	return sum->last_ns - sum->first_ns + sleep_ns > SUM_MAX_SPAN_NS;
}

#endif
