/* SPDX-License-Identifier: GPL-2.0 */
/* Tells a wait that a cgroup's quota caused from one that only came near its throttling. */
#ifndef SOURCE_CGROUP_THROTTLING_H
#define SOURCE_CGROUP_THROTTLING_H

#include "util/util.h"

#define NR_LAST_RUNQS 256

/* One thread's wait in the run queue. */
struct runq {
	uint32_t tid;
	uint64_t begin_ns;
	uint64_t end_ns;
	bool left_cpu_idle; /* it was preempted, and no task took its CPU */
};

/* What is known of one quota. A zeroed one knows nothing. */
struct throttling {
	struct runq last[NR_LAST_RUNQS]; /* by a hash of the TID */
	uint64_t refill_ns; /* the end of the last wait that was surely throttled, or 0 */
};

/*
 * Whether the quota surely caused @runq, around which it throttled for @usual_ns at a time.
 * Waits must come in the order of their ends.
 */
bool throttling_explains(struct throttling *throttling, const struct runq *runq, uint64_t usual_ns,
			 uint64_t period_ns);

#endif
