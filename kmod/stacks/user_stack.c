// SPDX-License-Identifier: GPL-2.0
/*
 * Takes a user stack: by frame pointer, or as a copy for the reader to unwind.
 * Interrupts are off. Only the current thread's memory is read, and no page is
 * faulted in.
 */
#include <linux/uaccess.h>

#include "arch/user.h"
#include "compat/compat.h"
#include "core/counters.h"
#include "core/sleeper.h"
#include "interpreter.h"
#include "known_stacks.h"
#include "user_memory.h"
#include "user_stack.h"

/* With less room than this, a record is better counted as lost. */
#define MIN_CALLS 16
/* A waker holds locks of its own, and the sleeper's pi_lock. */
#define MAX_WAKER_COPY (32U << 10)
#define WINDOW_SIZE 512
/* The usual limit on a stack. */
#define STACK_REACH (8UL << 20)

static bool has_near_top(const struct offcpu_regs *regs)
{
	return regs->stack_top && regs->stack_top - regs->reg[USER_REG_SP] <= OFFCPU_MAX_STACK_SIZE;
}

/*
 * A stray frame pointer could lead to a device's registers, or to data that looks like frames. Where
 * the stack's top is not known, as in a coroutine or a signal handler, only its neighbourhood counts, and
 * that of the thread's own stack.
 */
static bool may_be_stack(const struct offcpu_regs *regs, unsigned long address, unsigned int size)
{
	bool is_near = has_near_top(regs);

	if (is_near && address + size <= regs->stack_top)
		return true;
	return ((!is_near && (address - regs->reg[USER_REG_SP] < STACK_REACH ||
			      arch_thread_pointer(current) - address < STACK_REACH)) ||
		(thread_group_leader(current) &&
		 current->mm->start_stack - address < STACK_REACH)) &&
	       user_page_is_ram(address) && user_page_is_ram(address + size - 1);
}

/* Fills the window from @address on. Returns at how many places a frame of @size may start in it. */
static noinline unsigned long window_fill(void *window, const struct offcpu_regs *regs,
					  unsigned long address, unsigned int size)
{
	unsigned long wanted;

	if (!may_be_stack(regs, address, size))
		return 0;
	/* No further than the page or the stack, unless the frame itself goes on. */
	wanted = min(PAGE_SIZE - offset_in_page(address), (unsigned long)regs->stack_top - address);
	wanted = clamp_t(unsigned long, wanted, size, WINDOW_SIZE);
	/* With memory tagging, the variables beside a frame cannot be read. */
	while (user_copy(window, address, wanted) != wanted) {
		if (wanted == size)
			return 0;
		wanted = size;
	}
	return wanted - size + 1;
}

static __always_inline unsigned long word_at(const void *bytes, unsigned int size)
{
	unsigned long word = 0;

	memcpy(&word, bytes, size);
	return word;
}

/* Each copy has a fixed cost, and the next frames are mostly near. So it copies a window at a time. */
static __always_inline unsigned int own_walk(struct record *record, const struct offcpu_regs *regs,
					     unsigned int max, unsigned int word_size)
{
	unsigned long fp = regs->reg[USER_REG_FP], base = 0, starts = 0, callee_fp, call;
	unsigned long *calls = record_next(record), *next = calls, *end = calls + max;
	void *window = record->space->calls;

	BUILD_BUG_ON(sizeof(record->space->calls) < WINDOW_SIZE);
	counters_add(COUNTER_OWN_WALKS);
	*next++ = regs->reg[USER_REG_PC];
	if (fp < regs->reg[USER_REG_SP])
		return 1;
	do {
		if (unlikely(fp - base >= starts)) {
			base = fp;
			starts = window_fill(window, regs, base, 2 * word_size);
			if (!starts)
				break;
		}
		call = word_at(window + (fp - base) + word_size, word_size);
		if (!call)
			break;
		*next++ = arch_strip_signature(call);
		callee_fp = fp;
		fp = word_at(window + (fp - base), word_size);
	} while (next < end && fp > callee_fp);
	return next - calls;
}

