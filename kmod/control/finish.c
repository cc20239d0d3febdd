// SPDX-License-Identifier: GPL-2.0
/*
 * Ends a trace, in two passes over its threads. Their records go through read()
 * and not through a ring, so none can be lost.
 *
 * The first pass takes the open waits of sleeping threads. The probes are still
 * live, so a thread that wakes before its turn records its own, with its stacks. One
 * that wakes after its turn sends its stacks too, as the reader may not have copied them yet.
 * The second, with the probes gone, takes what is left and every thread's totals.
 */
#include <linux/delay.h>
#include <linux/uaccess.h>

#include "capture/record.h"
#include "core/sleeper.h"
#include "finish.h"
#include "lifecycle.h"
#include "objects/objects.h"
#include "overdue.h"
#include "probes/clock.h"
#include "reduce/sums.h"
#include "requests/requests.h"
#include "trace_memory.h"
#include "unprivileged/identity.h"

/* How long runnable threads get to run, and so to record their own waits. */
#define GRACE_MS 20

static bool is_waiting(const struct thread *thread)
{
	u8 state = READ_ONCE(thread->state);

	return state == THREAD_UNSEEN ? !thread->never_waited : state != THREAD_ON_CPU;
}

/* A thread that is on a CPU, and was never seen to switch in, has run for the whole trace. */
static void note_not_asleep(struct trace *trace, struct task_struct *task)
{
	struct thread *thread;

	raw_spin_lock(&trace->threads.lock);
	thread = threads_find(&trace->threads, task);
	if (thread) {
		thread->never_waited = compat_task_on_cpu(task);
		trace->finish.saw_runnable |= is_waiting(thread);
	}
	raw_spin_unlock(&trace->threads.lock);
}

/* Returns whether the thread's open wait has a record. @is_held is sleeper_is_held(). */
static bool take_wait(struct trace *trace, struct record *record, struct thread *thread,
		      struct task_struct *task, bool is_held, struct wait *wait)
{
	bool asleep = is_held || thread->waker.time_ns < thread->ran_ns;

	wait->for_chains = READ_ONCE(trace->instants.last_ns) > thread->since_ns;
	if (!clock_end_wait(trace, thread, task, U64_MAX, asleep, wait))
		return false;
	if (record_open_wait(record, trace, wait, task, is_held))
		return true;
	thread->lost_ns += wait->body.weight_ns;
	trace->finish.lost++;
	trace->finish.lost_ns += wait->body.weight_ns;
	return false;
}

static u32 take_sleeper(struct trace *trace, struct record *record)
{
	struct collector *collector = trace->collector;
	struct task_struct *task = threads_get_task(&trace->threads, trace->finish.cursor);
	struct thread *thread;
	bool taken = false;
	struct wait wait;

	if (!task)
		return 0;
	raw_spin_lock_irq(&task->pi_lock);
	if (sleeper_is_held(task)) {
		thread = threads_find(&trace->threads, task);
		taken = thread && take_wait(trace, record, thread, task, true, &wait);
		if (taken)
			thread->was_read_asleep = true;
		if (taken && collector)
			objects_begin_sleeper(collector, task, thread, wait.body.state);
	} else {
		note_not_asleep(trace, task);
	}
	raw_spin_unlock_irq(&task->pi_lock);
	if (taken && collector)
		record_add_sleepers_objects(record, &wait, collector);
	put_task_struct(task);
	return taken ? record->size : 0;
}

/* The trace is detached, so nothing else uses the table. */
static u32 take_totals(struct trace *trace, struct record *record)
{
	struct task_struct *task = trace->threads.keys[trace->finish.cursor].task;
	struct thread *thread = &trace->threads.threads[trace->finish.cursor];
	const struct sum *sum = threads_sum(&trace->threads, thread);
	u32 totals_size = SUM_RECORD_SIZE + sizeof(struct offcpu_record) +
			  sizeof(struct offcpu_totals);
	u32 size = 0;
	struct wait wait;

	if (!task)
		return 0;
	/* The wait must leave room for the sum and the totals. */
	record->room -= totals_size;
	if (task != THREAD_EXITED) {
		/* The thread died while it was being added. */
		if (thread->state == THREAD_UNSEEN && thread->first_state == THREAD_DEAD)
			return 0;
		/* The thread may be running. task_lock() keeps it from giving up its mm. */
		task_lock(task);
		identity_update_name(trace, thread, task);
		if (!is_waiting(thread))
			clock_leave_cpu(trace, thread, U64_MAX);
		else if (take_wait(trace, record, thread, task, false, &wait))
			size = record->size;
		task_unlock(task);
		if (!trace_wants_totals(trace, thread, task))
			return 0;
	}
	record->start += size;
	record->room = totals_size;
	if (sum && sum_weight(sum) && record_sum(record, thread, sum, thread->since_ns)) {
		record->start += record->size;
		record->room -= record->size;
		size += record->size;
	}
	return record_totals(record, thread) ? size + record->size : size;
}

/* Returns false once both passes are over. */
static bool find_next_slot(struct trace *trace)
{
	if (trace->finish.cursor <= trace->threads.mask)
		return true;
	if (trace->phase == TRACE_DETACHED)
		return false;
	if (trace->finish.saw_runnable)
		msleep(GRACE_MS);
	trace_detach(trace);
	trace->finish.cursor = 0;
	return true;
}

/* Returns the size of the next slot's records, or -1 if this read() should end. */
static int take_next(struct trace *trace, struct record *record, bool has_any)
{
	u32 size;

	if (trace->phase == TRACE_RUNNING)
		return overdue_find_next(trace) ? overdue_take(trace, record) : -1;
	/* No probe uses the batches any more. */
	if (trace->phase == TRACE_DETACHED && requests_take_batch(trace, record))
		return record->size;
	/* The sleepers found so far should not have to wait for the second pass. */
	if ((has_any && trace->finish.cursor > trace->threads.mask) || !find_next_slot(trace))
		return -1;
	size = trace->phase == TRACE_ENDING ? take_sleeper(trace, record) :
					      take_totals(trace, record);
	/* Most slots are empty. */
	do
		trace->finish.cursor++;
	while (trace->finish.cursor % 1024 && trace->finish.cursor <= trace->threads.mask &&
	       !READ_ONCE(trace->threads.keys[trace->finish.cursor].task));
	return size;
}

ssize_t finish_read(struct trace *trace, char __user *buffer, size_t size)
{
	bool objects = trace->config.flags & OFFCPU_OBJECTS;
	u32 room = RECORDS_SIZE + (objects ? OFFCPU_MAX_OBJECTS_SIZE : 0);
	struct scratch *scratch = trace->scratch;
	struct record record;
	size_t done = 0;
	int taken;

	BUILD_BUG_ON(sizeof(scratch->data) > OFFCPU_OBJECTS_READ_SIZE);
	if (trace->phase < (trace->config.overdue_ns ? TRACE_RUNNING : TRACE_ENDING) ||
	    size < (objects ? OFFCPU_OBJECTS_READ_SIZE : OFFCPU_MIN_READ_SIZE))
		return -EINVAL;
	while (size - done >= room) {
		record = (struct record){ scratch->data, .room = room, .space = &scratch->space };
		taken = take_next(trace, &record, done);
		if (taken < 0)
			break;
		cond_resched();
		if (taken && copy_to_user(buffer + done, scratch->data, taken))
			return -EFAULT;
		done += taken;
	}
	return done;
}
