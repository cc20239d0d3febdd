/* SPDX-License-Identifier: GPL-2.0 */
/* Says whether a cgroup hit its CPU quota, its memory limit or its limit of I/O during a wait. */
#ifndef SOURCE_CGROUP_LIMITS_H
#define SOURCE_CGROUP_LIMITS_H

#include "model/event.h"
#include "source/cgroup/hierarchy.h"
#include "source/cgroup/throttling.h"
#include "util/map.h"

enum limit_kind {
	LIMIT_CPU,
	LIMIT_MEMORY,
	LIMIT_IO,
};

struct limits {
	enum limit_kind kind;
	const struct hierarchy *hierarchy; /* that of the controller, or NULL */
	struct map by_folder;
	uint64_t polled_ns;
};

/* Comes before the trace, to learn how often each limit was hit before it. */
void limits_init(struct limits *limits, enum limit_kind kind, const struct hierarchy *hierarchy);
void limits_deinit(struct limits *limits);
void limits_poll(struct limits *limits);

/*
 * Both give the limit of this cgroup, or of one above it, that was hit around a wait, such as
 * "memory.max of 64 MB", interned. Otherwise NULL. *@cgroup gets the cgroup that has the limit.
 */
const char *limits_find_memory_hit(struct limits *limits, const char *path, uint64_t begin_ns,
				   uint64_t end_ns, const char **cgroup);
/* A quota counts if it throttled for half as long as @runq. *@is_sure says whether it caused that wait. */
const char *limits_find_cpu_hit(struct limits *limits, const char *path, const struct runq *runq,
				bool *is_sure);
/* Sets the throttle in the conditions of @wait, if a limit of its kind of I/O was used up around it. */
void limits_describe_io_hit(struct limits *limits, const char *path, struct event *wait);

#endif
