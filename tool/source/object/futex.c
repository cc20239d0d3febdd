// SPDX-License-Identifier: GPL-2.0
/* Each of glibc's primitives calls futex() in a way of its own. */
#include <linux/futex.h>

#include "source/object/futex.h"
#include "symbolize/name/syscall.h"

#define LOCK_PI2 13
#define MUTEX_CONTENDED 2
#define RWLOCK_CONTENDED 3

static enum futex_use use_of(uint32_t operation, uint32_t value, bool has_timeout)
{
	uint32_t command = operation & FUTEX_CMD_MASK;

	if (command == FUTEX_LOCK_PI || command == LOCK_PI2)
		return FUTEX_USE_MUTEX;
	if (command != FUTEX_WAIT && command != FUTEX_WAIT_BITSET)
		return FUTEX_USE_UNKNOWN;
	/*
	 * A condition variable's word can hold any value. A mutex uses FUTEX_WAIT_BITSET only with
	 * a timeout.
	 */
	if (command == FUTEX_WAIT_BITSET && value == MUTEX_CONTENDED && !has_timeout)
		return FUTEX_USE_UNKNOWN;
	/* A robust mutex holds its owner's ID, and a flag for waiters. */
	if (value == MUTEX_CONTENDED || (value & FUTEX_WAITERS && value & FUTEX_TID_MASK))
		return FUTEX_USE_MUTEX;
	if (command == FUTEX_WAIT || value == RWLOCK_CONTENDED || value > FUTEX_TID_MASK)
		return FUTEX_USE_UNKNOWN;
	return FUTEX_USE_CONDITION;
}

/*
 * The module names the other thread while that one lives. Later, only a join is ended by the exit of
 * a thread of the same process. So is a wait for a robust mutex, but its word has FUTEX_WAITERS.
 */
static bool is_join(const struct decoded *record, uint32_t operation, uint32_t value)
{
	const struct offcpu_waker *waker = record->waker;

	operation &= ~FUTEX_CLOCK_REALTIME;
	return record->joined ||
	       ((operation == FUTEX_WAIT || operation == FUTEX_WAIT_BITSET) &&
		!(value & FUTEX_WAITERS) && waker && waker->flags & OFFCPU_WAKER_EXITING &&
		waker->task.pid == record->header->task.pid);
}

struct futex_call futex_call_of(const struct decoded *record)
{
	const uint64_t *arguments = record->arguments;
	enum futex_use use;

	if (!arguments || !arguments[0] ||
	    (record->restarted != OFFCPU_RESTARTED_FUTEX && !syscall_is(record->syscall, "futex") &&
	     !syscall_is(record->syscall, "futex_time64")))
		return (struct futex_call){ FUTEX_USE_NONE };
	use = is_join(record, arguments[1], arguments[2]) ?
		      FUTEX_USE_JOIN :
		      use_of(arguments[1], arguments[2], arguments[3]);
	return (struct futex_call){ use, arguments[0], arguments[1] & FUTEX_PRIVATE_FLAG,
				    arguments[3] };
}
