// SPDX-License-Identifier: GPL-2.0
/* Creates, starts, stops and destroys a trace. */
#include <linux/delay.h>
#include <linux/percpu.h>
#include <linux/random.h>

#include "config.h"
#include "core/end_time.h"
#include "disks/block_probes.h"
#include "hotplug.h"
#include "lifecycle.h"
#include "objects/faults.h"
#include "probes/instants.h"
#include "probes/probes.h"
#include "probes/sampler.h"
#include "probes/select.h"
#include "probes/sender.h"
#include "registry.h"
#include "requests/requests.h"
#include "requests/socket_probes.h"
#include "series.h"
#include "trace_memory.h"
#include "unprivileged/user_limits.h"

struct trace *trace_create(const struct cred *owner)
{
	struct user_limits *limits = owner ? user_limits_get(owner->fsuid) : NULL;
	struct trace *trace;

	if (IS_ERR(limits))
		return ERR_CAST(limits);
	trace = trace_alloc();
	if (!trace) {
		user_limits_put(limits);
		return ERR_PTR(-ENOMEM);
	}
	trace->owner = owner;
	trace->limits = limits;
	mutex_init(&trace->mutex);
	return trace;
}

void trace_destroy(struct trace *trace)
{
	bool has_started = trace->phase != TRACE_NEW;
	struct user_limits *limits = trace->limits;
	u64 charged;

	trace_detach(trace);
	/* Until then a CPU that came online could add to it. */
	charged = trace->charged;
	series_leave(trace);
	filter_deinit(&trace->filter);
	select_deinit(trace);
	trace_free(trace);
	/* Only now, or a user could have more than its share for a while. */
	if (has_started)
		user_limits_remove_trace(limits, charged);
	user_limits_put(limits);
}

/* Returns the count for struct offcpu_status. */
static u32 start_on_new_cpus(struct trace *trace)
{
	u32 cpu_starts = hotplug_count_starts(trace);

	faults_start(trace, cpu_starts);
	instants_start_timers(trace, cpu_starts);
	return cpu_starts;
}

static int get_probes(const struct offcpu_config *config)
{
	int err = probes_get(config->context);

	if (!err && config->flags & OFFCPU_REQUESTS) {
		err = socket_probes_get();
		if (err)
			probes_put(config->context);
	}
	if (!err && config->instant_period_ns)
		sender_get();
	if (!err && config->flags & OFFCPU_DISKS)
		block_probes_get();
	return err;
}

static void put_probes(const struct offcpu_config *config)
{
	if (config->flags & OFFCPU_DISKS)
		block_probes_put();
	if (config->instant_period_ns)
		sender_put();
	if (config->flags & OFFCPU_REQUESTS)
		socket_probes_put();
	probes_put(config->context);
}

/* @earlier is NULL, or the trace whose targets, filter and threads this one takes over. */
static int start(struct trace *trace, const struct offcpu_config *config,
		 const struct trace *earlier, u64 start_ns)
{
	int err = trace->phase == TRACE_NEW ? config_check(trace, config) : -EALREADY;

	err = err ?: user_limits_add_trace(trace->limits);
	if (err)
		return err;

	/* Whatever is made from here on stays until the close: a ring may be mapped at once. */
	trace->phase = TRACE_FAILED;
	trace->config = *config;
	cpumask_copy(&trace->hotplug.online, cpu_online_mask);
	trace->start_ns = start_ns;
	trace->end_ns = U64_MAX;
	trace->threshold_ns = config->threshold_ns;
	trace->short_ns = config->threshold_ns;
	trace->is_follower = earlier;
	trace->max_wait_ns = config->max_wait_ns ?: U64_MAX;
	get_random_bytes(&trace->seed, sizeof(trace->seed));
	trace->fast_states = filter_is_wanted(config) || config->max_wait_ns ? 0 : config->states;
	trace->has_extras = config->context || config->flags & OFFCPU_PARALLELISM || trace->owner;
	err = earlier ? filter_copy(&trace->filter, &earlier->filter) :
			filter_init(&trace->filter, config);
	err = err ?: select_init(trace, earlier);
	trace->allows_fast_path = trace->uses_global_ids && !trace->has_extras &&
				  !(config->flags & OFFCPU_WAKER_STACKS);
	instants_init(trace);
	err = err ?: series_join(trace, earlier);
	err = err ?: get_probes(config);
	if (err)
		return err;
	err = registry_add(trace);
	if (err) {
		put_probes(config);
		return err;
	}
	trace->phase = TRACE_RUNNING;
	select_existing(trace, earlier);
	start_on_new_cpus(trace);
	return 0;
}

