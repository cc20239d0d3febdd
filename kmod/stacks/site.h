/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Where a thread that is off its CPU waits, as far as its saved registers show. That costs far less
 * than a stack, and is no proof: two callers at the same depth have the same site.
 */
#ifndef OFFCPU_STACKS_SITE_H
#define OFFCPU_STACKS_SITE_H

#include "user_stack.h"

struct site {
	unsigned long pc, sp;
	struct offcpu_syscall syscall;
};

/* Returns false outside a system call. @task must keep its mm. */
static inline bool site_read(struct task_struct *task, struct site *site)
{
	if (!user_stack_has_user_mode(task) || !arch_user_syscall(task, &site->syscall))
		return false;
	site->pc = instruction_pointer(task_pt_regs(task));
	site->sp = arch_waiting_sp(task);
	return true;
}

#endif
