// SPDX-License-Identifier: GPL-2.0
/* Unwinds a kernel stack on x86-64, with whatever this kernel exports. */
#include <linux/stacktrace.h>

#include "arch/kernel_stack.h"
#include "compat/compat.h"
#include "core/counters.h"
#include "offcpu.h"

bool fresh_unwind __read_mostly;

#if defined(HAS_STACK_TRACE_SAVE) || defined(CONFIG_UNWINDER_ORC)
#include "orc_cache.h"

/* ORC gives the user's PC as a last frame if that lies in kernel text, and the user chooses it. */
static bool is_in_user_mode(const struct unwind_state *state)
{
#ifdef CONFIG_UNWINDER_ORC
	return state->regs && user_mode(state->regs);
#else
	return false;
#endif
}

static noinline unsigned int unwind(struct task_struct *task, struct pt_regs *regs,
				    unsigned long *calls, unsigned int max, bool learn)
{
	struct unwind_state state;
	unsigned int n = 0;

	unwind_start(&state, task, regs, NULL);
	while (n < max && !unwind_done(&state) && !is_in_user_mode(&state)) {
		calls[n] = unwind_get_return_address(&state);
		if (!calls[n])
			break;
		n++;
		if (learn)
			orc_cache_step(&state);
		else
			unwind_next_frame(&state);
	}
	return n;
}

unsigned int arch_cached_kernel_stack(const void *frame, unsigned long *calls, unsigned int max)
{
	unsigned int n = READ_ONCE(fresh_unwind) ? 0 : orc_cache_walk(frame, calls, max);

	if (n)
		counters_add(COUNTER_CACHED_UNWINDS);
	return n;
}

/* Keep no variable in memory here: the compiler could then realign the frame record. */
noinline unsigned int arch_kernel_stack(struct task_struct *task, unsigned long *calls,
					unsigned int max)
{
	unsigned int n = 0;

	if (task == current)
		n = arch_cached_kernel_stack(__builtin_frame_address(0), calls, max);
	return n ?: unwind(task, NULL, calls, max, task == current && !READ_ONCE(fresh_unwind));
}

/* The unwinder's first address is that of the interrupted function's caller. */
unsigned int arch_interrupted_stack(struct pt_regs *regs, unsigned long *calls, unsigned int max)
{
	calls[0] = regs->ip;
	return 1 + unwind(current, regs, calls + 1, max - 1, false);
}
#else
#if !defined(USE_SCHED_WAKING) && defined(CONFIG_FRAME_POINTER)
#include "compat/tracepoint.h"
#include "frames.h"

/* The kernel's unwinder stops at a kprobe's trampoline. The probed function has no frame yet. */
static unsigned int from_kprobe(unsigned long *calls, unsigned int max)
{
	const struct pt_regs *regs = compat_probed_regs();
	struct frames frames;
	unsigned int n = 0;

	if (!regs || max < 2)
		return 0;
	calls[n++] = regs->ip;
	calls[n++] = *(unsigned long *)regs->sp;
	frames_start(&frames, current, regs->sp, regs->bp);
	while (n < max && frames_next(&frames) && frames.call >= __START_KERNEL_map)
		calls[n++] = frames.call;
	return n;
}
#else
static unsigned int from_kprobe(unsigned long *calls, unsigned int max)
{
	return 0;
}
#endif

unsigned int arch_cached_kernel_stack(const void *frame, unsigned long *calls, unsigned int max)
{
	return 0;
}

unsigned int arch_kernel_stack(struct task_struct *task, unsigned long *calls, unsigned int max)
{
	struct stack_trace saved = { .entries = calls, .max_entries = max };

	if (task != current) {
		save_stack_trace_tsk(task, &saved);
	} else {
		saved.nr_entries = from_kprobe(calls, max);
		if (!saved.nr_entries)
			save_stack_trace(&saved);
	}
	if (saved.nr_entries && calls[saved.nr_entries - 1] == ULONG_MAX)
		saved.nr_entries--;
	return saved.nr_entries;
}

unsigned int arch_interrupted_stack(struct pt_regs *regs, unsigned long *calls, unsigned int max)
{
	return arch_kernel_stack(current, calls, max);
}
#endif

const unsigned long *arch_switch_stack_pointer(const struct task_struct *task)
{
	return (const unsigned long *)task->thread.sp;
}

#if defined(CONFIG_HAVE_ARCH_RANDOMIZE_KSTACK_OFFSET) && !KERNEL_GUESSES_FRAMES
/* The gap has at most 1 KB, and do_syscall_64() saves a few registers. */
#define MAX_ENTRY_FRAME_WORDS (1152 / sizeof(long))

/* The low end of the last frame but one. The last is the entry code's, and has no size. */
static noinline const unsigned long *unwind_to_entry_frame(struct task_struct *task)
{
	const unsigned long *last = NULL, *before = NULL;
	unsigned int left = OFFCPU_MAX_KERNEL_FRAMES;
	struct unwind_state state;

	unwind_start(&state, task, NULL, NULL);
	while (!unwind_done(&state) && !is_in_user_mode(&state) &&
	       unwind_get_return_address(&state)) {
		if (!left--)
			return NULL;
		before = last;
#ifdef CONFIG_UNWINDER_ORC
		last = (const unsigned long *)state.sp;
#else
		last = state.bp + 2;
#endif
		if (task == current && !READ_ONCE(fresh_unwind))
			orc_cache_step(&state);
		else
			unwind_next_frame(&state);
	}
	return unwind_error(&state) ? NULL : before;
}

/* Keep no variable in memory here, for the same reason as arch_kernel_stack(). */
noinline const unsigned long *arch_call_frames_end(struct task_struct *task)
{
	const unsigned long *top = (const unsigned long *)task_pt_regs(task), *end = NULL;

	if (task == current && !READ_ONCE(fresh_unwind))
		end = orc_cache_entry_frame(__builtin_frame_address(0));
	end = end ?: unwind_to_entry_frame(task);
	return end < top && end >= top - MAX_ENTRY_FRAME_WORDS ? end : top;
}
#else
const unsigned long *arch_call_frames_end(struct task_struct *task)
{
	return (const unsigned long *)task_pt_regs(task);
}
#endif
