// SPDX-License-Identifier: GPL-2.0
/*
 * The ORC unwinder searches its tables anew for every frame, which is most of a capture. The
 * rule that it finds depends on the return address alone, so rules are cached, and never
 * whole stacks: each address in a stack is read from where the unwinder would read it.
 *
 * The tables are not exported. A rule is learnt by unwinding a synthetic frame of sentinel values.
 */
#include <linux/hash.h>
#include <linux/module.h>

#include "compat/compat.h"
#include "orc_cache.h"

#define SLOT_BITS 12
#define NR_PROBES 4

/* A function pushes at most six registers, just below its return address. */
#define NR_SENTINELS 8
#define FIRST_SENTINEL 0x0ffc0000UL

/* In place of a frame's size. Both lead past the top of any stack, so a usual frame needs one test. */
#define BY_BP (U16_MAX - 1)
#define BY_UNWINDER U16_MAX /* nothing simple describes the frame */

/* One word, so that all CPUs can read and write the table without a lock. */
union rule {
	struct {
		u32 address; /* the low half */
		u16 words; /* in the frame; 0 in an empty slot */
		s16 saved_bp; /* where, in words from the frame's end; 0 if it is not saved */
	};
	u64 whole;
};

struct position {
	const unsigned long *sp;
	unsigned long bp;
};

static u64 rules[(1U << SLOT_BITS) + NR_PROBES];

/* A rule is never invalidated, so its code must stay loaded as long as this module. */
static bool is_permanent_code(unsigned long address)
{
	return (address >= __START_KERNEL_map && address < MODULES_VADDR) ||
	       within_module_core(address, THIS_MODULE);
}

static __always_inline u64 *first_slot(unsigned long address)
{
	return &rules[hash_32(address, SLOT_BITS)];
}

/* All code that has a rule lies in the last 2 GB. An empty slot matches address 0. */
static __always_inline bool is_rule_for(union rule rule, unsigned long address)
{
	return (long)(s32)rule.address == address;
}

static __always_inline bool find_rule(unsigned long address, union rule *rule)
{
	const u64 *slot = first_slot(address);
	unsigned int i;

	rule->whole = READ_ONCE(*slot);
	if (likely(is_rule_for(*rule, address)))
		return true;
	for (i = 1; i < NR_PROBES; i++) {
		rule->whole = READ_ONCE(slot[i]);
		if (is_rule_for(*rule, address))
			return true;
	}
	return false;
}

/* Two CPUs may take the same slot. The rule that loses is learnt again. */
static void store_rule(union rule rule)
{
	u64 *slot = first_slot(rule.address);
	unsigned int i = 0;

	while (i < NR_PROBES && READ_ONCE(slot[i]))
		i++;
	WRITE_ONCE(slot[i % NR_PROBES], rule.whole);
}

/* Moves to the caller's frame. Nothing outside the words from at->sp to @top is read. */
static __always_inline bool apply(union rule rule, struct position *at, const unsigned long *top)
{
	const unsigned long *end = at->sp + rule.words;

	BUILD_BUG_ON(THREAD_SIZE / sizeof(long) >= BY_BP);
	if (unlikely(end > top)) {
		if (rule.words != BY_BP || at->bp < (unsigned long)at->sp ||
		    at->bp > (unsigned long)(top - 2))
			return false;
		end = (const unsigned long *)at->bp + 2;
	}
	if (rule.saved_bp)
		at->bp = READ_ONCE_NOCHECK(end[rule.saved_bp]);
	at->sp = end;
	return true;
}

static const unsigned long *stack_top(void)
{
	return (const unsigned long *)task_pt_regs(current);
}

/* An interrupt's stack is left to the unwinder. */
static bool is_on_task_stack(unsigned long address)
{
	return address >= (unsigned long)task_stack_page(current) &&
	       address <= (unsigned long)stack_top();
}

/*
 * An address that a tracer has replaced by its trampoline has no rule, and so ends the walk. At address 0
 * it stays where it is, until @calls is full.
 */
