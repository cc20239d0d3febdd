// SPDX-License-Identifier: GPL-2.0
/* Unwinds a kernel stack with whatever this kernel exports. */
#include <linux/stacktrace.h>

#include "compat.h"
#include "kernel_stack.h"

#ifdef HAS_STACK_TRACE_SAVE
#include <asm/unwind.h>

unsigned int compat_kernel_stack(struct task_struct *task, unsigned long *calls, unsigned int max)
{
	struct unwind_state state;
	unsigned int n = 0;

	if (task == current)
		return stack_trace_save(calls, max, 0);

	/* stack_trace_save_tsk() is exported only by the newest kernels. */
	for (unwind_start(&state, task, NULL, NULL); n < max && !unwind_done(&state);
	     unwind_next_frame(&state)) {
		calls[n] = unwind_get_return_address(&state);
		if (!calls[n])
			break;
		n++;
	}
	return n;
}
#else
unsigned int compat_kernel_stack(struct task_struct *task, unsigned long *calls, unsigned int max)
{
	struct stack_trace trace = { .entries = calls, .max_entries = max };

	if (task == current)
		save_stack_trace(&trace);
	else
		save_stack_trace_tsk(task, &trace);
	if (trace.nr_entries && calls[trace.nr_entries - 1] == ULONG_MAX)
		trace.nr_entries--;
	return trace.nr_entries;
}
#endif
