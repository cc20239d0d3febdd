// SPDX-License-Identifier: GPL-2.0
/* Starts the clocks of a thread, and accounts and filters each wait that leaves the fast path. */
#include "clock.h"
#include "reduce/sums.h"
#include "reduce/threshold.h"
#include "requests/connection.h"
#include "unprivileged/identity.h"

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
	threshold_start(trace, thread);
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
	/* A plain wait lies wholly in the trace, and no filter can refuse it. */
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
	return wait->may_be_summed || threshold_weigh_wait(trace, task, wait);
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
