// SPDX-License-Identifier: GPL-2.0
/*
 * A wait of at least the threshold is recorded exactly. Shorter waits are sampled.
 *
 * A thread's short waits are added up, and the sum is cut into spans of one threshold.
 * Each span has a sample point at a random place, because a fixed one could always
 * hit the same part of a periodic program. The wait that covers a point is recorded
 * with the span as its weight, so the weights are within one span of the true sum.
 */
#include "rare.h"
#include "threshold.h"

/* A number below @limit, from the high half of a linear congruential generator. */
static u64 random_below(struct thread *thread, u64 limit)
{
	u64 bits;

	thread->random = thread->random * 6364136223846793005ULL + 1442695040888963407ULL;
	bits = thread->random >> 32;
	return (limit >> 32) * bits + ((u32)limit * bits >> 32);
}

static void next_span(struct thread *thread, u64 threshold)
{
	u64 point = random_below(thread, threshold);

	thread->before_point_ns = thread->after_point_ns + point;
	thread->after_point_ns = threshold - point;
	thread->span_ns = threshold;
}

/* @duration is below @threshold, so it covers at most two points of new spans. */
static noinline u64 weigh_short_wait(struct thread *thread, u64 duration, u64 threshold)
{
	u64 weight = 0;

	while (duration > thread->before_point_ns) {
		duration -= thread->before_point_ns;
		weight += thread->span_ns;
		next_span(thread, threshold);
	}
	thread->before_point_ns -= duration;
	return weight;
}

void threshold_start(const struct trace *trace, struct thread *thread)
{
	/*
	 * A thread without a span takes the slow path for its next wait. That is needed where short waits
	 * are dropped, and where the wait may be the rest of one that an interval has split.
	 */
	if (!(trace->config.flags & OFFCPU_NO_SHORT_WAITS) &&
	    !(trace->is_follower && thread->start_ns == trace->start_ns))
		next_span(thread, READ_ONCE(trace->threshold_ns));
}

static bool passes_threshold(const struct trace *trace, struct task_struct *task, struct wait *wait)
{
	u64 threshold = READ_ONCE(trace->threshold_ns);
	struct offcpu_wait *body = &wait->body;
	struct thread *thread = wait->thread;

	body->weight_ns = body->duration_ns;
	if (body->duration_ns >= threshold)
		return true;
	if (trace->config.flags & OFFCPU_KEEP_RARE &&
	    body->duration_ns >= trace->config.threshold_ns &&
	    rare_keeps(trace, task, body, wait->end_ns))
		return true;
	if (trace->config.flags & OFFCPU_NO_SHORT_WAITS) {
		thread->filtered_ns += body->duration_ns;
		thread->dropped_ns += body->duration_ns;
		return false;
	}
	/* Always record the second part of a wait that an interval split. Only that part has the waker. */
	if (body->flags & OFFCPU_WAIT_OPEN_START && trace->is_follower)
		return true;
	/* A hang's thread may have just retried, and only an open sleep's exact record has its holder. */
	if (body->flags & OFFCPU_WAIT_OPEN_END && trace->config.instant_period_ns &&
	    body->sleep_ns && body->duration_ns < trace->config.threshold_ns)
		return true;
	body->flags |= OFFCPU_WAIT_SAMPLED;
	body->weight_ns = weigh_short_wait(thread, body->duration_ns, threshold);
	return body->weight_ns;
}

bool threshold_weigh_wait(const struct trace *trace, struct task_struct *task, struct wait *wait)
{
	if (passes_threshold(trace, task, wait))
		return true;
	wait->body.flags |= OFFCPU_WAIT_SAMPLED | OFFCPU_WAIT_FOR_CHAINS;
	wait->body.weight_ns = 0;
	return wait->for_chains;
}
