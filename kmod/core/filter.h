/* SPDX-License-Identifier: GPL-2.0 */
/* Filters by what can change while a thread is traced: its name, its cgroup and its CPU. */
#ifndef OFFCPU_CORE_FILTER_H
#define OFFCPU_CORE_FILTER_H

#include <linux/cpumask.h>
#include <linux/sched.h>

#include "offcpu.h"

struct filter {
	char (*comms)[OFFCPU_COMM_SIZE];
	u32 nr_comms;
	u64 cgroup;
	struct cpumask *cpus; /* NULL for all */
	struct cpumask *quiet_cpus; /* NULL for none */
};

bool filter_is_wanted(const struct offcpu_config *config);
int filter_init(struct filter *filter, const struct offcpu_config *config);
int filter_copy(struct filter *filter, const struct filter *from);
void filter_deinit(struct filter *filter);

static inline bool filter_allows_timer(const struct filter *filter, int cpu)
{
	return (!filter->cpus || cpumask_test_cpu(cpu, filter->cpus)) &&
	       !(filter->quiet_cpus && cpumask_test_cpu(cpu, filter->quiet_cpus));
}

/* Any context. The first looks at the name and the cgroup, and the second at the CPU too. */
bool filter_passes_task(const struct filter *filter, struct task_struct *task);

static inline bool filter_passes(const struct filter *filter, struct task_struct *task)
{
	return (!filter->cpus || cpumask_test_cpu(task_cpu(task), filter->cpus)) &&
	       ((!filter->nr_comms && !filter->cgroup) || filter_passes_task(filter, task));
}

#endif
