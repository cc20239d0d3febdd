// SPDX-License-Identifier: GPL-2.0
/* Translates a task's IDs for a reader in another PID namespace, or hides them from a user. */
#include "identity.h"

void identify_translated(const struct trace *trace, struct task_struct *task,
			 struct offcpu_task *id, bool allowed)
{
	u32 tid = trace->ns ? task_pid_nr_ns(task, trace->ns) : task->pid;

	/* The idle tasks are not hidden from anyone. */
	if (trace->owner && task->pid && (!allowed || !tid)) {
		*id = (struct offcpu_task){ .comm = OFFCPU_HIDDEN_COMM };
		return;
	}
	id->pid = task->tgid;
	if (trace->ns)
		id->pid = pid_alive(task) ? task_tgid_nr_ns(task, trace->ns) : 0;
	id->tid = tid;
	memcpy(id->comm, task->comm, OFFCPU_COMM_SIZE);
}
