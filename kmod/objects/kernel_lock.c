// SPDX-License-Identifier: GPL-2.0
/*
 * A waiter for a mutex or an rwsem keeps two things on its kernel stack: its entry in the lock's queue, and
 * the lock's address. No unwinder says where they are, so every word is tried. A word is the lock if the
 * queue there starts with an entry of this stack.
 *
 * That finds the lock only for its first waiter. The queue is not walked, because it leads through other
 * stacks, which peek() cannot tell from a device's registers. The reader joins the entries instead.
 *
 * No lock is taken of the lock itself, so it may change hands or be freed meanwhile. It is read only
 * through peek(), and its owner's pointer is only compared.
 */
#include <linux/err.h>

#include "arch/kernel_stack.h"
#include "compat/locks.h"
#include "core/mix.h"
#include "core/peek.h"
#include "kernel_lock.h"

/* The flags in the low bits of an owner. In an rwsem, the lowest says that readers have it. */
#define OWNER_FLAGS 7UL
#define READER_OWNED 1UL

/* The frames of the scheduler and of the lock's slow path lie within these, even under KASAN. */
#define LOCK_FRAME_WORDS (IS_ENABLED(CONFIG_KASAN) ? 256 : 96)

/* How struct mutex_waiter and struct rwsem_waiter begin. */
enum {
	ENTRY_NEXT,
	ENTRY_PREVIOUS,
	ENTRY_TASK,
	ENTRY_WORDS
};

struct search {
	struct collector *collector;
	const unsigned long *start, *end; /* the sleeper's frames */
	const unsigned long *entries[OFFCPU_MAX_QUEUE_ENTRIES];
	unsigned int count;
};

static bool is_kernel_pointer(unsigned long word)
{
	return (long)word < 0 && IS_ALIGNED(word, sizeof(long)) && !IS_ERR_VALUE(word);
}

/* The mix has no collisions. Only root gets the result, and it keeps addresses out of recordings. */
static u64 number_of(const struct search *search, unsigned long address)
{
	return mix_word(search->collector->trace->seed, address);
}

/* The lock's own frame is near the scheduler's, so the search goes from there. */
static void find_entries(struct search *search)
{
	struct offcpu_queue_entry entry;
	const unsigned long *word;
	unsigned long next, previous;

	for (word = search->start;
	     word + ENTRY_WORDS <= search->end && search->count < OFFCPU_MAX_QUEUE_ENTRIES;
	     word++) {
		next = READ_ONCE_NOCHECK(word[ENTRY_NEXT]);
		previous = READ_ONCE_NOCHECK(word[ENTRY_PREVIOUS]);
		if (READ_ONCE_NOCHECK(word[ENTRY_TASK]) != (unsigned long)search->collector->task ||
		    !is_kernel_pointer(next) || !is_kernel_pointer(previous))
			continue;
		search->entries[search->count++] = word;
		entry = (struct offcpu_queue_entry){ number_of(search, (unsigned long)word),
						     number_of(search, next),
						     number_of(search, previous) };
		record_add_field(&search->collector->out, OFFCPU_FIELD_QUEUE_ENTRY, 0, &entry,
				 sizeof(entry));
	}
}

/* The table's lock keeps the slot. */
static void name_owner(const struct search *search, unsigned long owner, struct offcpu_task *id)
{
	struct thread_table *table = (struct thread_table *)&search->collector->trace->threads;
	const struct thread *thread;

	if (!is_kernel_pointer(owner))
		return;
	raw_spin_lock(&table->lock);
	thread = threads_find(table, (const struct task_struct *)owner);
	if (thread) {
		id->pid = thread->id.pid;
		id->tid = thread->id.tid;
		memcpy(id->comm, thread->id.comm, strnlen(thread->id.comm, sizeof(id->comm) - 1));
	}
	raw_spin_unlock(&table->lock);
}

static bool is_entry(const struct search *search, unsigned long address)
{
	unsigned int i;

	for (i = 0; i < search->count; i++)
		if ((unsigned long)search->entries[i] == address)
			return true;
	return false;
}

/* Fills @found if the lock at @address has this sleeper first in its queue. */
static void try_lock_at(const struct search *search, unsigned long address,
			const struct lock_layout *layout, struct offcpu_lock_owner *found)
{
	unsigned long first, owner;

	/* Without vmalloc'ed stacks, peek() would take this stack's own pointers for a queue. */
	if (!is_kernel_pointer(address) ||
	    address - (unsigned long)task_stack_page(search->collector->task) < THREAD_SIZE ||
	    !peek(&first, (const void *)(address + layout->queue), sizeof(first)) ||
	    !is_entry(search, first) ||
	    /* The next waiter's entry points back here too, and could pass for a lock. */
	    address == READ_ONCE_NOCHECK(((const unsigned long *)first)[ENTRY_NEXT]) ||
	    !peek(&owner, (const void *)(address + layout->owner), sizeof(owner)))
		return;
	found->entry = number_of(search, first);
	name_owner(search, owner & ~OWNER_FLAGS, &found->task);
	found->flags &= ~OFFCPU_LOCK_READERS;
	if (layout->is_rwsem && (found->task.tid || owner <= OWNER_FLAGS) && owner & READER_OWNED)
		found->flags |= OFFCPU_LOCK_READERS;
}

/* A pointer into the lock can pass too, since a queue has a second link. That one shows no owner. */
static void find_lock(const struct search *search, const struct lock_layout *layout)
{
	struct offcpu_lock_owner found = { .flags = layout->is_rwsem ? OFFCPU_LOCK_RWSEM : 0 };
	const unsigned long *word;

	for (word = search->start; word < search->end && !found.task.tid; word++)
		try_lock_at(search, READ_ONCE_NOCHECK(*word), layout, &found);
	if (found.entry)
		record_add_field(&search->collector->out, OFFCPU_FIELD_LOCK_OWNER, 0, &found,
				 sizeof(found));
}

noinline void kernel_lock_add(struct collector *collector)
{
	struct task_struct *task = collector->task;
	const unsigned long *start = arch_switch_stack_pointer(task);
	const unsigned long *top = task_stack_page(task) + THREAD_SIZE;
	struct search search = { collector, start, min(start + LOCK_FRAME_WORDS, top) };
	const struct lock_layout *layout;

	if (collector->trace->owner || (const void *)start < task_stack_page(task) ||
	    !lock_layouts->is_known)
		return;
	find_entries(&search);
	for (layout = lock_layouts; search.count && layout->is_known; layout++)
		find_lock(&search, layout);
}
