/* SPDX-License-Identifier: GPL-2.0 */
/* What a trace's reader may know of a task. */
#ifndef OFFCPU_UNPRIVILEGED_IDENTITY_H
#define OFFCPU_UNPRIVILEGED_IDENTITY_H

#include "access.h"
#include "core/trace.h"

void identify_translated(const struct trace *trace, struct task_struct *task,
			 struct offcpu_task *id, bool allowed);

static __always_inline void identify_global(struct task_struct *task, struct offcpu_task *id)
{
	id->pid = task->tgid;
	id->tid = task->pid;
	memcpy(id->comm, task->comm, OFFCPU_COMM_SIZE);
}

/* Names a task as the trace's reader may know it. Any context, as for access_allows(). */
static __always_inline void identify_task(const struct trace *trace, struct task_struct *task,
					  struct offcpu_task *id)
{
	if (likely(trace->uses_global_ids))
		identify_global(task, id);
	else
		identify_translated(trace, task, id, access_allows(trace->owner, task));
}

/*
 * Does access_allows() for a traced thread, and stores the answer in its slot. A waker needs that,
 * as it may not read the sleeper's mm. So does an exit, which drops the mm and its dumpable flag.
 */
static __always_inline bool identity_check_access(const struct trace *trace, struct thread *thread,
						  struct task_struct *task)
{
	if (likely(!trace->owner))
		return true;
	if (task->mm || !thread->access_denied)
		WRITE_ONCE(thread->access_denied, !access_is_owners(trace->owner, task));
	return !thread->access_denied;
}

/* Brings a thread's name up to date, for its totals. */
static inline void identity_update_name(const struct trace *trace, struct thread *thread,
					struct task_struct *task)
{
	if (identity_check_access(trace, thread, task))
		memcpy(thread->id.comm, task->comm, OFFCPU_COMM_SIZE);
}

#endif
