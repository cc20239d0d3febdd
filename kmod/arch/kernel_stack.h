/* SPDX-License-Identifier: GPL-2.0 */
/* Kernel stacks. */
#ifndef OFFCPU_ARCH_KERNEL_STACK_H
#define OFFCPU_ARCH_KERNEL_STACK_H

#include <linux/sched.h>

/* Such a kernel takes any word on a stack for a frame, if it points into its text. */
#define KERNEL_GUESSES_FRAMES \
	(!IS_ENABLED(CONFIG_FRAME_POINTER) && !IS_ENABLED(CONFIG_UNWINDER_ORC))

/* The module parameter that turns the cache of ORC rules off. */
extern bool fresh_unwind;

/*
 * Stores return addresses, leaf first, and returns their number. @task is the
 * current one, or is held asleep by its pi_lock.
 */
unsigned int arch_kernel_stack(struct task_struct *task, unsigned long *calls, unsigned int max);
/*
 * Takes the current thread's stack, from the return address in the frame record at @frame on.
 * Returns 0 unless cached rules lead through the whole stack.
 */
unsigned int arch_cached_kernel_stack(const void *frame, unsigned long *calls, unsigned int max);
/*
 * Takes the stack of the code that was interrupted at @regs. If the unwinder cannot start there, the
 * interrupt's own frames come first.
 */
unsigned int arch_interrupted_stack(struct pt_regs *regs, unsigned long *calls, unsigned int max);

/* Where @task's kernel stack ended when it last left a CPU. The frames of its wait lie above that. */
const unsigned long *arch_switch_stack_pointer(const struct task_struct *task);
/*
 * Where the frames of @task's system call end. From 5.13 the entry code leaves a gap of random size
 * above them, which still has the words of earlier calls. If that gap cannot be found, the result
 * is the top of the stack. @task is as for arch_kernel_stack().
 */
const unsigned long *arch_call_frames_end(struct task_struct *task);

#endif
