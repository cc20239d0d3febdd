/* SPDX-License-Identifier: GPL-2.0 */
/* Remembers who a thread was, because its pages may be written long after it has gone. It holds no reference. */
#ifndef OFFCPU_DISKS_OWNERS_H
#define OFFCPU_DISKS_OWNERS_H

#include "capture/record.h"
#include "core/mix.h"

#define OWNER_SET_BITS 10
#define OWNERS_IN_SET 4
/* A thread can be renamed, or moved to another cgroup. */
#define OWNER_STALE_NS (100 * NSEC_PER_MSEC)

struct owner {
	u64 key; /* 0 for none */
	u64 noted_ns;
	struct process_note process;
	bool is_kernel;
};

struct owner_set {
	raw_spinlock_t lock; /* with interrupts off, and innermost */
	struct owner owners[OWNERS_IN_SET];
};

struct owners {
	struct owner_set sets[1 << OWNER_SET_BITS];
};

/* Of a zeroed one. */
void owners_init(struct owners *owners);

/* The rest runs with interrupts off. This returns false if the owner has been forgotten. */
bool owners_get(struct owners *owners, u64 key, struct owner *owner);
void owners_add_current(struct owners *owners, const struct trace *trace, u64 key, u64 now);

static __always_inline struct owner_set *owners_set(struct owners *owners, u64 key)
{
	return &owners->sets[mix_word(0, key) >> (64 - OWNER_SET_BITS)];
}

/* Returns the current thread's key, which an exec changes. A race here costs only an entry, so it takes no lock. */
static __always_inline u64 owners_note_current(struct owners *owners, const struct trace *trace,
					       u64 now)
{
	const struct task_struct *task = current;
	u64 key = ((unsigned long)task + ((u64)task->pid << 40) + 2 * compat_current_exec_id()) | 1;
	const struct owner *owner = owners_set(owners, key)->owners;
	unsigned int left;

	for (left = OWNERS_IN_SET; left; left--, owner++)
		if (READ_ONCE(owner->key) == key &&
		    (s64)(now - READ_ONCE(owner->noted_ns)) < OWNER_STALE_NS)
			return key;
	owners_add_current(owners, trace, key, now);
	return key;
}

#endif
