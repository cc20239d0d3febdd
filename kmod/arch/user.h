/* SPDX-License-Identifier: GPL-2.0 */
/* A thread's user-mode registers and memory, which each architecture keeps its own way. */
#ifndef OFFCPU_ARCH_USER_H
#define OFFCPU_ARCH_USER_H

#include <linux/sched.h>

#include "offcpu.h"

#ifdef CONFIG_ARM64
#define USER_REG_FP OFFCPU_ARM64_FP
#define USER_REG_SP OFFCPU_ARM64_SP
#define USER_REG_PC OFFCPU_ARM64_PC
#define USER_RED_ZONE 0
#else
#define USER_REG_FP OFFCPU_X86_BP
#define USER_REG_SP OFFCPU_X86_SP
#define USER_REG_PC OFFCPU_X86_IP
/* Bytes below the stack pointer that a function may use. */
#define USER_RED_ZONE 128
#endif

enum user_activity {
	USER_WAITED, /* it has done nothing since its last switch-out */
	USER_NEW, /* it has never run */
	USER_RUNNING,
	USER_WAKING, /* running, and perhaps about to wake many more */
};

/* A saved return address, without the signature that pointer authentication puts in it. */
static inline unsigned long arch_strip_signature(unsigned long address)
{
#ifdef CONFIG_ARM64
	register unsigned long lr asm("x30") = address;

	/* xpaclri, which does nothing on a CPU without signatures. */
	asm("hint #7" : "+r"(lr));
	address = lr;
#endif
	return address;
}

/* Looks for stack_trace_save_user() unless @own_walk. May sleep. */
void arch_user_init(bool own_walk);

/* stack_trace_save_user(), or NULL if it is absent or not safe to call. */
extern unsigned int (*kernel_save_user_stack)(unsigned long *calls, unsigned int max);

/*
 * In this group, @task is the current one, or cannot run. @regs began zeroed, and may have served before:
 * registers that this architecture lacks are left alone, and so is the stack's top.
 */
void arch_user_regs(struct task_struct *task, enum user_activity activity,
		    struct offcpu_regs *regs);
unsigned long arch_waiting_sp(struct task_struct *task);
bool arch_user_syscall(struct task_struct *task, struct offcpu_syscall *syscall);
unsigned long arch_thread_pointer(struct task_struct *task);
/* Stores all six of a call's arguments, or returns false if the kernel has not saved them. */
bool arch_user_arguments(struct task_struct *task, u64 *arguments);
/* The low half of the first of them. For a thread that is in no system call, it is any number. */
u32 arch_user_first_argument(struct task_struct *task);
/* Whether the call is known to be over, with the thread on its way back to user mode. */
bool arch_call_has_returned(struct task_struct *task);
/* The address of the last page fault that ended in a signal. */
unsigned long arch_signalled_address(struct task_struct *task);

/* The plain part of user_copy(). Any context. Returns the bytes copied. */
unsigned long arch_copy_user(void *to, unsigned long from, unsigned long size);

#endif