/* @end is what to say if the chain is followed as far as it goes. */
static noinline bool add_calls(struct record *record, const struct offcpu_regs *regs, u16 end)
{
	unsigned int max = record_space(record, record->room) / sizeof(unsigned long), count;

	if (max < MIN_CALLS)
		return false;
	max = min_t(unsigned int, max, OFFCPU_MAX_USER_FRAMES);
	/* The kernel's walk takes every frame for a 64-bit one. */
	if (regs->flags & OFFCPU_REGS_32BIT) {
		count = own_walk(record, regs, max, sizeof(u32));
	} else if (kernel_save_user_stack) {
		pagefault_disable();
		count = kernel_save_user_stack(record_next(record), max);
		pagefault_enable();
		counters_add(COUNTER_KERNEL_WALKS);
	} else {
		count = own_walk(record, regs, max, sizeof(u64));
	}
	if (count == max)
		end = max == OFFCPU_MAX_USER_FRAMES ? OFFCPU_END_LIMIT : OFFCPU_END_RING;
	record_close_field(record, OFFCPU_FIELD_USER_CALLS, end, count * sizeof(unsigned long));
	return true;
}

/*
 * The first thread's stack ends at start_stack. The C library keeps another's
 * control block, at which the thread pointer points, just above its stack.
 */
static unsigned long stack_top(struct task_struct *task, unsigned long sp)
{
	unsigned long first = task->mm->start_stack + 2 * sizeof(long);
	unsigned long other = arch_thread_pointer(task);

	if (other > sp && (other < first || first <= sp))
		return other;
	return first > sp ? first : 0;
}

/*
 * Page by page, because old kernels miscount a copy that faults half way. A large local
 * array can leave pages untouched in the middle of a stack: those are the @holes.
 */
static u32 copy_pages(void *to, unsigned long from, u32 size, bool holes)
{
	u32 done, step;

	for (done = 0; done < size; done += step) {
		step = min_t(u32, size - done, PAGE_SIZE - ((from + done) & ~PAGE_MASK));
		/* Without @holes the top is not known, and anything may lie beyond the first page. */
		if ((holes || !done || user_page_is_ram(from + done)) &&
		    user_copy(to + done, from + done, step) == step)
			continue;
		if (!holes)
			break;
		memset(to + done, OFFCPU_STACK_HOLE, step);
	}
	return done;
}

/* Returns false, with nothing added, if the ring cannot spare the room. */
static noinline bool add_copy(struct record *record, const struct offcpu_regs *regs, u32 limit)
{
	unsigned long sp = round_down(regs->reg[USER_REG_SP], 8), start = sp - USER_RED_ZONE;
	u32 before = record->size, size = round_down(limit, 8), copied;
	/* If the top is unknown, the first missing page is the best sign of a stack's end. */
	bool holes = has_near_top(regs);
	u16 end = OFFCPU_END_LIMIT;
	u64 *contents, word;

	if (regs->stack_top && regs->stack_top - sp <= size) {
		size = round_up(regs->stack_top - sp, 8);
		end = OFFCPU_END_WHOLE;
	}
	/* Unwind tables can point into the red zone, whose page may never have been touched. */
	if (user_copy(&word, start, sizeof(word)) != sizeof(word))
		start = sp;
	size += sp - start;

	if (!record_add_field(record, OFFCPU_FIELD_USER_REGS, 0, regs, sizeof(*regs)) ||
	    record_space(record, record->copy_room) < sizeof(*contents) + size) {
		record->size = before;
		return false;
	}
	record->is_unique = true;
	contents = record_next(record);
	contents[0] = start;
	copied = copy_pages(contents + 1, start, size, holes);
	record_close_field(record, OFFCPU_FIELD_USER_STACK, copied < size ? OFFCPU_END_FAULT : end,
			   sizeof(*contents) + copied);
	return true;
}

static bool add_pc(struct record *record, const struct offcpu_regs *regs, u16 end)
{
	return record_add_field(record, OFFCPU_FIELD_USER_CALLS, end, &regs->reg[USER_REG_PC],
				sizeof(u64));
}

static bool add_sleeper(struct record *record, const struct offcpu_regs *regs,
			const struct task_struct *task)
{
	struct offcpu_asleep asleep = { .switches = sleeper_switches(task) };

	return record_add_field(record, OFFCPU_FIELD_USER_REGS, 0, regs, sizeof(*regs)) &&
	       record_add_field(record, OFFCPU_FIELD_ASLEEP, 0, &asleep, sizeof(asleep));
}

