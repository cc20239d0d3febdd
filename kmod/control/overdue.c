// SPDX-License-Identifier: GPL-2.0
/*
 * Each pass takes the sleeps that have become overdue since the pass before. So each is reported once,
 * and no switch has anything to note.
 */
#include "capture/record.h"
#include "core/sleeper.h"
#include "objects/objects.h"
#include "overdue.h"
#include "reduce/sums.h"
#include "unprivileged/identity.h"

/* Without the sleeper's pi_lock this is only a hint. */
static bool has_become_overdue(const struct trace *trace, const struct thread *thread)
{
	u64 due_ns = READ_ONCE(thread->since_ns) + trace->config.overdue_ns;
	u8 state = READ_ONCE(thread->state);

	if (state == THREAD_ON_CPU)
		return false;
	/* The trace before has already reported this sleep as overdue. */
	if (state == THREAD_UNSEEN && trace->is_follower &&
	    thread->age_ns >= trace->config.overdue_ns)
		return false;
	return due_ns > trace->overdue.from_ns && due_ns <= trace->overdue.to_ns;
}

bool overdue_find_next(struct trace *trace)
{
	const struct thread_table *table = &trace->threads;
	struct overdue *overdue = &trace->overdue;

	if (!overdue->cursor) {
		overdue->from_ns = overdue->to_ns;
		overdue->to_ns = min_t(u64, ktime_get_mono_fast_ns(), trace->end_ns);
	}
	for (; overdue->cursor <= table->mask; overdue->cursor++) {
		if (READ_ONCE(table->keys[overdue->cursor].task) &&
		    has_become_overdue(trace, &table->threads[overdue->cursor]))
			return true;
		if (overdue->cursor % 1024 == 0)
			cond_resched();
	}
	overdue->cursor = 0;
	return false;
}

/* Under the pi_lock of @task, which is held asleep. Nothing is accounted. */
static bool describe_sleep(struct trace *trace, struct task_struct *task, struct wait *wait)
{
	struct thread *thread = threads_find(&trace->threads, task);
	u64 now = min_t(u64, ktime_get_mono_fast_ns(), trace->end_ns);
	struct offcpu_wait *body = &wait->body;
	bool is_unseen;

	if (!thread || !has_become_overdue(trace, thread) || now < thread->since_ns)
		return false;
	is_unseen = thread->state == THREAD_UNSEEN;
	*wait = (struct wait){ .thread = thread,
			       .end_ns = now,
			       .age_ns = is_unseen ? thread->age_ns : 0 };
	body->state = is_unseen ? thread->first_state : thread->state;
	body->duration_ns = now - thread->since_ns;
	body->sleep_ns = body->duration_ns;
	body->flags = OFFCPU_WAIT_OVERDUE | OFFCPU_WAIT_OPEN_END;
	if (is_unseen || thread->since_ns == trace->start_ns)
		body->flags |= OFFCPU_WAIT_OPEN_START;
	return body->state != OFFCPU_STATE_R && body->state < OFFCPU_STATE_I &&
	       trace->config.states >> body->state & 1 && filter_passes(&trace->filter, task) &&
	       identity_check_access(trace, thread, task) &&
	       !sums_looks_periodic(trace, thread, task, wait->age_ns + body->duration_ns);
}

u32 overdue_take(struct trace *trace, struct record *record)
{
	struct task_struct *task = threads_get_task(&trace->threads, trace->overdue.cursor++);
	struct wait wait;
	bool taken;

	if (!task)
		return 0;
	raw_spin_lock_irq(&task->pi_lock);
	taken = sleeper_is_held(task) && describe_sleep(trace, task, &wait) &&
		record_open_wait(record, trace, &wait, task, true);
	if (taken && trace->collector)
		objects_begin(trace->collector, task, wait.thread, wait.body.state);
	raw_spin_unlock_irq(&task->pi_lock);
	if (taken && trace->collector)
		record_add_sleepers_objects(record, &wait, trace->collector);
	put_task_struct(task);
	return taken ? record->size : 0;
}
