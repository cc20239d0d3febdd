/* SPDX-License-Identifier: GPL-2.0 */
/* Turns --cgroup and --cgroup-of into what the module can select by. */
#ifndef SOURCE_CGROUP_CHOOSE_H
#define SOURCE_CGROUP_CHOOSE_H

#include "source/cgroup/cgroups.h"

/* A chosen cgroup has an inode, or under cgroup v1 a list of PIDs. */
struct chosen_cgroup {
	const char *name; /* as events have it; interned */
	uint64_t inode; /* version 2 */
	uint32_t *pids; /* version 1: the processes in the subtree just now, to free */
	size_t nr_pids;
};

/* @path is a folder, or a name as in /proc/PID/cgroup. If it is NULL, that of @pid is taken. */
int cgroup_choose(struct cgroups *cgroups, const char *path, uint32_t pid,
		  struct chosen_cgroup *chosen);

#endif
