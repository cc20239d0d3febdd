// SPDX-License-Identifier: GPL-2.0
/* An owner is stored as the trace's reader may know it. A new one replaces the oldest of its set. */
#include "owners.h"
#include "unprivileged/identity.h"

void owners_init(struct owners *owners)
{
	unsigned int i;

	for (i = 0; i < ARRAY_SIZE(owners->sets); i++)
		raw_spin_lock_init(&owners->sets[i].lock);
}

/* The entry of @key, or else the oldest. */
static struct owner *find(struct owner_set *set, u64 key)
{
	struct owner *owner, *oldest = set->owners;

	for (owner = set->owners; owner < set->owners + OWNERS_IN_SET; owner++) {
		if (owner->key == key)
			return owner;
		if (owner->noted_ns < oldest->noted_ns)
			oldest = owner;
	}
	return oldest;
}

bool owners_get(struct owners *owners, u64 key, struct owner *owner)
{
	struct owner_set *set = owners_set(owners, key);

	raw_spin_lock(&set->lock);
	*owner = *find(set, key);
	raw_spin_unlock(&set->lock);
	return key && owner->key == key;
}

void owners_add_current(struct owners *owners, const struct trace *trace, u64 key, u64 now)
{
	struct owner_set *set = owners_set(owners, key);
	struct owner owner = { key, now };
	struct process_note *process = &owner.process;

	identify_task(trace, current, &process->thread);
	/* An exiting thread has dropped the mm that says whether a user may see it. */
	if (trace->owner && !current->mm)
		process->thread = (struct offcpu_task){ .comm = OFFCPU_HIDDEN_COMM };
	memcpy(process->name, process->thread.comm, OFFCPU_COMM_SIZE);
	rcu_read_lock();
	/* The leader of a thread that has been reaped may be freed. */
	if (process->thread.tid && pid_alive(current)) {
		memcpy(process->name, current->group_leader->comm, OFFCPU_COMM_SIZE);
		process->cgroup = compat_task_cgroup(current, 0);
		owner.is_kernel = current->flags & PF_KTHREAD;
	}
	rcu_read_unlock();
	raw_spin_lock(&set->lock);
	*find(set, key) = owner;
	raw_spin_unlock(&set->lock);
}
