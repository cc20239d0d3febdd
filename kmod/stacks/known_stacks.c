// SPDX-License-Identifier: GPL-2.0
/*
 * Every word of a known stack is compared, so no hash can lead to a wrong one.
 *
 * Captures read the table without a lock. A stack is complete before it is linked, and never changes.
 * Its memory is used again only after all stacks have been unlinked, and a grace period has passed.
 */
#include <linux/uaccess.h>

#include "arch/user.h"
#include "core/alloc.h"
#include "core/counters.h"
#include "core/mix.h"
#include "known_stacks.h"
#include "user_memory.h"

#define BUCKET_BITS 10
#define ARENA_SIZE (256U << 10)
/* These two bound a capture's work. A stack that finds no place is copied, like any other. */
#define MAX_IN_BUCKET 4
#define MAX_LOADS 64
/* A copy has a fixed cost, so words that lie this near each other are loaded together. */
#define MAX_GAP 128

bool copy_stacks __read_mostly;

struct word {
	u64 value;
	u32 location;
	u16 load; /* if it is not 0, so many bytes are loaded from here on */
	s16 relative; /* all ones if the stack pointer is added to the value */
};

struct known_stack {
	const struct known_stack *next;
	u64 pc;
	u32 id;
	u32 reach; /* from the stack pointer to the end of the last word */
	u16 sp_in_page;
	u16 nr_registers; /* these words come first */
	u16 count;
	struct word words[];
};

struct known_stacks {
	const struct known_stack *buckets[1 << BUCKET_BITS];
	struct mutex mutex; /* orders the writers */
	u32 used;
	u64 arena[ARENA_SIZE / sizeof(u64)];
};

struct known_stacks *known_stacks_create(void)
{
	struct known_stacks *table = gentle_vzalloc(sizeof(*table));

	if (table)
		mutex_init(&table->mutex);
	return table;
}

static __always_inline size_t bucket_of(u64 pc, u32 sp_in_page)
{
	return mix_word(pc, (u64)sp_in_page << 48) >> (64 - BUCKET_BITS);
}

static void forget_all(struct known_stacks *table)
{
	unsigned int i;

	for (i = 0; i < ARRAY_SIZE(table->buckets); i++)
		WRITE_ONCE(table->buckets[i], NULL);
	compat_synchronize_atomic();
	table->used = 0;
}

static bool is_in_order(const struct known_stack *stack, const struct offcpu_known_word *word)
{
	if (word->flags & OFFCPU_WORD_REGISTER)
		return !stack->reach && word->location < OFFCPU_NR_REGS;
	return word->location >= stack->reach && word->location % sizeof(u64) == 0 &&
	       word->location < OFFCPU_MAX_STACK_SIZE;
}

/* A load stays within a page, because old kernels miscount a copy that faults half way. */
static bool can_load_with(const struct known_stack *stack, const struct word *first, u32 location)
{
	return first && location - stack->reach <= MAX_GAP &&
	       location - first->location < KNOWN_STACKS_WINDOW_SIZE &&
	       (stack->sp_in_page + location) / OFFCPU_KNOWN_PAGE_SIZE ==
		       (stack->sp_in_page + first->location) / OFFCPU_KNOWN_PAGE_SIZE;
}

static int read_words(struct known_stack *stack, const struct offcpu_known_word __user *from)
{
	struct word *word, *loading = NULL;
	struct offcpu_known_word given;
	unsigned int loads = 0;

	for (word = stack->words; word < stack->words + stack->count; word++) {
		if (copy_from_user(&given, from++, sizeof(given)))
			return -EFAULT;
		if (given.flags & ~OFFCPU_WORD_FLAGS || !is_in_order(stack, &given))
			return -EINVAL;
		*word = (struct word){ .value = given.value,
				       .location = given.location,
				       .relative = given.flags & OFFCPU_WORD_RELATIVE ? -1 : 0 };
		if (given.flags & OFFCPU_WORD_REGISTER) {
			stack->nr_registers++;
			continue;
		}
		if (!can_load_with(stack, loading, given.location)) {
			loading = word;
			loads++;
		}
		stack->reach = given.location + sizeof(u64);
		loading->load = stack->reach - loading->location;
	}
	return loads <= MAX_LOADS ? 0 : -ERANGE;
}

