// SPDX-License-Identifier: GPL-2.0
/* Where each fact comes from. To add one, give it an id and a line in sources[]. */
#include <linux/cpufreq.h>
#include <linux/percpu.h>

#include "compat/tracepoint.h"
#include "context.h"

#define UNKNOWN ((u32)-1)

/* cpufreq and cpuidle have locks of their own, so a switch reads what they last announced. */
static DEFINE_PER_CPU(u32, frequency);
static DEFINE_PER_CPU(u32, idle_state);

static u32 read_load(void)
{
	return (READ_ONCE(avenrun[0]) * 100 + FIXED_1 / 2) >> FSHIFT;
}

static u32 read_frequency(void)
{
	return this_cpu_read(frequency) ?: UNKNOWN;
}

/* Without a governor the driver or the hardware chooses, and cpufreq has only the minimum. */
static bool is_governed(unsigned int cpu)
{
	bool has_governor = false;
#ifdef CONFIG_CPU_FREQ
	struct cpufreq_policy *policy = cpufreq_cpu_get(cpu);

	if (policy) {
		has_governor = READ_ONCE(policy->governor);
		cpufreq_cpu_put(policy);
	}
#endif
	return has_governor;
}

static void reset_frequency(unsigned int cpu)
{
	per_cpu(frequency, cpu) = is_governed(cpu) ? cpufreq_quick_get(cpu) : 0;
}

static void on_frequency(void *unused, unsigned int khz, unsigned int cpu)
{
	if (cpu < nr_cpu_ids && cpu_possible(cpu))
		WRITE_ONCE(per_cpu(frequency, cpu), khz);
}

static u32 read_idle_state(void)
{
	return this_cpu_read(idle_state);
}

static void reset_idle_state(unsigned int cpu)
{
	per_cpu(idle_state, cpu) = UNKNOWN;
}

static void on_idle(void *unused, unsigned int state, unsigned int cpu)
{
	if (state != (unsigned int)PWR_EVENT_EXIT)
		this_cpu_write(idle_state, state);
}

static struct source {
	u32 (*read)(void);
	void (*reset)(unsigned int cpu); /* if it has a probe: before that is registered */
	struct probe probe;
	unsigned int users;
	bool missing; /* its probe could not be registered */
} sources[OFFCPU_NR_CONTEXTS] = {
	[OFFCPU_CONTEXT_LOAD] = { read_load },
	[OFFCPU_CONTEXT_FREQ] = { read_frequency,
				  reset_frequency,
				  { "cpu_frequency", on_frequency } },
	[OFFCPU_CONTEXT_IDLE] = { read_idle_state, reset_idle_state, { "cpu_idle", on_idle } },
};

void context_get(u32 wanted)
{
	struct source *source;
	int cpu;

	CHECK_PROBE(cpu_frequency, on_frequency);
	CHECK_PROBE(cpu_idle, on_idle);
	for (source = sources; wanted; source++, wanted >>= 1) {
		if (!(wanted & 1) || !source->probe.name || source->users++)
			continue;
		for_each_possible_cpu(cpu)
			source->reset(cpu);
		source->missing = compat_probes_register(&source->probe, 1);
	}
}

void context_put(u32 wanted)
{
	struct source *source;

	for (source = sources; wanted; source++, wanted >>= 1)
		if (wanted & 1 && source->probe.name && !--source->users && !source->missing)
			compat_probes_unregister(&source->probe, 1);
}

void context_read(struct context *context, u32 wanted)
{
	unsigned int id;

	context->known = 0;
	for (id = 0; id < OFFCPU_NR_CONTEXTS; id++) {
		if (!(wanted >> id & 1) || sources[id].missing)
			continue;
		context->values[id] = sources[id].read();
		context->known |= (context->values[id] != UNKNOWN) << id;
	}
}

unsigned int context_export(const struct context *context, bool at_switch_in,
			    struct offcpu_context *entries)
{
	unsigned int id, count = 0;

	for (id = 0; id < OFFCPU_NR_CONTEXTS; id++)
		if (context->known >> id & 1)
			entries[count++] = (struct offcpu_context){ id, at_switch_in,
								    context->values[id] };
	return count;
}
