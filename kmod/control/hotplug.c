// SPDX-License-Identifier: GPL-2.0
/* Follows the CPUs that go online and offline. */
#include "compat/hotplug.h"
#include "hotplug.h"
#include "registry.h"

static int on_cpu_prepare(unsigned int cpu)
{
	registry_add_cpu(cpu);
	return 0;
}

static int on_cpu_dead(unsigned int cpu)
{
	registry_remove_cpu(cpu);
	return 0;
}

int hotplug_init(void)
{
	return compat_hotplug_init(on_cpu_prepare, on_cpu_dead);
}

void hotplug_deinit(void)
{
	compat_hotplug_deinit();
}

/*
 * A CPU is counted when it is prepared, and again when it is first seen online. It can be long
 * between the two, and perf events can be made only after the second.
 */
u32 hotplug_count_starts(struct trace *trace)
{
	int cpu;

	cpumask_and(&trace->hotplug.online, &trace->hotplug.online, cpu_online_mask);
	for_each_online_cpu(cpu)
		trace->hotplug.arrived += !cpumask_test_and_set_cpu(cpu, &trace->hotplug.online);
	return READ_ONCE(trace->hotplug.prepared) + trace->hotplug.arrived;
}
