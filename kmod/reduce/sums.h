/* SPDX-License-Identifier: GPL-2.0 */
/* Adds up a thread's periodic sleeps. "Sums" in offcpu.h has the rule, and says what a reader gets. */
#ifndef OFFCPU_REDUCE_SUMS_H
#define OFFCPU_REDUCE_SUMS_H

#include "core/trace.h"

static inline u64 sum_weight(const struct sum *sum)
{
	return sum->body.sleep_ns + sum->body.runq_ns;
}

/* The thread's periodic sleep goes on, so later sleeps can be added to the empty sum. */
static inline void sum_empty(struct sum *sum)
{
	sum->body.sleep_ns = 0;
	sum->body.runq_ns = 0;
	sum->body.count = 0;
	sum->longest = (struct offcpu_longest){ 0 };
}

/* Whether an interrupt ended the sleep, with no task behind it. Only such sleeps are summed. */
bool sums_is_timeout(const struct wait *wait);

/*
 * Whether @wait passes every test of the rule that needs no stacks. If so, it must be captured, and
 * repeats_find() then decides. Runs in the switch to the wait's thread.
 */
bool sums_may_take(const struct trace *trace, const struct wait *wait);

/*
 * These two are for a wait of the current thread, with interrupts off. sums_add() takes a wait that was
 * proven to be similar to the others, and returns whether the sum needs its record now.
 *
 * sums_restart() takes any other wait that was captured, after the sum has had its record. @template is
 * the number under which the reader knows the wait, or 0.
 */
bool sums_add(const struct trace *trace, struct sum *sum, const struct wait *wait);
void sums_restart(const struct trace *trace, struct sum *sum, const struct wait *wait,
		  u32 template);

/*
 * Whether a sleep that has lasted @sleep_ns so far has the registers of the thread's periodic sleep, and
 * is no longer. That proves nothing, and may only postpone a notice. @task is held asleep by its pi_lock.
 */
bool sums_looks_periodic(const struct trace *trace, const struct thread *thread,
			 struct task_struct *task, u64 sleep_ns);

/* What the slot of @task starts with, in a trace that follows @earlier. That may be NULL. */
struct usual_sleep sums_inherit(const struct trace *earlier, const struct task_struct *task);

#endif