static int add(struct known_stacks *table, const struct offcpu_known_stack *given, u32 stack_size)
{
	const struct known_stack **bucket, *other;
	struct known_stack *stack = (void *)table->arena + table->used;
	u32 size = sizeof(*stack) + given->count * sizeof(*stack->words), others = 0;
	int err;

	bucket = &table->buckets[bucket_of(given->pc, given->sp_in_page)];
	for (other = *bucket; other; other = other->next)
		others++;
	if (others == MAX_IN_BUCKET)
		return -ERANGE;
	if (size > ARENA_SIZE - table->used)
		return -ENOSPC;
	*stack = (struct known_stack){ .next = *bucket,
				       .pc = given->pc,
				       .id = given->id,
				       .sp_in_page = given->sp_in_page,
				       .count = given->count };
	err = read_words(stack, (const void __user *)(unsigned long)given->words);
	if (err || stack->reach > stack_size)
		return err ?: -ERANGE;
	table->used += size;
	/* Pairs with known_stacks_find(). */
	smp_store_release(bucket, stack);
	return 0;
}

int known_stacks_set(struct trace *trace, const struct offcpu_known_stack *stack)
{
	/* Pairs with the release in series_join(): the trace has its configuration by then. */
	struct known_stacks *table = smp_load_acquire(&trace->known_stacks);
	int err = 0;

	if (!table || stack->count > OFFCPU_MAX_KNOWN_WORDS || stack->reserved ||
	    stack->sp_in_page >= OFFCPU_KNOWN_PAGE_SIZE || stack->sp_in_page % sizeof(u64))
		return -EINVAL;
	if (mutex_lock_killable(&table->mutex))
		return -EINTR;
	if (stack->id)
		err = add(table, stack, trace->config.stack_size);
	else
		forget_all(table);
	mutex_unlock(&table->mutex);
	return err;
}

static __always_inline u64 expected(const struct word *word, unsigned long sp)
{
	return word->value + (sp & (long)word->relative);
}

static bool has_words(const struct known_stack *stack, const struct offcpu_regs *regs, void *window)
{
	const struct word *word = stack->words, *end = word + stack->count;
	unsigned long sp = regs->reg[USER_REG_SP];
	u32 loaded = 0;

	for (; word < stack->words + stack->nr_registers; word++)
		if (!(regs->valid >> word->location & 1) ||
		    regs->reg[word->location] != expected(word, sp))
			return false;
	for (; word < end; word++) {
		if (unlikely(word->load)) {
			loaded = word->location;
			if (user_copy(window, sp + loaded, word->load) != word->load)
				return false;
		}
		if (*(u64 *)(window + (word->location - loaded)) != expected(word, sp))
			return false;
	}
	return true;
}

u32 known_stacks_find(const struct known_stacks *table, const struct offcpu_regs *regs,
		      void *window)
{
	unsigned long pc = regs->reg[USER_REG_PC], sp = regs->reg[USER_REG_SP];
	u32 sp_in_page = sp % OFFCPU_KNOWN_PAGE_SIZE;
	const struct known_stack *stack;

	if (regs->flags & OFFCPU_REGS_32BIT || !sp || READ_ONCE(copy_stacks))
		return 0;
	/* Pairs with add(). */
	stack = smp_load_acquire(&table->buckets[bucket_of(pc, sp_in_page)]);
	for (; stack; stack = stack->next) {
		if (stack->pc == pc && stack->sp_in_page == sp_in_page &&
		    stack->reach <= regs->stack_top - sp && has_words(stack, regs, window)) {
			counters_add(COUNTER_KNOWN_STACKS);
			return stack->id;
		}
	}
	return 0;
}
