// SPDX-License-Identifier: GPL-2.0
/*
 * A job has one counter for each group of neighbouring CPUs. A switch changes only those of its own
 * group, and a sample adds up a fixed number of groups, however large the machine is.
 */
#include <linux/percpu.h>

#include "parallelism.h"

#define MAX_GROUPS 16U
/* Two processes share their counters only if their PIDs differ by a multiple of this. */
#define SYSTEM_JOBS 32768

static u32 count_groups(void)
{
	return min_t(u32, nr_cpu_ids, MAX_GROUPS);
}

/* A trace of targets has one job, and still each group gets a cache line of its own. */
static u32 counters_in_group(const struct offcpu_config *config)
{
	return config->scope == OFFCPU_SCOPE_SYSTEM ? SYSTEM_JOBS :
						      L1_CACHE_BYTES / sizeof(atomic_t);
}

size_t parallelism_size(const struct offcpu_config *config)
{
	if (!(config->flags & OFFCPU_PARALLELISM))
		return 0;
	return sizeof(atomic_t) * counters_in_group(config) * count_groups();
}

static atomic_t *counter_of(const struct trace *trace, u32 group, u32 job)
{
	u32 size = counters_in_group(&trace->config);

	return &trace->running[group * size + (job & (size - 1))];
}

void parallelism_note_running(struct trace *trace, const struct task_struct *task)
{
	u32 job = task && trace->config.scope == OFFCPU_SCOPE_SYSTEM ? task->tgid : !!task, group;
	struct trace_cpu *local = this_cpu_ptr(trace->cpus);

	if (!trace->running || job == local->job)
		return;
	group = smp_processor_id() * count_groups() / nr_cpu_ids;
	if (local->job)
		atomic_dec(counter_of(trace, group, local->job));
	if (job)
		atomic_inc(counter_of(trace, group, job));
	local->job = job;
}

u32 parallelism_count(struct trace *trace)
{
	u32 job = this_cpu_ptr(trace->cpus)->job, count = 0, group;

	for (group = 0; trace->running && group < count_groups(); group++)
		count += atomic_read(counter_of(trace, group, job));
	return count;
}
