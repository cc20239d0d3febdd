// SPDX-License-Identifier: GPL-2.0
/* Nothing reports a move to another cgroup, so what /proc has said grows stale. */
#include <errno.h>
#include <linux/perf_event.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>

#include "source/cgroup/members.h"
#include "symbolize/maps/procfs.h"

#define STALE_NS (2 * NS_PER_S)

static struct member *add(struct members *members, uint32_t pid)
{
	return map_get(&members->by_pid, &pid, sizeof(pid), sizeof(struct member), NULL);
}

/* An exiting process shows the root, wherever it was. So a move there must be seen twice. */
static void refresh(struct members *members, struct member *member, uint32_t pid)
{
	struct buffer text = { 0 };
	const char *path = procfs_read(pid, "cgroup", &text) ?
				   NULL :
				   hierarchy_path_in(members->naming, text.data);
	bool shows_root = path && !strcmp(path, "/");

	member->read_ns = now_ns();
	if (path &&
	    (!shows_root || !member->path || member->showed_root || !strcmp(member->path, "/"))) {
		member->path = path;
		member->cpu_path = hierarchy_path_in(members->cpu, text.data);
		member->memory_path = hierarchy_path_in(members->memory, text.data);
		member->io_path = hierarchy_path_in(members->io, text.data);
	}
	member->showed_root = shows_root;
	buffer_deinit(&text);
}

const struct member *members_get(struct members *members, uint32_t pid)
{
	struct member *member = members->naming ? add(members, pid) : NULL;

	if (member && (!member->read_ns || now_ns() - member->read_ns > STALE_NS))
		refresh(members, member, pid);
	return member;
}

void members_read_all(struct members *members)
{
	size_t count = 0;
	uint32_t *pids = members->naming ? procfs_list(&count) : NULL;

	while (count)
		members_get(members, pids[--count]);
	free(pids);
}

void members_apply(struct members *members, const void *bytes, size_t size)
{
	const struct perf_event_header *header = bytes;
	/* A fork and an exit have all four, and an exec the first. */
	const struct {
		uint32_t pid, parent_pid, tid, parent_tid;
	} *task = (const void *)(header + 1);
	struct member *parent, *member;

	if (!members->naming || size < sizeof(*header) + sizeof(*task))
		return;
	if (header->type == PERF_RECORD_FORK && task->pid != task->parent_pid) {
		parent = map_find(&members->by_pid, &task->parent_pid, sizeof(uint32_t));
		member = add(members, task->pid);
		*member = parent ? *parent : (struct member){ 0 };
		member->read_ns = 0;
		member->showed_root = false;
	} else if (header->type == PERF_RECORD_COMM && header->misc & PERF_RECORD_MISC_COMM_EXEC) {
		/*
		 * A service or a container is moved between its fork and its exec. It may be gone
		 * by the time of its first record.
		 */
		member = add(members, task->pid);
		member->showed_root = false;
		refresh(members, member, task->pid);
	} else if (header->type == PERF_RECORD_EXIT && task->pid == task->tid) {
		member = map_find(&members->by_pid, &task->pid, sizeof(uint32_t));
		if (member)
			map_remove(&members->by_pid, member);
	}
}

/* An event that comes after the record of its process's exit adds the member again. */
static bool is_gone(const struct member *member)
{
	uint32_t pid = *(const uint32_t *)map_key(member);

	return member->read_ns && now_ns() - member->read_ns > STALE_NS && kill((pid_t)pid, 0) &&
	       errno == ESRCH;
}

void members_keep_names(struct members *members)
{
	struct member **all = map_sorted(&members->by_pid, NULL);
	size_t left = members->by_pid.count;

	while (left--) {
		if (is_gone(all[left])) {
			map_remove(&members->by_pid, all[left]);
			continue;
		}
		names_keep(all[left]->path);
		names_keep(all[left]->cpu_path);
		names_keep(all[left]->memory_path);
		names_keep(all[left]->io_path);
	}
	free(all);
}

void members_deinit(struct members *members)
{
	map_clear(&members->by_pid);
}
