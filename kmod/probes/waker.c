// SPDX-License-Identifier: GPL-2.0
/*
 * A waker's stacks must be taken at the wakeup, before it is known whether the wait
 * will pass the threshold test. So the test is made early, with a guess at the runq.
 */
#include <linux/math64.h>

#include "arch/probe_clock.h"
#include "capture/capture.h"
#include "core/end_time.h"
#include "sender.h"
#include "unprivileged/access.h"
#include "waker.h"

/* The guess, as a multiple of the thread's mean runq so far, and before it has one. */
#define RUNQ_MARGIN 4
#define FIRST_RUNQ_NS NSEC_PER_MSEC

/*
 * A wake-all takes the same stack for each sleeper, with interrupts off. So stacks may use
 * only one part in TIME_PARTS of each CPU's time, apart from a short burst.
 */
#define TIME_PARTS 4
#define MAX_BURST_NS (20 * NSEC_PER_MSEC)

/* The sleeper may still be switching out. A stale value costs a stack, and no more. */
static bool is_likely_recorded(struct trace *trace, const struct thread *thread, u64 now)
{
	u64 waits = READ_ONCE(thread->waits), needed = READ_ONCE(trace->threshold_ns);
	u64 runq = waits ? RUNQ_MARGIN * div64_u64(READ_ONCE(thread->runq_ns), waits) :
			   FIRST_RUNQ_NS;
	s64 sleep = now - READ_ONCE(thread->since_ns);
	u8 state = READ_ONCE(thread->state);

	if (state == THREAD_UNSEEN)
		state = READ_ONCE(thread->first_state);
	if (state == THREAD_ON_CPU || sleep < 0)
		sleep = 0;
	else if (state == OFFCPU_STATE_R || !(trace->config.states >> state & 1))
		return false;
	if (!(trace->config.flags & OFFCPU_NO_SHORT_WAITS))
		needed = min(needed, READ_ONCE(thread->before_point_ns));
	return sleep + runq >= needed && sleep <= trace->max_wait_ns && now > trace->start_ns &&
	       now <= trace_end(trace);
}

static bool may_see_current(const struct trace *trace)
{
	return !trace->owner || (access_allows(trace->owner, current) &&
				 (!trace->ns || task_pid_nr_ns(current, trace->ns)));
}

void waker_take_stacks(struct trace *trace, const struct thread *thread, struct task_struct *task,
		       u32 kind, u64 now)
{
	struct trace_cpu *local = this_cpu_ptr(trace->cpus);
	u64 cost;

	if (kind == OFFCPU_WAKER_UNKNOWN || waker_is_pending_softirq(task) ||
	    local->waker_stacks_due_ns > now + MAX_BURST_NS ||
	    !is_likely_recorded(trace, thread, now) || !filter_passes_task(&trace->filter, task))
		return;
	/* An interrupt's stack continues with that of the task that it interrupted. */
	if (READ_ONCE(thread->access_denied) || (current->pid && !may_see_current(trace)))
		return;
	capture_wakeup(trace, thread, kind, now);
	/* One that took far longer was held up by a hypervisor. */
	cost = clamp_t(s64, probe_clock_now() - now, 0, MAX_BURST_NS / TIME_PARTS / 4);
	local->waker_stacks_due_ns = max(local->waker_stacks_due_ns, now) + TIME_PARTS * cost;
}

/*
 * The sender is nearly always the current task, which waker.task names already. Of any other, only
 * the global IDs are known, and not whether a restricted opener may see it.
 */
bool waker_find_sender(const struct trace *trace, struct thread *thread)
{
	const struct offcpu_task *sender = sender_of_current_packet();

	if (!sender || sender->tid == current->pid)
		return sender;
	if (trace->uses_global_ids)
		thread->waker.task = *sender;
	return trace->uses_global_ids;
}