int trace_start(struct trace *trace, const struct offcpu_config *config)
{
	return start(trace, config, NULL, 0);
}

int trace_follow(struct trace *trace, struct trace *earlier, u64 start_ns)
{
	int err = -EINVAL;

	/* Two traces could be told to follow each other. */
	if (!mutex_trylock(&earlier->mutex))
		return -EBUSY;
	if (earlier->phase == TRACE_RUNNING && earlier->end_ns == U64_MAX &&
	    earlier->reader == task_tgid(current) && start_ns > earlier->start_ns &&
	    start_ns <= ktime_get_mono_fast_ns() + OFFCPU_MAX_LEAD_NS)
		err = start(trace, &earlier->config, earlier, start_ns) ?:
			      trace_end_at(earlier, start_ns);
	mutex_unlock(&earlier->mutex);
	return err;
}

int trace_status(struct trace *trace, struct offcpu_status *status)
{
	const struct trace_cpu *local;
	int cpu;

	if (trace->phase < TRACE_RUNNING)
		return -EINVAL;
	if (trace->phase == TRACE_RUNNING)
		requests_sweep(trace);
	status->start_ns = trace->start_ns;
	status->end_ns = trace->phase == TRACE_RUNNING ? 0 : trace->end_ns;
	status->threshold_ns = READ_ONCE(trace->threshold_ns);
	status->max_threshold_ns = READ_ONCE(trace->rate.max_threshold_ns);
	status->untracked = READ_ONCE(trace->threads.untracked);
	status->processes = trace->selection.matched_processes;
	status->threads = trace->selection.matched_threads;
	status->cpu_starts = start_on_new_cpus(trace);
	status->lost = trace->finish.lost;
	status->lost_ns = trace->finish.lost_ns;
	for_each_possible_cpu(cpu) {
		local = per_cpu_ptr(trace->cpus, cpu);
		status->lost += READ_ONCE(local->lost);
		status->lost_samples += READ_ONCE(local->sampler.lost);
		status->lost_ns += READ_ONCE(local->lost_ns);
		status->over_rate += READ_ONCE(local->over_rate);
	}
	return 0;
}

int trace_stop(struct trace *trace)
{
	bool is_followed = trace->end_ns <= ktime_get_mono_fast_ns();

	if (trace->phase != TRACE_RUNNING)
		return trace->phase < TRACE_RUNNING ? -EINVAL : 0;
	trace_end_now(trace);
	trace->phase = TRACE_ENDING;
	requests_sweep_last(trace, is_followed);
	return 0;
}

/*
 * Besides the file, three things use a trace: the handlers of its perf events and timers, a
 * probe, and a capture that a probe has requested. They are ended in that order, so that none
 * can start again.
 */
void trace_detach(struct trace *trace)
{
	int cpu;

	if (trace->phase != TRACE_RUNNING && trace->phase != TRACE_ENDING)
		return;
	sampler_stop(trace);
	faults_stop(trace);
	instants_stop_timers(trace);
	registry_remove(trace);
	for_each_possible_cpu(cpu) {
		/* Pairs with the release that ends a capture. */
		while (smp_load_acquire(&per_cpu_ptr(trace->cpus, cpu)->pending))
			usleep_range(100, 1000);
	}
	put_probes(&trace->config);
	trace->phase = TRACE_DETACHED;
}
