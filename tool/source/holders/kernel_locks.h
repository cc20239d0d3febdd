/* SPDX-License-Identifier: GPL-2.0 */
/* Joins the waiters of the kernel's mutexes and rwsems into queues, so that each gets its lock's owner. */
#ifndef SOURCE_HOLDERS_KERNEL_LOCKS_H
#define SOURCE_HOLDERS_KERNEL_LOCKS_H

#include "source/holders/holders.h"

/* A zeroed one is empty. */
struct lock_queues {
	struct map entries; /* by their number: struct queued */
};

enum kernel_lock {
	NO_KERNEL_LOCK,
	KERNEL_MUTEX,
	KERNEL_RWSEM,
	MAYBE_KERNEL_LOCK, /* old kernels leave the locks' functions out of a sleeper's stack */
};

enum kernel_lock kernel_lock_of(struct holders *holders, const struct decoded *record);
/* All waiters must be added before the first is looked up. */
void lock_queues_add(struct lock_queues *queues, const struct decoded *record,
		     enum kernel_lock lock);
/* Returns whether the wait is for such a lock. */
bool lock_queues_find(struct lock_queues *queues, const struct decoded *record,
		      struct holder *holder);

#endif
