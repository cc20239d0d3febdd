// SPDX-License-Identifier: GPL-2.0
/*
 * Holds a trace to its record rate.
 *
 * At threshold T a wait of length d makes min(d, T) / T records on average. So
 * the threshold that gives R records a second is the sum of min(d, T) for each
 * second, divided by R. That sum is taken from the weights and not from the
 * number of records: samples drawn under an earlier, lower threshold keep coming
 * for a while, and counting them would overshoot.
 */
#include <linux/math64.h>

#include "instants.h"

#define WINDOWS_A_SECOND 4
/* A burst counts as at least this long, which bounds each step up. */
#define MIN_WINDOW_NS (50 * NSEC_PER_MSEC)
/* Fewer records than this are too noisy to call a burst. */
#define MIN_RECORDS 16U

void rate_init(struct rate *rate, u64 threshold_ns, u64 now)
{
	raw_spin_lock_init(&rate->lock);
	rate->window_ns = now;
	rate->max_threshold_ns = threshold_ns;
}

static noinline void adjust(struct trace *trace, u64 elapsed_ns)
{
	struct rate *rate = &trace->rate;
	u64 allowed = div_u64(max_t(u64, elapsed_ns, MIN_WINDOW_NS), NSEC_PER_MSEC) *
		      trace->config.max_rate;
	u64 threshold = div64_u64(atomic64_xchg(&rate->demand_ns, 0) * MSEC_PER_SEC, allowed ?: 1);

	threshold = clamp_t(u64, threshold, trace->config.threshold_ns, OFFCPU_MAX_THRESHOLD_NS);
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
	s64 elapsed = now - READ_ONCE(rate->window_ns);
	u32 records = atomic_read(&rate->records);
	u32 share = trace->config.max_rate / WINDOWS_A_SECOND;

	if (records >= max(share, MIN_RECORDS))
		return elapsed > 0;
	return elapsed >= (share >= MIN_RECORDS ? NSEC_PER_SEC / WINDOWS_A_SECOND : NSEC_PER_SEC);
}

void rate_count(struct trace *trace, const struct offcpu_wait *wait, u64 now)
{
	struct rate *rate = &trace->rate;

	if (wait->flags & OFFCPU_WAIT_FOR_CHAINS) {
		instants_count_record(trace);
		return;
	}
	/* No threshold would spare the record of a wait that an interval has split. */
	if (!trace->config.max_rate || (wait->flags & OFFCPU_WAIT_OPEN_START && trace->is_follower))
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