unsigned int orc_cache_walk(const unsigned long *frame, unsigned long *calls, unsigned int max)
{
	struct position at = { frame + 2, READ_ONCE_NOCHECK(*frame) };
	const unsigned long *top = stack_top();
	unsigned long *next = calls, address;
	union rule rule;

	if (!is_on_task_stack((unsigned long)at.sp))
		return 0;
	do {
		address = READ_ONCE_NOCHECK(at.sp[-1]);
		if (unlikely(next == calls + max || !find_rule(address, &rule)))
			return 0;
		*next++ = address;
	} while (apply(rule, &at, top));
	return at.sp == top ? next - calls : 0;
}

const unsigned long *orc_cache_entry_frame(const unsigned long *frame)
{
	struct position at = { frame + 2, READ_ONCE_NOCHECK(*frame) };
	const unsigned long *top = stack_top(), *before = NULL;
	union rule rule;

	if (!is_on_task_stack((unsigned long)at.sp))
		return NULL;
	while (at.sp != top) {
		before = at.sp;
		/* An empty slot matches address 0, and would not move the walk. */
		if (!find_rule(READ_ONCE_NOCHECK(at.sp[-1]), &rule) || !rule.words ||
		    !apply(rule, &at, top))
			return NULL;
	}
	return before;
}

static bool is_at_call(const struct unwind_state *state)
{
	return !state->error && !state->regs && !state->signal && is_on_task_stack(state->sp);
}

/*
 * Unwinds a synthetic frame of the real one's size. It ends at sentinels[NR_SENTINELS] if the rule
 * is based on sp, and two words later if it is based on bp. The unwinder checks its own reads.
 */
static union rule unwind_sentinels(struct unwind_state *state, unsigned int words)
{
	unsigned long sentinels[NR_SENTINELS + 2], end = (unsigned long)&sentinels[NR_SENTINELS],
						   bp_below;
	union rule rule = { .words = BY_UNWINDER };
	unsigned int i;

	for (i = 0; i < ARRAY_SIZE(sentinels); i++)
		sentinels[i] = FIRST_SENTINEL + i;
	state->sp = end - words * sizeof(long);
	state->bp = end;
	if (!unwind_next_frame(state))
		return rule;
	bp_below = FIRST_SENTINEL + NR_SENTINELS - state->bp;
	if (state->sp == end + 2 * sizeof(long) && !bp_below) {
		rule.words = BY_BP;
		rule.saved_bp = -2;
	} else if (state->sp == end && state->bp == end) {
		rule.words = words;
	} else if (state->sp == end && bp_below > 1 &&
		   bp_below <= min_t(u32, words, NR_SENTINELS)) {
		rule.words = words;
		rule.saved_bp = -(s16)bp_below;
	}
	return rule;
}

static noinline void step_and_learn(struct unwind_state *state)
{
	struct position at = { (const unsigned long *)state->sp, state->bp };
	struct unwind_state trial = *state;
	unsigned long address = state->ip;
	union rule rule = { .words = BY_UNWINDER };

	if (unwind_next_frame(state) && is_at_call(state) && state->sp >= trial.sp + sizeof(long))
		rule = unwind_sentinels(&trial, (state->sp - trial.sp) / sizeof(long));
	/* Cache the rule only if it also gives what the unwinder found in the real frame. */
	if (!apply(rule, &at, stack_top()) || (unsigned long)at.sp != state->sp ||
	    at.bp != state->bp)
		rule.words = BY_UNWINDER;
	rule.address = address;
	store_rule(rule);
}

/* On old kernels the unwinder can take this tracer's trampoline for a return address. */
static bool may_be_graph_traced(void)
{
#ifdef CONFIG_FUNCTION_GRAPH_TRACER
	return READ_ONCE(current->ret_stack);
#else
	return false;
#endif
}

void orc_cache_step(struct unwind_state *state)
{
	union rule rule;

	if (is_on_task_stack((unsigned long)state) && is_at_call(state) &&
	    is_permanent_code(state->ip) && !may_be_graph_traced() && !find_rule(state->ip, &rule))
		step_and_learn(state);
	else
		unwind_next_frame(state);
}
