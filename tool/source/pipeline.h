/* SPDX-License-Identifier: GPL-2.0 */
/* From ring data to a profile: merge by time, follow the mappings, unwind, name. */
#ifndef SOURCE_PIPELINE_H
#define SOURCE_PIPELINE_H

#include "model/profile.h"
#include "source/cgroup/cgroups.h"
#include "source/merge.h"
#include "source/neighbours/surroundings.h"
#include "source/object/objects.h"
#include "source/tasks/sampler.h"
#include "source/templates.h"
#include "symbolize/name/kernel.h"
#include "symbolize/name/stacks.h"

struct pipeline_config {
	bool use_unwind_tables; /* else stack copies are unwound by frame pointer */
	struct image_options images;
	struct kernel_symbols kernel;
};

struct pipeline {
	struct merge merge;
	struct processes processes;
	struct kernel_names kernel;
	struct user_stacks user;
	struct cgroups cgroups;
	struct objects objects;
	struct surroundings surroundings;
	struct map wakeups; /* by the sleeper's TID: stacks whose wait is still to come */
	struct templates templates;
	struct task_sampler tasks;
	struct map outer_tids; /* of threads that run tasks, by PID and TID in their namespace */
	struct sink *sink;
	uint64_t time_ns; /* of the last event */
	uint64_t kernel_named_ns;
	uint32_t cpu_starts; /* as of the last batch */
	uint64_t records;
	uint64_t reordered;
	bool broken;

	/* May be NULL. Once it returns true, waits and samples are dropped, and count as lost. */
	bool (*is_aborting)(void);
	struct map dropped_ns; /* by TID */
	struct profile_end dropped;
};

/*
 * It starts with no process and no cgroup. The caller may read those from the machine.
 * @profile is the one that the events belong to.
 */
struct pipeline *pipeline_create(const struct pipeline_config *config, struct profile *profile,
				 struct sink *sink);
void pipeline_destroy(struct pipeline *pipeline);

/* Takes @batch over. */
int pipeline_feed(struct pipeline *pipeline, struct batch *batch);

#endif
