// SPDX-License-Identifier: GPL-2.0
/* What goes into each type of record. */
#include "compat/kernel_stack.h"
#include "record.h"
#include "user_stack.h"

static struct offcpu_record *begin(struct record *record, u16 type, const struct thread *thread,
				   const void *body, u32 body_size)
{
	struct offcpu_record *header = record->start;

	record->size = sizeof(*header) + body_size;
	if (record->size > record->room)
		return NULL;
	*header = (struct offcpu_record){ .type = type, .task = thread->id };
	memcpy(header + 1, body, body_size);
	return header;
}

bool record_totals(struct record *record, const struct thread *thread)
{
	struct offcpu_totals totals = {
		.traced_ns = thread->since_ns - thread->start_ns,
		.oncpu_ns = thread->oncpu_ns,
		.sleep_ns = thread->sleep_ns,
		.runq_ns = thread->runq_ns,
		.filtered_ns = thread->filtered_ns,
		.dropped_ns = thread->dropped_ns,
		.lost_ns = thread->lost_ns,
		.waits = thread->waits,
	};
	struct offcpu_record *header;

	header = begin(record, OFFCPU_RECORD_THREAD, thread, &totals, sizeof(totals));
	if (!header)
		return false;
	header->time_ns = thread->since_ns;
	header->size = record->size;
	return true;
}

/* Who ended the sleep, or who took the CPU. */
static bool add_other_party(struct record *record, const struct wait *wait)
{
	const struct thread *thread = wait->thread;
	struct offcpu_waker waker;

	if (wait->has_waker) {
		waker = thread->waker;
		if (waker.kind != OFFCPU_WAKER_TASK)
			memset(&waker.task, 0, sizeof(waker.task));
		return record_add_field(record, OFFCPU_FIELD_WAKER, 0, &waker, sizeof(waker));
	}
	if (wait->body.state != OFFCPU_STATE_R || !thread->preemptor.tid)
		return true;
	return record_add_field(record, OFFCPU_FIELD_PREEMPTOR, 0, &thread->preemptor,
				sizeof(thread->preemptor));
}

static bool add_kernel_stack(struct record *record, struct task_struct *task, unsigned long leaf)
{
	unsigned long *calls = record->calls;
	unsigned int count = compat_kernel_stack(task, calls, OFFCPU_MAX_KERNEL_FRAMES);
	u16 end = count == OFFCPU_MAX_KERNEL_FRAMES ? OFFCPU_END_LIMIT : OFFCPU_END_WHOLE;
	unsigned int first = 0;

	while (first < count && calls[first] != leaf)
		first++;
	if (first == count)
		first = 0;
	return record_add_field(record, OFFCPU_FIELD_KERNEL_CALLS, end, calls + first,
				(count - first) * sizeof(*calls));
}

static bool add_stacks(struct record *record, const struct trace *trace, const struct wait *wait,
		       struct task_struct *task, unsigned long leaf)
{
	if (!(trace->config.flags & OFFCPU_NO_KERNEL_STACKS) &&
	    !add_kernel_stack(record, task, leaf))
		return false;
	return user_stack_add(record, &trace->config, task, wait->body.flags & OFFCPU_WAIT_FIRST);
}

bool record_wait(struct record *record, const struct trace *trace, const struct wait *wait,
		 struct task_struct *task, enum stack_source source, unsigned long leaf)
{
	struct offcpu_record *header;

	header = begin(record, OFFCPU_RECORD_WAIT, wait->thread, &wait->body, sizeof(wait->body));
	if (!header || !add_other_party(record, wait))
		return false;
	if (source != STACK_NONE) {
		if (!add_stacks(record, trace, wait, task, leaf))
			return false;
		/* Only a thread itself replaces its mm, and this one is not running on. */
		header->image = task->mm ? task->mm->start_stack : 0;
	}
	memcpy(header->task.comm, task->comm, OFFCPU_COMM_SIZE);
	header->time_ns = wait->end_ns;
	header->cpu = task_cpu(task);
	header->size = record->size;
	return true;
}
