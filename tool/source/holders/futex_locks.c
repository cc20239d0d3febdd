// SPDX-License-Identifier: GPL-2.0
/* glibc's mutexes and read-write locks, and joins. Each keeps its owner's ID. */
#include <linux/futex.h>
#include <stdio.h>

#include "source/holders/holders.h"
#include "source/object/futex.h"

#define MUTEX_KIND_BITS 0x3ff
#define MUTEX_TYPE_MASK 3
#define MUTEX_RECURSIVE 1
#define MAX_TID (1U << 22)

/* In rwlock_words.readers, and in its two futexes. */
#define RWLOCK_WRITTEN 3
#define RWLOCK_FUTEX_USED 2

/* glibc's inner locks, and other libraries' mutexes, wait in the same way and have no owner. */
static uint32_t mutex_owner(const struct mutex_words *mutex, bool is_32bit)
{
	uint32_t users = is_32bit ? mutex->kind : mutex->users,
		 kind = is_32bit ? mutex->users : mutex->kind;
	bool word_fits = mutex->lock == 2 || (mutex->lock & FUTEX_WAITERS &&
					      (mutex->lock & FUTEX_TID_MASK) == mutex->owner);
	bool count_fits = (kind & MUTEX_TYPE_MASK) == MUTEX_RECURSIVE || mutex->count <= 1;

	return word_fits && count_fits && users && users <= FUTEX_TID_MASK &&
			       !(kind & ~MUTEX_KIND_BITS) ?
		       mutex->owner :
		       0;
}

/* Readers leave no ID, so only a writer is known. */
static uint32_t rwlock_writer(const struct rwlock_words *lock, uint64_t futex)
{
	bool waits_to_write = futex % 8;
	bool is_new = (lock->readers & RWLOCK_WRITTEN) == RWLOCK_WRITTEN &&
		      (lock->phase_futex | RWLOCK_FUTEX_USED) == RWLOCK_WRITTEN &&
		      (lock->writers_futex | RWLOCK_FUTEX_USED) == RWLOCK_WRITTEN &&
		      !lock->queued[0] && !lock->queued[1] && lock->shared <= 1;
	bool is_old = !lock->readers && !lock->writers && lock->queued[waits_to_write] &&
		      (lock->queued[0] | lock->queued[1]) < MAX_TID &&
		      !(lock->shared & ~FUTEX_PRIVATE_FLAG);

	return is_new || is_old ? lock->writer : 0;
}

/* The step of hangs checks the waiter's stack too, since other memory can look like a mutex. */
static bool find_missing_owner(struct holders *holders, const struct offcpu_task *waiter,
			       uint32_t id, struct holder *holder)
{
	const struct proc_status *process = census_process(&holders->census, waiter->pid);

	holder->is_needed = false;
	if (process && holder->task.pid && holder->task.pid == process->parent) {
		holder->relation = RELATION_FORKED;
		return true;
	}
	holder->task = (struct offcpu_task){ 0 };
	holder->relation = RELATION_ENDED;
	snprintf(holder->note, sizeof(holder->note), "%u", id);
	return holders_can_translate(holders, waiter->tid);
}

bool find_lock_owner(struct holders *holders, const struct sleeper *sleeper, struct holder *holder)
{
	const struct decoded *record = sleeper->record;
	const struct offcpu_task *waiter = &record->header->task;
	struct futex_call futex = futex_call_of(record);
	uint32_t id = 0;
	bool is_32bit;

	if (!futex.use || record->wait->state != OFFCPU_STATE_S)
		return false;
	is_32bit = record->syscall && record->syscall->flags & OFFCPU_REGS_32BIT;
	holder->is_needed = !futex.has_timeout;
	if (record->joined)
		return holder_identify(holder, record->joined->tid);
	if (sleeper->mutex)
		id = mutex_owner(sleeper->mutex, is_32bit);
	if (!id && sleeper->rwlock && !is_32bit)
		id = rwlock_writer(sleeper->rwlock, futex.address);
	if (!id || id > MAX_TID)
		return false;
	if (holder_identify(holder, holders_translate(holders, waiter->tid, id)) &&
	    (holder->task.pid == waiter->pid || !futex.is_private))
		return true;
	return find_missing_owner(holders, waiter, id, holder);
}
