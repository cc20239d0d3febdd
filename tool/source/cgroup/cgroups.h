/* SPDX-License-Identifier: GPL-2.0 */
/* Says which cgroup an event belongs to, and which of its limits were hit. */
#ifndef SOURCE_CGROUP_CGROUPS_H
#define SOURCE_CGROUP_CGROUPS_H

#include "model/event.h"
#include "source/cgroup/containers.h"
#include "source/cgroup/limits.h"
#include "source/cgroup/members.h"

/* A zeroed one knows of no cgroup. */
struct cgroups {
	struct hierarchies hierarchies;
	struct members members;
	struct containers containers;
	struct limits cpu_limits;
	struct limits memory_limits;
	struct limits io_limits;
	struct map paths; /* of version 2, by inode */
	uint64_t scanned_ns;
	bool sees_all_tasks; /* else a task of another PID namespace looks like an idle CPU */
	bool prefers_v1;
	bool has_conditions;
};

/* The caller goes on to members_read_all(). */
void cgroups_init(struct cgroups *cgroups);
/* Before a trace with chains. Events then get the conditions that come from cgroups. */
void cgroups_give_conditions(struct cgroups *cgroups);
void cgroups_deinit(struct cgroups *cgroups);

void cgroups_poll(struct cgroups *cgroups);
/* Call this before names_sweep(). It forgets the cgroups that have had no event since the last call. */
void cgroups_keep_names(struct cgroups *cgroups);
/* @inode is that of the thread's folder in version 2, or 0. */
void cgroups_describe(struct cgroups *cgroups, struct event *event, uint64_t inode);

#endif
