// SPDX-License-Identifier: GPL-2.0
/* Unwinds a kernel stack on arm64. */
#include <linux/stacktrace.h>
#include <asm/irq_regs.h>

#include "arch/kernel_stack.h"
#include "arch/user.h"
#include "compat/compat.h"
#include "core/peek.h"

/* Nothing is cached here, so it has no effect. */
bool fresh_unwind;

static bool is_frame_record(struct task_struct *task, unsigned long fp, unsigned long lowest)
{
	return fp >= lowest && fp <= (unsigned long)task_pt_regs(task) - 2 * sizeof(long) &&
	       !(fp & 7);
}

unsigned int arch_kernel_stack(struct task_struct *task, unsigned long *calls, unsigned int max)
{
	unsigned long lowest = (unsigned long)task_stack_page(task);
	unsigned long fp = thread_saved_fp(task), *frame;
	unsigned int n = 0;

	if (task == current)
		return stack_trace_save(calls, max, 0);

	/* No unwinder is exported. A sleeper's frames climb its own stack, and end in pt_regs. */
	while (n < max && is_frame_record(task, fp, lowest)) {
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

#ifdef CONFIG_HAVE_ARCH_RANDOMIZE_KSTACK_OFFSET
#define BLR_MASK 0xfffffc1fU
#define BLR 0xd63f0000U

/* A thread that wakes can leave any word in @call. So the code is read where RAM is mapped. */
static bool follows_indirect_call(unsigned long call)
{
	u32 code;

	return peek(&code, __va(call - sizeof(code) - kimage_voffset), sizeof(code)) &&
	       (code & BLR_MASK) == BLR;
}

/*
 * The entry code makes only direct calls, until it has left the gap and calls through the table of
 * system calls. The result is the frame record of the function that it calls there. The rest of that
 * frame is left out with the gap, because a record lies at its frame's low end and shows no size.
 */
noinline const unsigned long *arch_call_frames_end(struct task_struct *task)
{
	const unsigned long *end = (const unsigned long *)task_pt_regs(task), *frame;
	unsigned long lowest = (unsigned long)task_stack_page(task);
	unsigned long fp = task == current ? (unsigned long)__builtin_frame_address(0) :
					     thread_saved_fp(task);
	const struct pt_regs *interrupted = task == current ? get_irq_regs() : NULL;
	unsigned int left = OFFCPU_MAX_KERNEL_FRAMES;

	/* A capture from irq_work runs on the interrupt's own stack. */
	if (interrupted && !user_mode(interrupted))
		fp = interrupted->regs[29];
	while (left-- && is_frame_record(task, fp, lowest)) {
		frame = (const unsigned long *)fp;
		if (follows_indirect_call(arch_strip_signature(READ_ONCE_NOCHECK(frame[1]))))
			end = frame;
		lowest = fp + 2 * sizeof(long);
		fp = READ_ONCE_NOCHECK(frame[0]);
	}
	return end;
}
#else
const unsigned long *arch_call_frames_end(struct task_struct *task)
{
	return (const unsigned long *)task_pt_regs(task);
}
#endif
