// SPDX-License-Identifier: GPL-2.0
/* A member stays one until its PID is born again, so orphans are kept. */
#include "analysis/family.h"

static void set_member(struct family *family, uint64_t key, bool is_member)
{
	*(bool *)map_get(&family->pids, &key, sizeof(key), sizeof(bool), NULL) = is_member;
}

void family_add(struct family *family, uint32_t host, uint32_t pid)
{
	set_member(family, host_key(host, pid), true);
}

void family_add_all(struct family *family, const struct family *other)
{
	const bool *is_member;
	size_t position = 0;

	while ((is_member = map_next(&other->pids, &position)))
		if (*is_member)
			set_member(family, *(const uint64_t *)map_key(is_member), true);
}

void family_add_job(struct family *family, const struct profile_start *start)
{
	if (start->job_pid && start->job_is_running)
		family_add(family, 0, start->job_pid);
	else
		family->awaited_pid = start->job_pid;
}

bool family_has(const struct family *family, uint32_t host, uint32_t pid)
{
	uint64_t key = host_key(host, pid), on_any = host_key(EVERY_HOST, pid);
	const bool *is_member = map_find(&family->pids, &key, sizeof(key)) ?:
					map_find(&family->pids, &on_any, sizeof(on_any));

	return is_member && *is_member;
}

void family_note(struct family *family, const struct event *event)
{
	uint32_t host = event->actor->host, pid = event->task.pid;

	if (event->kind == KIND_EXEC && !host && pid == family->awaited_pid)
		family_add(family, host, pid);
	if (event->kind != KIND_BIRTH || event->task.tid != pid)
		return;
	if (family_has(family, host, event->waker.task.pid))
		family_add(family, host, pid);
	/* A birth with open_start set describes a process that existed before the trace. */
	else if (!event->open_start && family_has(family, host, pid))
		set_member(family, host_key(host, pid), false);
}

void family_deinit(struct family *family)
{
	map_clear(&family->pids);
}
