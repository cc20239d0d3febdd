/* SPDX-License-Identifier: GPL-2.0 */
/* Raises a trace's threshold while it makes too many records, and lowers it again. */
#ifndef OFFCPU_RATE_H
#define OFFCPU_RATE_H

#include <linux/atomic.h>
#include <linux/spinlock.h>

#include "offcpu.h"

struct trace;

struct rate {
	atomic64_t demand_ns;
	atomic_t records;
	raw_spinlock_t lock; /* only ever tried; guards the rest, and the threshold */
	u64 window_ns;
	u64 max_threshold_ns;
};

void rate_init(struct rate *rate, u64 threshold_ns, u64 now);
/* Counts the record of a wait. Interrupts are off. */
void rate_count(struct trace *trace, const struct offcpu_wait *wait, u64 now);

#endif
