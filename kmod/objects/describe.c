// SPDX-License-Identifier: GPL-2.0
/* Completes an open wait's objects, once the reader has copied the memory that names them. */
#include <linux/uaccess.h>

#include "core/sleeper.h"
#include "describe.h"
#include "objects.h"
#include "unprivileged/access.h"

static int describe_task(struct collector *collector, struct task_struct *task, u64 switches)
{
	const struct trace *trace = collector->trace;
	const struct thread *thread;
	int err = 0;

	raw_spin_lock_irq(&task->pi_lock);
	thread = threads_find(&trace->threads, task);
	if (!thread)
		err = -ESRCH;
	else if (!sleeper_is_held(task) || sleeper_switches(task) != switches)
		err = -ESTALE;
	else
		objects_begin(collector, task, thread, OFFCPU_STATE_S);
	raw_spin_unlock_irq(&task->pi_lock);
	if (err)
		return err;
	/* The record has had the other fields. */
	collector->out.size = 0;
	collector->has_memory = true;
	return objects_finish_sleeper(collector) ? 0 : -ESTALE;
}

static struct task_struct *get_task(const struct trace *trace, u32 tid)
{
	struct task_struct *task;

	rcu_read_lock();
	task = pid_task(find_pid_ns(tid, ns_of_pid(trace->reader)), PIDTYPE_PID);
	if (task)
		get_task_struct(task);
	rcu_read_unlock();
	return task;
}

static int describe_tid(struct collector *collector, u32 tid, u64 switches)
{
	const struct cred *owner = collector->trace->owner;
	struct task_struct *task = get_task(collector->trace, tid);
	int err = -ESRCH;

	if (!task)
		return err;
	if (access_allows_any(owner, task))
		err = describe_task(collector, task, switches);
	/* The task may have changed its credentials and gone to sleep again since the first test. */
	if (!access_allows_any(owner, task))
		err = -ESRCH;
	put_task_struct(task);
	return err;
}

int describe_open_wait(const struct trace *trace, struct offcpu_describe __user *request)
{
	struct collector *collector = trace->collector;
	u64 switches;
	int err;
	u32 tid;

	if (trace->phase < (trace->config.overdue_ns ? TRACE_RUNNING : TRACE_ENDING) || !collector)
		return -EINVAL;
	if (get_user(switches, &request->switches) || get_user(tid, &request->tid) ||
	    copy_from_user(collector->memory, request->memory, sizeof(collector->memory)))
		err = -EFAULT;
	else
		err = describe_tid(collector, tid, switches);
	if (!err && (put_user(collector->out.size, &request->size) ||
		     copy_to_user(request->fields, collector->fields, collector->out.size)))
		err = -EFAULT;
	return err;
}
