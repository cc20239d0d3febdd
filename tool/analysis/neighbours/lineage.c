// SPDX-License-Identifier: GPL-2.0
/*
 * A process that has its parent's name is a fork of it: a worker, or a subshell. The first of such a line is its
 * leader. The leader of a leader's parent is its starter, unless that is init, which starts unrelated things.
 */
#include "analysis/neighbours/lineage.h"
#include "model/attribute.h"

#define MAX_GENERATIONS 32
#define MAX_PROCESSES (1U << 18)
#define MAX_PARTIES 20000
#define LAST_SYSTEM_PID 2 /* init and kthreadd */

struct relative {
	uint32_t pid, parent;
	const char *name; /* the last that was seen; empty if none was */
	const struct party *counted_in;
};

static struct relative *find(const struct lineage *lineage, uint32_t host, uint32_t pid)
{
	uint64_t key = host_key(host, pid);

	return map_find(&lineage->processes, &key, sizeof(key));
}

/* Past the limit, new processes have no relatives. */
static struct relative *get(struct lineage *lineage, uint32_t host, uint32_t pid)
{
	uint64_t key = host_key(host, pid);

	if (lineage->processes.count >= MAX_PROCESSES)
		return find(lineage, host, pid);
	return map_get(&lineage->processes, &key, sizeof(key), sizeof(struct relative), NULL);
}

void lineage_add_birth(struct lineage *lineage, const struct event *birth)
{
	const struct task *maker = &birth->waker.task;
	struct relative *child, *parent;

	if (birth->task.pid != birth->task.tid)
		return;
	child = get(lineage, birth->actor->host, birth->task.pid);
	if (child)
		*child = (struct relative){ birth->task.pid, maker->pid, birth->task.comm };
	parent = find(lineage, birth->actor->host, maker->pid);
	if (parent && maker->pid == maker->tid && *maker->comm)
		parent->name = maker->comm;
}

static struct relative *parent_of(const struct lineage *lineage, uint32_t host,
				  const struct relative *process)
{
	struct relative *parent = process->parent > LAST_SYSTEM_PID ?
					  find(lineage, host, process->parent) :
					  NULL;

	return parent && *parent->name ? parent : NULL;
}

/* PIDs are used again, so the line may be a circle. */
static struct relative *leader_of(const struct lineage *lineage, uint32_t host,
				  struct relative *process)
{
	struct relative *parent;
	size_t left;

	for (left = MAX_GENERATIONS; left; left--, process = parent) {
		parent = parent_of(lineage, host, process);
		if (!parent || parent->name != process->name)
			break;
	}
	return process;
}

const struct party *lineage_party(struct lineage *lineage, const struct event *event,
				  uint32_t *leader)
{
	uint32_t host = event->actor->host, pid = event->task.pid;
	struct relative *process = pid ? get(lineage, host, pid) : NULL, *starter = NULL;
	struct value key = { event->process };
	struct party *party;

	if (process) {
		process->pid = pid;
		process->name = event->process;
		process = leader_of(lineage, host, process);
		pid = process->pid;
		starter = parent_of(lineage, host, process);
	}
	starter = starter ? leader_of(lineage, host, starter) : NULL;
	key.number = host_key(2 * host + !starter, starter ? starter->pid : pid);
	*leader = pid;
	party = lineage->parties.count < MAX_PARTIES ?
			map_get(&lineage->parties, &key, sizeof(key), sizeof(*party), NULL) :
			map_find(&lineage->parties, &key, sizeof(key));
	if (!party)
		return NULL;
	if (!party->name)
		*party = (struct party){ event->process,
					 pid,
					 !process,
					 starter ? starter->pid : 0,
					 starter ? starter->name : NULL,
					 event->kernel_thread };
	if (process && process->counted_in != party) {
		process->counted_in = party;
		party->count++;
	}
	return party;
}

void lineage_deinit(struct lineage *lineage)
{
	map_clear(&lineage->processes);
	map_clear(&lineage->parties);
}
