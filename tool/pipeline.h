/* SPDX-License-Identifier: GPL-2.0 */
/* From ring data to a profile: merge by time, follow the mappings, unwind, name. */
#ifndef PIPELINE_H
#define PIPELINE_H

#include "merge/merge.h"
#include "name/kernel.h"
#include "name/stacks.h"

struct pipeline {
	struct merge merge;
	struct processes processes;
	struct kernel_names kernel;
	struct user_stacks user;
	struct sink *sink;
	uint64_t time_ns; /* of the last event */
	uint64_t kernel_named_ns;
	uint64_t records;
	bool broken;
};

/* The caller goes on to set the options in processes, and kernel.look_up. */
struct pipeline *pipeline_create(struct sink *sink, bool use_tables);
void pipeline_destroy(struct pipeline *pipeline);

/* Takes @batch over. */
int pipeline_feed(struct pipeline *pipeline, struct batch *batch);

#endif
