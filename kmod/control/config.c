// SPDX-License-Identifier: GPL-2.0
/* Checks a trace's configuration, which comes from user space. */
#include <linux/log2.h>

#include "config.h"

static bool is_power_between(u32 value, u32 low, u32 high)
{
	return is_power_of_2(value) && value >= low && value <= high;
}

static bool repeats_are_valid(const struct trace *trace, const struct offcpu_config *config)
{
	if (!(config->flags & OFFCPU_REPEATS))
		return !(config->flags & OFFCPU_SUM_LIKE_REPEATS);
	return !trace->owner && !config->context && !(config->flags & OFFCPU_WAKER_STACKS);
}

int config_check(const struct trace *trace, const struct offcpu_config *config)
{
	if (compat_locked_down())
		return -EPERM;
	if (config->abi_version != OFFCPU_ABI_VERSION)
		return -EPROTO;
	if (config->flags & ~OFFCPU_CONFIG_FLAGS || config->context >> OFFCPU_NR_CONTEXTS ||
	    config->nr_comms > OFFCPU_MAX_COMMS || config->nr_cpus > nr_cpu_ids ||
	    config->scope > OFFCPU_SCOPE_COMMAND || config->states >> OFFCPU_NR_STATES ||
	    config->user_stack > OFFCPU_USER_COPY || config->stack_size > OFFCPU_MAX_STACK_SIZE ||
	    config->threshold_ns > OFFCPU_MAX_THRESHOLD_NS ||
	    (config->max_rate && !config->threshold_ns) || config->nr_pids > OFFCPU_MAX_TARGETS ||
	    config->nr_tids > OFFCPU_MAX_TARGETS ||
	    !is_power_between(config->ring_size, OFFCPU_MIN_RING_SIZE, OFFCPU_MAX_RING_SIZE) ||
	    config->ring_size < PAGE_SIZE ||
	    !is_power_between(config->max_threads, 1, OFFCPU_MAX_THREADS))
		return -EINVAL;
	if (config->instant_period_ns ?
		    !is_power_between(config->instant_period_ns, OFFCPU_MIN_INSTANT_PERIOD_NS,
				      OFFCPU_MAX_INSTANT_PERIOD_NS) :
		    config->instant_rate ||
			    config->flags & (OFFCPU_JOB_EDGES | OFFCPU_REQUESTS | OFFCPU_DISKS))
		return -EINVAL;
	if (config->overdue_ns > OFFCPU_MAX_THRESHOLD_NS || config->nr_quiet_cpus > nr_cpu_ids ||
	    config->reserved || !repeats_are_valid(trace, config))
		return -EINVAL;
	/* A stack is copied with interrupts off. */
	if (trace->owner && config->stack_size > OFFCPU_USER_MAX_STACK_SIZE)
		return -EDQUOT;
	/* Rings cannot be swapped or reclaimed, and the machine has work of its own. */
	if ((u64)config->ring_size * num_online_cpus() >> PAGE_SHIFT > compat_total_pages() / 4)
		return -ENOMEM;
	return 0;
}
