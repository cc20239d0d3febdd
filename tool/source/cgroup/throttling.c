// SPDX-License-Identifier: GPL-2.0
/*
 * The kernel only counts how long a cgroup was throttled, and not which thread waited when. But
 * throttling lasts until the quota is refilled, which happens once a period. So a thread has at most one
 * such wait in a period, and they all end together. Waits for a busy CPU come at any time.
 */
#include "source/cgroup/throttling.h"

/* After a refill, the threads that were throttled do not all get a CPU at once. */
#define REFILL_SLACK_NS (2 * NS_PER_MS)

static uint64_t length_of(const struct runq *runq)
{
	return runq->end_ns - runq->begin_ns;
}

/* Whether the thread has just had another wait of about this length. Only one of them can be throttling. */
static bool is_in_series(const struct runq *last, const struct runq *runq, uint64_t period_ns)
{
	return last->tid == runq->tid && runq->end_ns - last->end_ns < period_ns / 4 * 3 &&
	       length_of(last) >= length_of(runq) / 2;
}

/* Whether most of the wait lies before a refill. */
static bool ends_at_refill(const struct throttling *throttling, const struct runq *runq,
			   uint64_t period_ns)
{
	uint64_t late_ns = (runq->end_ns + REFILL_SLACK_NS - throttling->refill_ns) % period_ns;

	return throttling->refill_ns && late_ns <= REFILL_SLACK_NS + length_of(runq) / 2;
}

bool throttling_explains(struct throttling *throttling, const struct runq *runq, uint64_t usual_ns,
			 uint64_t period_ns)
{
	struct runq *last = &throttling->last[runq->tid % NR_LAST_RUNQS];
	/* Over several CPUs, the kernel's count is the sum of theirs. */
	bool is_as_long = length_of(runq) >= min_u64(usual_ns, period_ns) / 2;
	bool is_alone = !is_in_series(last, runq, period_ns);
	bool is_at_refill = ends_at_refill(throttling, runq, period_ns);

	*last = *runq;
	if (!runq->left_cpu_idle && !(is_alone && (is_as_long || is_at_refill)))
		return false;
	if (!is_at_refill)
		throttling->refill_ns = runq->end_ns;
	return true;
}
