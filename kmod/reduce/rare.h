/* SPDX-License-Identifier: GPL-2.0 */
/* Finds the waits that stay exact when the rate has raised the threshold: see OFFCPU_KEEP_RARE. */
#ifndef OFFCPU_REDUCE_RARE_H
#define OFFCPU_REDUCE_RARE_H

#include "core/trace.h"

#define RARE_COUNTER_BITS 12

/* CPUs update all of this without a lock. A lost update costs one record more or less. */
struct rare {
	u32 second;
	u32 kept; /* in that second */
	u16 counters[1 << RARE_COUNTER_BITS];
};

/* Counts a wait of @task, and returns whether to keep it. Runs under the run-queue lock. */
bool rare_keeps(const struct trace *trace, struct task_struct *task, const struct offcpu_wait *wait,
		u64 now);

#endif
