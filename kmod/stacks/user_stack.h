/* SPDX-License-Identifier: GPL-2.0 */
/* The user-mode side of a record. */
#ifndef OFFCPU_STACKS_USER_STACK_H
#define OFFCPU_STACKS_USER_STACK_H

#include "arch/user.h"
#include "core/fields.h"
#include "core/trace.h"

/* In execve the mm may be new and the registers old. Workers have no user mode. */
static inline bool user_stack_has_user_mode(const struct task_struct *task)
{
	return task->mm && !task->in_execve &&
	       !(task->flags & (PF_KTHREAD | PF_IO_WORKER | PF_USER_WORKER));
}

/* For a restricted opener: clears those of a call's @arguments that could be kernel addresses. */
void user_stack_hide_arguments(const struct offcpu_syscall *syscall, u64 *arguments,
			       unsigned int count);

/*
 * Adds the system call and the user stack of @task, which is the current thread
 * or is held asleep by its pi_lock. Returns whether they fitted.
 */
bool user_stack_add(struct record *record, const struct trace *trace, struct task_struct *task,
		    enum user_activity activity);

#endif
