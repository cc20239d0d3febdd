// SPDX-License-Identifier: GPL-2.0
/* Orders the starts and ends of traces with those of CPUs, so that no pair of them lacks its ring. */
#include "core/trace_list.h"
#include "reduce/rate.h"
#include "registry.h"
#include "trace_memory.h"

/*
 * Guards changes to the list, to live_cpus and to the set of rings. Nests inside
 * the CPU hotplug lock, so no probe is registered under it.
 */
static DEFINE_MUTEX(registry_mutex);
static struct cpumask live_cpus;

int registry_add(struct trace *trace)
{
	int cpu, err = 0;

	mutex_lock(&registry_mutex);
	if (trace_list_is_full())
		err = -EBUSY;
	for_each_cpu(cpu, &live_cpus)
		err = err ?: trace_add_ring(trace, cpu);
	if (!err) {
		trace->start_ns = max_t(u64, trace->start_ns, ktime_get_mono_fast_ns());
		rate_init(&trace->rate, trace->threshold_ns, trace->start_ns);
		trace_list_add(trace);
	}
	mutex_unlock(&registry_mutex);
	return err;
}

void registry_remove(struct trace *trace)
{
	mutex_lock(&registry_mutex);
	trace_list_remove(trace);
	mutex_unlock(&registry_mutex);
	compat_synchronize_atomic();
}

/* If a ring cannot be allocated, the CPU still comes online, and its records count as lost. */
void registry_add_cpu(unsigned int cpu)
{
	struct trace *trace;

	mutex_lock(&registry_mutex);
	cpumask_set_cpu(cpu, &live_cpus);
	hlist_for_each_entry(trace, &traces, node) {
		trace_add_ring(trace, cpu);
		WRITE_ONCE(trace->hotplug.prepared, trace->hotplug.prepared + 1);
	}
	mutex_unlock(&registry_mutex);
}

void registry_remove_cpu(unsigned int cpu)
{
	mutex_lock(&registry_mutex);
	cpumask_clear_cpu(cpu, &live_cpus);
	mutex_unlock(&registry_mutex);
}
