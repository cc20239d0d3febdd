// SPDX-License-Identifier: GPL-2.0
/*
 * Holds a trace to its record rate. The demand is taken from the records' weights, and not from their
 * number: samples that were drawn under a lower threshold keep coming for a while, and counting them
 * would raise the threshold too far.
 */
#include "rate.h"
#include "rate_math.h"

void rate_init(struct rate *rate, u64 threshold_ns, u64 now)
{
	raw_spin_lock_init(&rate->lock);
	rate->window_ns = now;
	rate->max_threshold_ns = threshold_ns;
}

static noinline void adjust(struct trace *trace, u64 elapsed_ns)
{
	struct rate *rate = &trace->rate;
	u64 threshold = rate_next_threshold(trace->config.max_rate, trace->config.threshold_ns,
					    atomic64_xchg(&rate->demand_ns, 0), elapsed_ns);

	if (threshold > rate->max_threshold_ns)
		WRITE_ONCE(rate->max_threshold_ns, threshold);
	if (threshold == trace->threshold_ns)
		return;
	WRITE_ONCE(trace->threshold_ns, threshold);
	if (!(trace->config.flags & (OFFCPU_KEEP_RARE | OFFCPU_SUM_LIKE_REPEATS)))
		WRITE_ONCE(trace->short_ns, threshold);
}

static bool window_is_over(const struct trace *trace, u64 now)
{
	const struct rate *rate = &trace->rate;

	return rate_window_is_over(trace->config.max_rate, atomic_read(&rate->records),
				   now - READ_ONCE(rate->window_ns));
}

void rate_count(struct trace *trace, const struct offcpu_wait *wait, u64 now)
{
	struct rate *rate = &trace->rate;

	if (wait->flags & OFFCPU_WAIT_FOR_CHAINS) {
		rate_count_for_chains(trace);
		return;
	}
	/* The parts of waits at an interval's ends come in a burst, which must not raise the threshold. */
	if (!trace->config.max_rate || wait->flags & OFFCPU_WAIT_OPEN_END ||
	    (wait->flags & OFFCPU_WAIT_OPEN_START && trace->is_follower))
		return;
	if (wait->flags & OFFCPU_WAIT_SAMPLED)
		atomic64_add(wait->weight_ns, &rate->demand_ns);
	else
		atomic64_add(READ_ONCE(trace->threshold_ns), &rate->demand_ns);
	atomic_inc(&rate->records);
	if (!window_is_over(trace, now) || !raw_spin_trylock(&rate->lock))
		return;
	if (window_is_over(trace, now)) {
		adjust(trace, now - rate->window_ns);
		atomic_set(&rate->records, 0);
		WRITE_ONCE(rate->window_ns, now);
	}
	raw_spin_unlock(&rate->lock);
}
