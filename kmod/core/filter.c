// SPDX-License-Identifier: GPL-2.0
/* The tests behind --comm, --cgroup and -C. */
#include <linux/string.h>
#include <linux/uaccess.h>

#include "alloc.h"
#include "compat/compat.h"
#include "filter.h"

bool filter_is_wanted(const struct offcpu_config *config)
{
	return config->nr_comms || config->nr_cpus || config->cgroup;
}

static int read_cpus(struct cpumask **mask, u64 address, u32 count)
{
	const u32 __user *cpus = (const u32 __user *)(unsigned long)address;
	u32 cpu;

	if (!count)
		return 0;
	*mask = kzalloc(cpumask_size(), GFP_GENTLE);
	if (!*mask)
		return -ENOMEM;
	while (count--) {
		if (get_user(cpu, cpus + count))
			return -EFAULT;
		if (cpu >= nr_cpu_ids)
			return -EINVAL;
		cpumask_set_cpu(cpu, *mask);
	}
	return 0;
}

int filter_init(struct filter *filter, const struct offcpu_config *config)
{
	size_t size = config->nr_comms * sizeof(*filter->comms);

	filter->cgroup = config->cgroup;
	if (size) {
		filter->comms = kmalloc(size, GFP_GENTLE);
		if (!filter->comms)
			return -ENOMEM;
		if (copy_from_user(filter->comms, (const void __user *)(unsigned long)config->comms,
				   size))
			return -EFAULT;
		filter->nr_comms = config->nr_comms;
	}
	return read_cpus(&filter->cpus, config->cpus, config->nr_cpus) ?:
		       read_cpus(&filter->quiet_cpus, config->quiet_cpus, config->nr_quiet_cpus);
}

static int copy_cpus(struct cpumask **mask, const struct cpumask *from)
{
	*mask = from ? kmemdup(from, cpumask_size(), GFP_GENTLE) : NULL;
	return from && !*mask ? -ENOMEM : 0;
}

int filter_copy(struct filter *filter, const struct filter *from)
{
	*filter = (struct filter){ .nr_comms = from->nr_comms, .cgroup = from->cgroup };
	if (from->comms) {
		filter->comms = kmemdup(from->comms, from->nr_comms * sizeof(*from->comms),
					GFP_GENTLE);
		if (!filter->comms)
			return -ENOMEM;
	}
	return copy_cpus(&filter->cpus, from->cpus) ?:
		       copy_cpus(&filter->quiet_cpus, from->quiet_cpus);
}

void filter_deinit(struct filter *filter)
{
	kfree(filter->comms);
	kfree(filter->cpus);
	kfree(filter->quiet_cpus);
}

static bool has_name(const struct filter *filter, const struct task_struct *task)
{
	u32 i;

	for (i = 0; i < filter->nr_comms; i++)
		if (!strncmp(filter->comms[i], task->comm, OFFCPU_COMM_SIZE))
			return true;
	return false;
}

bool filter_passes_task(const struct filter *filter, struct task_struct *task)
{
	bool passes = true;

	rcu_read_lock();
	/* The leader of a thread that has been reaped may be freed. */
	if (filter->nr_comms)
		passes = has_name(filter, task) ||
			 (pid_alive(task) && has_name(filter, task->group_leader));
	if (passes && filter->cgroup)
		passes = compat_task_cgroup(task, filter->cgroup);
	rcu_read_unlock();
	return passes;
}
