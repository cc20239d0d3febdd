// SPDX-License-Identifier: GPL-2.0
/* The module gives an owner only to a lock's first waiter, and gives each waiter its neighbours. */
#include "source/holders/kernel_locks.h"

struct queued {
	struct offcpu_queue_entry entry;
	uint32_t pid;
	bool is_sure; /* its stack shows the lock */
	bool is_first;
	struct offcpu_lock_owner owner; /* if it is first */
	const struct queued *first; /* once it is known */
};

enum kernel_lock kernel_lock_of(struct holders *holders, const struct decoded *record)
{
	static const char *const mutex[] = { "__mutex_lock*", NULL };
	static const char *const rwsem[] = { "*rwsem_down_*", NULL };
	static const char *const scheduler[] = { "*schedule*", NULL };

	if (!record->nr_entries)
		return NO_KERNEL_LOCK;
	if (holders_waits_in(holders, record, rwsem))
		return KERNEL_RWSEM;
	if (holders_waits_in(holders, record, mutex))
		return KERNEL_MUTEX;
	return holders_waits_in(holders, record, scheduler) ? NO_KERNEL_LOCK : MAYBE_KERNEL_LOCK;
}

/* Those kernels do show a frame for an rwsem. */
void lock_queues_add(struct lock_queues *queues, const struct decoded *record,
		     enum kernel_lock lock)
{
	const struct offcpu_lock_owner *owner = record->owners[lock == KERNEL_RWSEM];
	struct queued *queued;
	size_t i;

	for (i = 0; i < record->nr_entries; i++) {
		queued = map_get(&queues->entries, &record->entries[i]->self, sizeof(uint64_t),
				 sizeof(*queued), NULL);
		*queued = (struct queued){ *record->entries[i], record->header->task.pid,
					   lock != MAYBE_KERNEL_LOCK,
					   owner && owner->entry == record->entries[i]->self };
		if (queued->is_first)
			queued->owner = *owner;
	}
}

static struct queued *find(const struct lock_queues *queues, uint64_t number)
{
	return map_find(&queues->entries, &number, sizeof(number));
}

/* The last waiter can seem to be first too, but it then has no owner. So the walk goes on past such a one. */
static const struct queued *find_first(const struct lock_queues *queues, struct queued *start)
{
	const struct queued *queued = start, *ahead, *first = NULL;
	size_t left = queues->entries.count;

	for (; queued && left--; queued = ahead) {
		if (queued->first && queued->first->owner.task.tid) {
			first = queued->first;
			break;
		}
		if (queued->is_first &&
		    (!first || queued->owner.flags & OFFCPU_LOCK_READERS || queued->owner.task.tid))
			first = queued;
		if (first && first->owner.task.tid)
			break;
		ahead = find(queues, queued->entry.previous);
		if (ahead == start || (ahead && ahead->entry.next != queued->entry.self))
			break;
	}
	if (start)
		start->first = first;
	return first;
}

bool lock_queues_find(struct lock_queues *queues, const struct decoded *record,
		      struct holder *holder)
{
	const struct queued *first = NULL;
	size_t i;

	for (i = 0; i < record->nr_entries && !first; i++)
		first = find_first(queues, find(queues, record->entries[i]->self));
	holder->relation = RELATION_KERNEL_LOCK;
	if (!first || !(first->is_sure || first->owner.task.tid))
		return find(queues, record->entries[0]->self)->is_sure;
	if (first->owner.flags & OFFCPU_LOCK_READERS) {
		/* The readers of an mmap lock are mostly threads of the process that wants to write. */
		holder->relation = RELATION_READERS;
		holder_identify(holder, first->owner.task.tid ?: first->pid);
		return true;
	}
	/* /proc does not tell a kernel thread from one that has ended, so the module's name stands. */
	if (!holder_identify(holder, first->owner.task.tid))
		holder->task = first->owner.task;
	holder->is_needed = holder->task.tid;
	return true;
}
