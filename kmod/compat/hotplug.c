// SPDX-License-Identifier: GPL-2.0
/* CPU hotplug, by state machine or by notifier. */
#include <linux/cpu.h>

#include "compat.h"
#include "hotplug.h"

#if !defined(CONFIG_SMP)
int compat_hotplug_init(int (*coming)(unsigned int cpu), int (*gone)(unsigned int cpu))
{
	return coming(0);
}

void compat_hotplug_deinit(void)
{
}
#elif defined(HAS_CPUHP_PREPARE_DYN)
static int state;

int compat_hotplug_init(int (*coming)(unsigned int cpu), int (*gone)(unsigned int cpu))
{
	int cpu;

	/* For this state, older kernels make no calls for the CPUs that are online already. */
	state = cpuhp_setup_state_nocalls(CPUHP_BP_PREPARE_DYN, "offcpu:prepare", coming, gone);
	if (state < 0)
		return state;
	/* One that comes or goes just now is announced once too often, which costs a ring at most. */
	for_each_online_cpu(cpu)
		coming(cpu);
	return 0;
}

void compat_hotplug_deinit(void)
{
	cpuhp_remove_state_nocalls(state);
}
#else
static int (*on_coming)(unsigned int cpu);
static int (*on_gone)(unsigned int cpu);

static int notify(struct notifier_block *block, unsigned long action, void *cpu)
{
	action &= ~CPU_TASKS_FROZEN;
	if (action == CPU_UP_PREPARE)
		on_coming((unsigned long)cpu);
	else if (action == CPU_DEAD || action == CPU_UP_CANCELED)
		on_gone((unsigned long)cpu);
	return NOTIFY_OK;
}

static struct notifier_block notifier = { .notifier_call = notify };

int compat_hotplug_init(int (*coming)(unsigned int cpu), int (*gone)(unsigned int cpu))
{
	int cpu, err;

	on_coming = coming;
	on_gone = gone;
	err = register_cpu_notifier(&notifier);
	if (err)
		return err;
	get_online_cpus();
	for_each_online_cpu(cpu)
		coming(cpu);
	put_online_cpus();
	return 0;
}

void compat_hotplug_deinit(void)
{
	unregister_cpu_notifier(&notifier);
}
#endif
