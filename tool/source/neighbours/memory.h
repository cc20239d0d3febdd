/* SPDX-License-Identifier: GPL-2.0 */
/* Says whether the whole machine is short of memory, and which process has grown. */
#ifndef SOURCE_NEIGHBOURS_MEMORY_H
#define SOURCE_NEIGHBOURS_MEMORY_H

#include "model/event.h"
#include "source/cgroup/hierarchy.h"

/* Of the machine, or of a cgroup. The counts are of pages. */
struct evictions {
	uint64_t read_ns;
	uint64_t refaults; /* those that were read again */
	uint64_t evicted;
	uint64_t missed_until_ns;
};

struct memory {
	bool is_restricted;
	struct evictions evictions;
	struct map cgroups; /* their evictions, by name */
	uint64_t short_until_ns;
	char shortage[64];
	uint64_t scan_due_ns;
	struct map sizes; /* by PID */
	struct map growers; /* by cgroup, since the last scan */
};

void memory_init(struct memory *memory, bool is_restricted);
void memory_deinit(struct memory *memory);
/* After the wait has its memory_cgroup. @hierarchy is that of the memory controller, or NULL. */
void memory_describe(struct memory *memory, const struct hierarchy *hierarchy, struct event *wait);

#endif
