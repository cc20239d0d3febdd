/* SPDX-License-Identifier: GPL-2.0 */
/* Names an event's container, without asking any daemon. */
#ifndef SOURCE_CGROUP_CONTAINERS_H
#define SOURCE_CGROUP_CONTAINERS_H

#include "model/event.h"

/* A zeroed one knows none. */
struct containers {
	struct map by_cgroup; /* by the address of its path: struct container */
	struct map inner_pids; /* by cgroup and PID */
	unsigned int sweeps; /* of names, when the maps were begun */
};

/* After the event has its cgroup. */
void containers_describe(struct containers *containers, struct event *event);
void containers_deinit(struct containers *containers);

#endif
