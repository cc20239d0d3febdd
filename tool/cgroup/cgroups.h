/* SPDX-License-Identifier: GPL-2.0 */
/* Says which cgroup an event belongs to, and whether that was throttled. */
#ifndef CGROUP_CGROUPS_H
#define CGROUP_CGROUPS_H

#include "cgroup/members.h"
#include "cgroup/quota.h"
#include "profile.h"

/* A zeroed one knows of no cgroup. */
struct cgroups {
	struct hierarchies hierarchies;
	struct members members;
	struct quotas quotas;
	struct map paths; /* of version 2, by inode */
	uint64_t scanned_ns;
	bool prefers_v1;
};

/* The caller goes on to members_seed(). */
void cgroups_init(struct cgroups *cgroups);
void cgroups_deinit(struct cgroups *cgroups);

/* @inode is that of the thread's folder in version 2, or 0. */
void cgroups_describe(struct cgroups *cgroups, struct event *event, uint64_t inode);

#endif
