/* SPDX-License-Identifier: GPL-2.0 */
/* Where this kernel's mutexes and rwsems keep their owner and their first waiter. */
#ifndef OFFCPU_COMPAT_LOCKS_H
#define OFFCPU_COMPAT_LOCKS_H

#include <linux/mutex.h>
#include <linux/rwsem.h>

#include "compat.h"

struct lock_layout {
	bool is_known; /* false at the end of the table */
	bool is_rwsem;
	u16 queue; /* the offset of a pointer to the first waiter */
	u16 owner;
};

#define LOCK_LAYOUT(type, is_rwsem, queue)                                                 \
	{                                                                                  \
		true, is_rwsem, offsetof(struct type, queue), offsetof(struct type, owner) \
	}

/* Under PREEMPT_RT both are rt_mutexes, and the table is empty. */
static const struct lock_layout lock_layouts[] = {
#if defined(HAS_MUTEX_WAIT_LIST)
	LOCK_LAYOUT(mutex, false, wait_list),
#elif defined(HAS_MUTEX_FIRST_WAITER)
	LOCK_LAYOUT(mutex, false, first_waiter),
#endif
#if defined(HAS_RWSEM_WAIT_LIST)
	LOCK_LAYOUT(rw_semaphore, true, wait_list),
#elif defined(HAS_RWSEM_FIRST_WAITER)
	LOCK_LAYOUT(rw_semaphore, true, first_waiter),
#endif
	{ false },
};

#endif
