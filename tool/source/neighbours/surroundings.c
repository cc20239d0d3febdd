// SPDX-License-Identifier: GPL-2.0
/* Each part reads the machine at a bounded rate, and only when an event needs it. */
#include "source/neighbours/surroundings.h"

/* The machine is read now, which says nothing about an event that is older than this. */
#define MAX_AGE_NS (5 * NS_PER_S)
/* A shorter wait for a CPU is ordinary wakeup latency. */
#define LEAST_RUNQ_NS (200 * NS_PER_US)

void surroundings_init(struct surroundings *surroundings, struct cgroups *cgroups,
		       bool is_restricted)
{
	surroundings->hierarchies = &cgroups->hierarchies;
	cgroups_give_conditions(cgroups);
	cpus_init(&surroundings->cpus);
	memory_init(&surroundings->memory, is_restricted);
	surroundings->disks.is_live = true;
	/* The count does not say whose listener it was. */
	if (!is_restricted)
		overflows_init(&surroundings->overflows);
}

void surroundings_deinit(struct surroundings *surroundings)
{
	cpus_deinit(&surroundings->cpus);
	disks_deinit(&surroundings->disks);
	memory_deinit(&surroundings->memory);
	overflows_deinit(&surroundings->overflows);
	throttles_deinit(&surroundings->throttles);
}

void surroundings_describe(struct surroundings *surroundings, struct event *event)
{
	const struct hierarchies *hierarchies = surroundings->hierarchies;
	bool is_running = event->kind == KIND_RUNNING, is_blocked, is_runnable;

	if (!hierarchies || event->kind == KIND_SAMPLE)
		return;
	is_blocked = event->state == OFFCPU_STATE_D || event->state == OFFCPU_STATE_IO;
	is_runnable = event_end_ns(event) - event_sleep_end_ns(event) >= LEAST_RUNQ_NS;
	if (is_blocked)
		throttles_describe(&surroundings->throttles, hierarchies->v2, event);
	if (!(is_blocked || is_runnable || is_running) || event->time_ns + MAX_AGE_NS < now_ns())
		return;
	if (is_blocked)
		memory_describe(&surroundings->memory, hierarchies->v1_memory ?: hierarchies->v2,
				event);
	if (is_runnable || is_running)
		cpus_describe(&surroundings->cpus, hierarchies->v1_cpuset ?: hierarchies->v2,
			      event);
}
