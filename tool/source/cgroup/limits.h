/* SPDX-License-Identifier: GPL-2.0 */
/* Says whether a cgroup hit its CPU quota, or its memory limit, during a wait. */
#ifndef SOURCE_CGROUP_LIMITS_H
#define SOURCE_CGROUP_LIMITS_H

#include "source/cgroup/hierarchy.h"
#include "source/cgroup/throttling.h"
#include "util/map.h"

enum limit_kind {
	LIMIT_CPU,
	LIMIT_MEMORY,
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
 * "memory.max of 64 MB", interned. Otherwise NULL.
 */
const char *limits_find_memory_hit(struct limits *limits, const char *path, uint64_t begin_ns,
				   uint64_t end_ns);
/* A quota counts if it throttled for half as long as @runq. *@is_sure says whether it caused that wait. */
const char *limits_find_cpu_hit(struct limits *limits, const char *path, const struct runq *runq,
				bool *is_sure);

#endif
