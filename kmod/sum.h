/* SPDX-License-Identifier: GPL-2.0 */
/* Waits that are added up, and share one record. */
#ifndef OFFCPU_SUM_H
#define OFFCPU_SUM_H

#include "trace.h"

static inline u64 sum_weight(const struct offcpu_sum *sum)
{
	return sum->sleep_ns + sum->runq_ns;
}

static inline void sum_add(struct offcpu_sum *sum, const struct wait *wait)
{
	const struct offcpu_wait *body = &wait->body;

	if (!sum_weight(sum))
		sum->first_ns = wait->end_ns - body->duration_ns;
	sum->last_ns = wait->end_ns;
	sum->sleep_ns += body->sleep_ns;
	sum->runq_ns += body->duration_ns - body->sleep_ns;
	sum->count += !(body->flags & OFFCPU_WAIT_OPEN_END);
}

/* It keeps its site, and the time of its last wait. */
static inline void sum_empty(struct offcpu_sum *sum)
{
	sum->sleep_ns = 0;
	sum->runq_ns = 0;
	sum->count = 0;
}

#endif
