/* SPDX-License-Identifier: GPL-2.0 */
/* Says whether the whole machine is short of memory, and which process has grown. */
#ifndef SOURCE_NEIGHBOURS_MEMORY_H
#define SOURCE_NEIGHBOURS_MEMORY_H

#include "model/event.h"
#include "source/cgroup/hierarchy.h"

struct memory {
	bool is_restricted;
	uint64_t read_ns; /* when the counts of reclaim were read */
	uint64_t reclaims;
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
