/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A thread's clocks.
 *
 * since_ns only moves forward, and each step of it counts as exactly one of
 * on-CPU, sleep and runq. So the three add up even if two CPUs' clocks disagree.
 * All of this runs with interrupts off, mostly under the run-queue lock.
 */
#ifndef OFFCPU_PROBES_CLOCK_H
#define OFFCPU_PROBES_CLOCK_H

#include "core/end_time.h"
#include "core/trace.h"

void clock_start(struct trace *trace, struct thread *thread, struct task_struct *task, u8 state);

/*
 * Accounts the wait that ends @now, or with the trace, and returns whether it
 * is to be captured. @asleep says that no wakeup has ended it. @task must keep its mm.
 */
bool clock_end_wait(struct trace *trace, struct thread *thread, struct task_struct *task, u64 now,
		    bool asleep, struct wait *wait);

/* For the first switch to a thread that has was_read_asleep. Returns whether @wait becomes a record. */
bool clock_describe_late(struct trace *trace, struct thread *thread, struct task_struct *task,
			 struct wait *wait);

/* Turns the kernel's state bits into our own. */
static __always_inline u8 clock_state(const struct task_struct *task, unsigned int bits)
{
	if (likely(bits & TASK_INTERRUPTIBLE))
		return OFFCPU_STATE_S;
	if (bits & (TASK_NOLOAD | TASK_PARKED) && task->flags & PF_KTHREAD)
		return OFFCPU_STATE_I;
	if (bits & (TASK_UNINTERRUPTIBLE | TASK_RTLOCK_WAIT | TASK_FROZEN))
		return task->in_iowait ? OFFCPU_STATE_IO : OFFCPU_STATE_D;
	if (bits & (__TASK_STOPPED | __TASK_TRACED))
		return OFFCPU_STATE_T;
	return bits & TASK_DEAD ? THREAD_DEAD : OFFCPU_STATE_R;
}

static __always_inline void clock_leave_cpu(struct trace *trace, struct thread *thread, u64 now)
{
	if (unlikely(now > READ_ONCE(trace->end_ns)))
		now = min_t(u64, now, trace_end(trace));
	if (likely(now > thread->since_ns))
		thread->since_ns = now;
}

/* A wakeup that came before the switch-out leaves no sleep: the whole wait is runq. */
static __always_inline u64 clock_sleep_part(const struct thread *thread, u8 state, u64 duration)
{
	s64 sleep = READ_ONCE(thread->waker.time_ns) - thread->since_ns;

	return state == OFFCPU_STATE_R || sleep < 0 ? 0 : min_t(u64, sleep, duration);
}

static __always_inline void clock_add_wait(struct thread *thread, u64 duration, u64 sleep)
{
	thread->since_ns += duration;
	thread->sleep_ns += sleep;
	thread->runq_ns += duration - sleep;
	thread->waits++;
}

/*
 * Does clock_end_wait()'s work for the usual wait: a short one that is wanted and
 * covers no sample point. Returns false, with nothing done, for any other.
 */
static __always_inline bool clock_end_short_wait(const struct trace *trace, struct thread *thread,
						 u64 now)
{
	u64 duration = now - thread->since_ns;

	if (duration >= thread->before_point_ns || duration >= READ_ONCE(trace->short_ns) ||
	    !(trace->fast_states >> thread->state & 1) || now > READ_ONCE(trace->end_ns))
		return false;
	thread->before_point_ns -= duration;
	clock_add_wait(thread, duration, clock_sleep_part(thread, thread->state, duration));
	return true;
}

#endif
