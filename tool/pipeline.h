/* SPDX-License-Identifier: GPL-2.0 */
/* From ring data to a profile: merge by time, follow the mappings, unwind, name. */
#ifndef PIPELINE_H
#define PIPELINE_H

#include "cgroup/cgroups.h"
#include "merge/merge.h"
#include "name/kernel.h"
#include "name/stacks.h"

struct pipeline {
	struct merge merge;
	struct processes processes;
	struct kernel_names kernel;
	struct user_stacks user;
	struct cgroups cgroups;
	struct map wakeups; /* by the sleeper's TID: stacks whose wait is still to come */
	struct sink *sink;
	uint64_t time_ns; /* of the last event */
	uint64_t kernel_named_ns;
	uint32_t cpu_starts; /* as of the last batch */
	uint64_t records;
	bool broken;
};

/* The caller goes on to set the options in processes, kernel.look_up, and the cgroups. */
struct pipeline *pipeline_create(struct sink *sink, bool use_tables);
void pipeline_destroy(struct pipeline *pipeline);

/* Takes @batch over. */
int pipeline_feed(struct pipeline *pipeline, struct batch *batch);

#endif
