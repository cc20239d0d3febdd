/* SPDX-License-Identifier: GPL-2.0 */
/* What ends a sleep. All of this runs in the waker's context, with interrupts off. */
#ifndef OFFCPU_PROBES_WAKER_H
#define OFFCPU_PROBES_WAKER_H

#include "core/trace.h"
#include "objects/block_io.h"

/* An interrupt wakes the softirq threads on its way out, when hardirq_count() is already 0. */
static __always_inline bool waker_is_pending_softirq(const struct task_struct *sleeper)
{
	return unlikely(sleeper->flags & PF_KTHREAD) &&
	       (!memcmp(sleeper->comm, "ksoftirq", 8) || !memcmp(sleeper->comm, "ktimers/", 8));
}

/* In an interrupt, current has nothing to do with the wakeup. */
static __always_inline u32 waker_kind(const struct task_struct *sleeper)
{
	if (unlikely(hardirq_count() || in_serving_softirq()))
		return hardirq_count() ? OFFCPU_WAKER_HARDIRQ : OFFCPU_WAKER_SOFTIRQ;
	if (waker_is_pending_softirq(sleeper))
		return OFFCPU_WAKER_SOFTIRQ;
	return likely(current->pid) ? OFFCPU_WAKER_TASK : OFFCPU_WAKER_UNKNOWN;
}

/* The OFFCPU_WAKER_* flags. */
static __always_inline u32 waker_flags(u32 kind)
{
	if (block_io_is_completing())
		return OFFCPU_WAKER_BLOCK_IO;
	return unlikely(current->flags & PF_EXITING) && kind == OFFCPU_WAKER_TASK ?
		       OFFCPU_WAKER_EXITING :
		       0;
}

/* Replaces thread->waker.task by the sender of the softirq's packet. Returns whether there is one. */
bool waker_find_sender(const struct trace *trace, struct thread *thread);

/* Notes what a chain needs of a wakeup, beyond its waker. */
static __always_inline void waker_note_edge(const struct trace *trace, struct thread *thread,
					    u32 kind)
{
	thread->has_sender = unlikely(kind == OFFCPU_WAKER_SOFTIRQ) &&
			     waker_find_sender(trace, thread);
	thread->woken_by_exit = unlikely(current->flags & PF_EXITING) &&
				kind == OFFCPU_WAKER_TASK && trace->config.flags & OFFCPU_JOB_EDGES;
}

/* Records the waker's stacks, if the wait that it ends is likely to be recorded. */
void waker_take_stacks(struct trace *trace, const struct thread *thread, struct task_struct *task,
		       u32 kind, u64 now);

#endif
