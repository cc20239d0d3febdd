// SPDX-License-Identifier: GPL-2.0
/* A member stays one until its PID is born again, so orphans are kept. */
#include "analysis/family.h"

void family_add(struct family *family, uint32_t pid)
{
	uint64_t key = family_key(family, pid);

	map_get(&family->pids, &key, sizeof(key), 0, NULL);
}

void family_add_all(struct family *family, const struct family *other)
{
	size_t position = 0;
	const void *member;

	while ((member = map_next(&other->pids, &position)))
		map_get(&family->pids, map_key(member), sizeof(uint64_t), 0, NULL);
}

void family_add_job(struct family *family, const struct profile_start *start)
{
	if (start->job_pid && start->job_is_running)
		family_add(family, start->job_pid);
	else
		family->awaited_pid = start->job_pid;
}

void family_note(struct family *family, const struct event *event)
{
	uint32_t pid = event->task.pid;
	uint64_t key = family_key(family, pid);
	void *member;

	if (event->role == ROLE_EXEC && !family->boot && pid == family->awaited_pid)
		family_add(family, pid);
	if (event->role != ROLE_BIRTH || event->task.tid != pid)
		return;
	member = map_find(&family->pids, &key, sizeof(key));
	if (family_has(family, event->waker.task.pid))
		family_add(family, pid);
	/* A birth that is open at its start is that of a process older than the trace. */
	else if (member && !event->open_start)
		map_remove(&family->pids, member);
}

void family_deinit(struct family *family)
{
	map_clear(&family->pids);
}
