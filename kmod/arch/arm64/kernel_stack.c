// SPDX-License-Identifier: GPL-2.0
/* Unwinds a kernel stack on arm64. */
#include <linux/stacktrace.h>

#include "arch/kernel_stack.h"
#include "arch/user.h"
#include "compat/compat.h"

/* Nothing is cached here, so it has no effect. */
bool fresh_unwind;

unsigned int arch_kernel_stack(struct task_struct *task, unsigned long *calls, unsigned int max)
{
	unsigned long lowest = (unsigned long)task_stack_page(task);
	unsigned long top = (unsigned long)task_pt_regs(task);
	unsigned long fp = thread_saved_fp(task), *frame;
	unsigned int n = 0;

	if (task == current)
		return stack_trace_save(calls, max, 0);

	/* No unwinder is exported. A sleeper's frames climb its own stack, and end in pt_regs. */
	while (n < max && fp >= lowest && fp <= top - 2 * sizeof(long) && !(fp & 7)) {
		frame = (unsigned long *)fp;
		calls[n++] = arch_strip_signature(READ_ONCE_NOCHECK(frame[1]));
		lowest = fp + 2 * sizeof(long);
		fp = READ_ONCE_NOCHECK(frame[0]);
	}
	return n;
}

unsigned int arch_cached_kernel_stack(const void *frame, unsigned long *calls, unsigned int max)
{
	return 0;
}

unsigned int arch_interrupted_stack(struct pt_regs *regs, unsigned long *calls, unsigned int max)
{
	return arch_kernel_stack(current, calls, max);
}

const unsigned long *arch_switch_stack_pointer(const struct task_struct *task)
{
	return (const unsigned long *)task->thread.cpu_context.sp;
}

/* A frame record lies at the low end of its frame, so no record shows where the gap begins. */
const unsigned long *arch_call_frames_end(struct task_struct *task)
{
	return (const unsigned long *)task_pt_regs(task);
}
