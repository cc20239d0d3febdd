// SPDX-License-Identifier: GPL-2.0
/* Shows each counter as a read-only module parameter. */
#include <linux/kernel.h>
#include <linux/module.h>

#include "counters.h"

DEFINE_PER_CPU(unsigned long[NR_COUNTERS], offcpu_counters);

static int show_sum(char *buffer, const struct kernel_param *param)
{
	unsigned long sum = 0;
	int cpu;

	for_each_possible_cpu(cpu)
		sum += per_cpu(offcpu_counters, cpu)[(unsigned long)param->arg];
	return sprintf(buffer, "%lu\n", sum);
}

/* The loader calls this for an argument of insmod, whatever the parameter's mode. */
static int refuse_value(const char *value, const struct kernel_param *param)
{
	return -EINVAL;
}

static const struct kernel_param_ops counter_ops = { .get = show_sum, .set = refuse_value };

module_param_cb(cached_unwinds, &counter_ops, (void *)COUNTER_CACHED_UNWINDS, 0400);
MODULE_PARM_DESC(cached_unwinds, "Counts kernel stacks unwound from cached ORC rules alone");

module_param_cb(own_walks, &counter_ops, (void *)COUNTER_OWN_WALKS, 0400);
MODULE_PARM_DESC(own_walks, "Counts user stacks walked by the module's own code");

module_param_cb(kernel_walks, &counter_ops, (void *)COUNTER_KERNEL_WALKS, 0400);
MODULE_PARM_DESC(kernel_walks, "Counts user stacks walked by stack_trace_save_user()");

module_param_cb(known_stacks, &counter_ops, (void *)COUNTER_KNOWN_STACKS, 0400);
MODULE_PARM_DESC(known_stacks, "Counts user stacks that the reader knew, and that needed no copy");

module_param_cb(repeats, &counter_ops, (void *)COUNTER_REPEATS, 0400);
MODULE_PARM_DESC(repeats, "Counts waits that needed no whole record");

module_param_cb(summed_repeats, &counter_ops, (void *)COUNTER_SUMMED_REPEATS, 0400);
MODULE_PARM_DESC(summed_repeats, "Counts those of them that needed no record at all");
