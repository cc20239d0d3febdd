/* SPDX-License-Identifier: GPL-2.0 */
/* Raises a trace's threshold while it makes too many records, and lowers it again. */
#ifndef OFFCPU_REDUCE_RATE_H
#define OFFCPU_REDUCE_RATE_H

#include "core/trace.h"

void rate_init(struct rate *rate, u64 threshold_ns, u64 now);
/* Counts the record of a wait. Interrupts are off. */
void rate_count(struct trace *trace, const struct offcpu_wait *wait, u64 now);

/* Counts a record that only an instant has caused. Any context. */
static inline void rate_count_for_chains(struct trace *trace)
{
	if (trace->config.instant_rate)
		atomic_inc(&trace->instants.records);
}

#endif
