// SPDX-License-Identifier: GPL-2.0
/*
 * Ends a wait: accounts it, filters it, and samples it if it is short.
 *
 * A thread's short waits are added up, and the sum is cut into spans of one threshold.
 * Each span has a sample point at a random place, because a fixed one could always
 * hit the same part of a periodic program. The wait that covers a point is recorded
 * with the span as its weight, so the weights are within one span of the true sum.
 */
#include "clock.h"
#include "identity.h"
#include "requests/connection.h"
#include "sums.h"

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

void clock_start(struct trace *trace, struct thread *thread, struct task_struct *task, u8 state)
{
	u64 now = ktime_get_mono_fast_ns(),
	    age = state == THREAD_UNSEEN ? compat_task_age(task) : 0;

	memset(thread, 0, sizeof(*thread));
	/* The caller has checked access. The task may be running, so its mm cannot be read here. */
	identify_translated(trace, task, &thread->id, true);
	thread->start_ns = max(now, trace->start_ns);
	thread->since_ns = thread->start_ns;
	thread->ran_ns = now;
	thread->state = state;
	thread->first_state = clock_state(task, compat_task_state(task));
	thread->matched = filter_passes(&trace->filter, task);
	thread->is_kernel = task->flags & PF_KTHREAD;
	thread->age_ns = age ? age + thread->start_ns - now : 0;
	thread->random = (trace->seed ^ now) * 0x9e3779b97f4a7c15ULL;
	/*
	 * With no span, a wait leaves the fast path. A short one is then dropped below, or kept as the
	 * rest of one that the earlier trace has cut, or draws the first span.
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
	body->flags |= OFFCPU_WAIT_SAMPLED;
	body->weight_ns = weigh_short_wait(thread, body->duration_ns, threshold);
	return body->weight_ns;
}

bool clock_weigh_wait(const struct trace *trace, struct task_struct *task, struct wait *wait)
{
	if (passes_threshold(trace, task, wait))
		return true;
	wait->body.flags |= OFFCPU_WAIT_SAMPLED | OFFCPU_WAIT_FOR_CHAINS;
	wait->body.weight_ns = 0;
	return wait->for_chains;
}

/* Sets the state, the flags and the age of any wait. Returns false if none of it lies in the trace. */
static noinline bool describe_any(const struct trace *trace, const struct thread *thread, u64 now,
				  u64 end, struct wait *wait)
{
	struct offcpu_wait *body = &wait->body;

	if (now <= trace->start_ns)
		return false;
	body->flags = thread->since_ns == trace->start_ns ? OFFCPU_WAIT_OPEN_START : 0;
	body->state = thread->state;
	wait->age_ns = 0;
	if (thread->state == THREAD_UNSEEN) {
		wait->age_ns = thread->age_ns;
		body->flags = OFFCPU_WAIT_OPEN_START;
		body->state = READ_ONCE(thread->first_state);
	} else if (thread->state == THREAD_NEW) {
		body->flags |= OFFCPU_WAIT_FIRST;
	} else if (thread->state == THREAD_ON_CPU) {
		/* A CPU that goes offline fires no tracepoint when its stopper thread parks. */
		body->state = OFFCPU_STATE_I;
	}
	if (body->state >= OFFCPU_NR_STATES)
		body->state = OFFCPU_STATE_R;
	if (now <= end)
		return true;
	body->flags |= OFFCPU_WAIT_OPEN_END;
	return thread->since_ns < end;
}

static bool is_wanted(const struct trace *trace, struct thread *thread, struct task_struct *task,
		      const struct offcpu_wait *body)
{
	bool passes = filter_passes(&trace->filter, task);

	thread->matched |= passes;
	return passes && trace->config.states >> body->state & 1 &&
	       body->duration_ns <= trace->max_wait_ns &&
	       !(trace->config.flags & OFFCPU_NO_OPEN_WAITS &&
		 body->flags & (OFFCPU_WAIT_OPEN_START | OFFCPU_WAIT_OPEN_END));
}

bool clock_end_wait(struct trace *trace, struct thread *thread, struct task_struct *task, u64 now,
		    bool asleep, struct wait *wait)
{
	struct offcpu_wait *body = &wait->body;
	u64 end = trace_end(trace);
	u64 woken = READ_ONCE(thread->waker.time_ns);
	/* It lies wholly in the trace, and no filter can refuse it. */
	bool is_plain = trace->fast_states >> thread->state & 1 &&
			thread->since_ns > trace->start_ns && now > thread->since_ns && now <= end;

	if (likely(is_plain)) {
		body->flags = 0;
		body->state = thread->state;
		body->duration_ns = now - thread->since_ns;
		wait->age_ns = 0;
	} else if (describe_any(trace, thread, now, end, wait)) {
		now = min(now, end);
		body->duration_ns = now > thread->since_ns ? now - thread->since_ns : 0;
	} else {
		return false;
	}
	if (asleep && body->state != OFFCPU_STATE_R)
		body->sleep_ns = body->duration_ns;
	else
		body->sleep_ns = clock_sleep_part(thread, body->state, body->duration_ns);
	clock_add_wait(thread, body->duration_ns, body->sleep_ns);
	if (!(is_plain || is_wanted(trace, thread, task, body)) ||
	    !identity_check_access(trace, thread, task)) {
		thread->filtered_ns += body->duration_ns;
		return false;
	}

	body->flags |= connection_wait_flags(&thread->serving);
	wait->thread = thread;
	wait->end_ns = thread->since_ns;
	wait->has_waker = body->state != OFFCPU_STATE_R && !asleep && woken >= thread->ran_ns &&
			  woken <= end;
	wait->has_sender = thread->has_sender;
	wait->waker = thread->waker;
	wait->is_late = false;
	wait->may_be_summed = sums_may_take(trace, wait);
	body->weight_ns = body->duration_ns;
	return wait->may_be_summed || clock_weigh_wait(trace, task, wait);
}

bool clock_describe_late(struct trace *trace, struct thread *thread, struct task_struct *task,
			 struct wait *wait)
{
	u64 end = trace_end(trace);

	thread->was_read_asleep = false;
	*wait = (struct wait){ .end_ns = end, .thread = thread, .is_late = true };
	describe_any(trace, thread, U64_MAX, end, wait);
	return identity_check_access(trace, thread, task);
}