/*
 * An old kernel can be interrupted before it has saved the user's registers, and their slots
 * then hold its own. No value in the kernel's range is of use to an unwinder.
 */
static void hide_kernel_addresses(u64 *values, unsigned int count)
{
	while (count--)
		if (values[count] >> 56 == 0xff)
			values[count] = 0;
}

void user_stack_hide_arguments(const struct offcpu_syscall *syscall, u64 *arguments,
			       unsigned int count)
{
	/* Half of a kernel address cannot be told from any other number. */
	if (syscall->flags & OFFCPU_REGS_32BIT)
		memset(arguments, 0, count * sizeof(*arguments));
	else
		hide_kernel_addresses(arguments, count);
}

static bool add_syscall(struct record *record, const struct trace *trace, struct task_struct *task)
{
	struct offcpu_syscall syscall;

	if (!arch_user_syscall(task, &syscall))
		return true;
	if (trace->owner)
		user_stack_hide_arguments(&syscall, &syscall.arg0, 1);
	return record_add_field(record, OFFCPU_FIELD_SYSCALL, 0, &syscall, sizeof(syscall));
}

/* A JVM's stack may be given more room than others. */
static noinline bool add_large_copy(struct record *record, const struct trace *trace,
				    const struct offcpu_regs *regs)
{
	unsigned long size = regs->stack_top - round_down(regs->reg[USER_REG_SP], 8);

	return unlikely(size > trace->config.stack_size) && regs->stack_top &&
	       size <= interpreter_stack_size(trace) && add_copy(record, regs, size + 7);
}

static __always_inline bool add_known(struct record *record, const struct trace *trace,
				      const struct offcpu_regs *regs)
{
	struct offcpu_stack_id known = { .sp = regs->reg[USER_REG_SP] };

	BUILD_BUG_ON(sizeof(record->space->calls) < KNOWN_STACKS_WINDOW_SIZE);
	if (trace->known_stacks && has_near_top(regs))
		known.id = known_stacks_find(trace->known_stacks, regs, record->space->calls);
	return known.id &&
	       record_add_field(record, OFFCPU_FIELD_KNOWN_STACK, 0, &known, sizeof(known));
}

static bool add_stack(struct record *record, const struct trace *trace, struct task_struct *task,
		      enum user_activity activity, const struct offcpu_regs *regs)
{
	const struct offcpu_config *config = &trace->config;
	u32 limit = config->stack_size;

	if (task != current)
		return add_sleeper(record, regs, task);
	if (config->user_stack == OFFCPU_USER_FP)
		return add_calls(record, regs, OFFCPU_END_WHOLE);
	if (activity != USER_RUNNING && add_known(record, trace, regs))
		return true;
	if (activity == USER_WAKING)
		limit = min(limit, MAX_WAKER_COPY);
	else if (add_large_copy(record, trace, regs))
		return true;
	if (add_copy(record, regs, limit))
		return true;
	if (activity == USER_NEW)
		return add_pc(record, regs, OFFCPU_END_RING);
	return add_calls(record, regs, OFFCPU_END_RING);
}

bool user_stack_add(struct record *record, const struct trace *trace, struct task_struct *task,
		    enum user_activity activity)
{
	const struct offcpu_config *config = &trace->config;
	struct offcpu_regs *regs = &record->space->regs;

	if (!user_stack_has_user_mode(task))
		return true;
	if (!add_syscall(record, trace, task))
		return false;
	if (config->user_stack == OFFCPU_USER_NONE)
		return true;

	arch_user_regs(task, activity, regs);
	if (trace->owner)
		hide_kernel_addresses(regs->reg, OFFCPU_NR_REGS);
	/*
	 * A new thread has its own stack, and still its parent's frame pointer. So may a new
	 * process, which only unwind tables tell from one that has its parent's stack.
	 */
	if (activity == USER_NEW &&
	    (!thread_group_leader(task) || config->user_stack == OFFCPU_USER_FP))
		return add_pc(record, regs, OFFCPU_END_WHOLE);
	regs->stack_top = stack_top(task, regs->reg[USER_REG_SP]);
	if (!add_stack(record, trace, task, activity, regs))
		return false;
	/* Add an interpreter's frames last: once it has them, the record must not be dropped. */
	if (trace->walks && !(regs->flags & OFFCPU_REGS_32BIT))
		interpreter_add(record, trace, task, activity);
	return true;
}
