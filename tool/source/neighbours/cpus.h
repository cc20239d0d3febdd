/* SPDX-License-Identifier: GPL-2.0 */
/* Says whether a thread is kept from an idle CPU, whether it is real-time, and what the hypervisor takes. */
#ifndef SOURCE_NEIGHBOURS_CPUS_H
#define SOURCE_NEIGHBOURS_CPUS_H

#include "model/event.h"
#include "source/cgroup/hierarchy.h"

struct cpus {
	struct cpu_times *times; /* by the CPU's number */
	size_t count;
	uint64_t due_ns; /* of the next reading */
	struct map threads; /* by TID: what has been read of each since the last reading */
};

void cpus_init(struct cpus *cpus);
void cpus_deinit(struct cpus *cpus);
/* @event runs, or has waited for a CPU. @cpusets may be NULL. */
void cpus_describe(struct cpus *cpus, const struct hierarchy *cpusets, struct event *event);

#endif
