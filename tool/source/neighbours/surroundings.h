/* SPDX-License-Identifier: GPL-2.0 */
/* Gives the events of a live trace with chains their conditions, from /proc and /sys. */
#ifndef SOURCE_NEIGHBOURS_SURROUNDINGS_H
#define SOURCE_NEIGHBOURS_SURROUNDINGS_H

#include "source/cgroup/cgroups.h"
#include "source/neighbours/cpus.h"
#include "source/neighbours/disks.h"
#include "source/neighbours/memory.h"
#include "source/neighbours/overflows.h"
#include "source/neighbours/throttles.h"

/* A zeroed one gives no conditions. */
struct surroundings {
	const struct hierarchies *hierarchies;
	struct cpus cpus;
	struct disks disks;
	struct memory memory;
	struct overflows overflows;
	struct throttles throttles;
};

/* Comes before the trace, to learn how things were before it. */
void surroundings_init(struct surroundings *surroundings, struct cgroups *cgroups,
		       bool is_restricted);
void surroundings_deinit(struct surroundings *surroundings);
/* After cgroups_describe(). */
void surroundings_describe(struct surroundings *surroundings, struct event *event);

#endif
