// SPDX-License-Identifier: GPL-2.0
/* User-mode registers and memory on arm64, where every entry saves every register. */
#include <linux/ptrace.h>
#include <linux/uaccess.h>

#include "arch/user.h"
#include "compat/compat.h"

/* Never set: the kernel's walk is not exported, and under BTI may not be called. */
unsigned int (*kernel_save_user_stack)(unsigned long *calls, unsigned int max);

void arch_user_init(bool own_walk)
{
}

/* Not copy_from_user_nofault(), whose check of a vmalloc'ed target takes a lock in some kernels. */
static unsigned long copy(void *to, unsigned long from, unsigned long size)
{
	const void __user *source = (const void __user *)untagged_addr(from);
	unsigned long left;

#ifdef VERIFY_READ
	if (!access_ok(VERIFY_READ, source, size))
#else
	if (!access_ok(source, size))
#endif
		return 0;
	pagefault_disable();
	left = raw_copy_from_user(to, source, size);
	pagefault_enable();
	return size - left;
}

unsigned long arch_copy_user(void *to, unsigned long from, unsigned long size)
{
#ifdef KERNEL_DS
	/* Under KERNEL_DS, which an interrupt may find in force, reading user memory is an oops. */
	mm_segment_t limit = get_fs();

	set_fs(USER_DS);
	size = copy(to, from, size);
	set_fs(limit);
	return size;
#else
	return copy(to, from, size);
#endif
}

void arch_user_regs(struct task_struct *task, enum user_activity activity, struct offcpu_regs *out)
{
	const struct pt_regs *regs = task_pt_regs(task);

	memset(out, 0, sizeof(*out));
	out->reg[OFFCPU_ARM64_PC] = regs->pc;
	out->valid = BIT(OFFCPU_ARM64_PC);
	/* 32-bit code has frames of several shapes, and none of them is known here. */
	if (compat_user_mode(regs)) {
		out->flags = OFFCPU_REGS_32BIT;
		return;
	}
	memcpy(out->reg, regs->regs, sizeof(regs->regs));
	out->reg[OFFCPU_ARM64_SP] = regs->sp;
	out->valid = BIT(OFFCPU_ARM64_PC + 1) - 1;
}

unsigned long arch_waiting_sp(struct task_struct *task)
{
	return user_stack_pointer(task_pt_regs(task));
}

bool arch_user_syscall(struct task_struct *task, struct offcpu_syscall *syscall)
{
	const struct pt_regs *regs = task_pt_regs(task);

	if (!in_syscall(regs))
		return false;
	syscall->nr = regs->syscallno;
	syscall->flags = compat_user_mode(regs) ? OFFCPU_REGS_32BIT : 0;
	syscall->arg0 = regs->orig_x0;
	return true;
}

/* A thread sets its own without telling the kernel, which saves it at each switch-out. */
unsigned long arch_thread_pointer(struct task_struct *task)
{
	return task == current ? read_sysreg(tpidr_el0) : task->thread.uw.tp_value;
}

bool arch_user_arguments(struct task_struct *task, u64 *arguments)
{
	const struct pt_regs *regs = task_pt_regs(task);
	u64 mask = compat_user_mode(regs) ? U32_MAX : U64_MAX;
	unsigned int i;

	arguments[0] = regs->orig_x0 & mask;
	for (i = 1; i < 6; i++)
		arguments[i] = regs->regs[i] & mask;
	return true;
}

u32 arch_user_first_argument(struct task_struct *task)
{
	return task_pt_regs(task)->orig_x0;
}

/* The result replaces the first argument. Before a signal is handled, the call is forgotten. */
bool arch_call_has_returned(struct task_struct *task)
{
	const struct pt_regs *regs = task_pt_regs(task);

	return regs->regs[0] != regs->orig_x0;
}

unsigned long arch_signalled_address(struct task_struct *task)
{
	return task->thread.fault_address;
}
