/* SPDX-License-Identifier: GPL-2.0 */
/* Names the throttles of I/O that show in a sleeper's kernel stack, and reads their settings. */
#ifndef SOURCE_NEIGHBOURS_THROTTLES_H
#define SOURCE_NEIGHBOURS_THROTTLES_H

#include "model/event.h"
#include "source/cgroup/hierarchy.h"

/* A zeroed one is empty. */
struct throttles {
	struct map settings; /* by throttle, cgroup and device */
	unsigned int sweeps; /* names_sweeps, when those were read */
	uint64_t read_ns;
};

/* @v2 may be NULL. */
void throttles_describe(struct throttles *throttles, const struct hierarchy *v2,
			struct event *wait);
void throttles_deinit(struct throttles *throttles);

#endif
