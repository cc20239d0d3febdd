// SPDX-License-Identifier: GPL-2.0
/* The life of a trace, from open to close. */
#include <linux/delay.h>
#include <linux/log2.h>
#include <linux/percpu.h>
#include <linux/random.h>
#include <linux/slab.h>

#include "compat/hotplug.h"
#include "probes.h"
#include "sampler.h"
#include "select.h"
#include "trace.h"

/* Room for a hypervisor to step in between a look at the clock and a store. */
#define MIN_LEAD_NS (20 * NSEC_PER_MSEC)

struct hlist_head traces __read_mostly;
struct trace __rcu *lone_trace __read_mostly;

/* All traces share these: on PREEMPT_RT an irq_work is still touched after irq_work_sync(). */
DECLARE_WAIT_QUEUE_HEAD(trace_readers);
static struct irq_work wakeup;

/*
 * Guards changes to the list, to live_cpus and to the set of rings. Nests inside
 * the CPU hotplug lock, so no probe is registered under it.
 */
static DEFINE_MUTEX(traces_mutex);
static struct cpumask live_cpus;
static unsigned int nr_traces;

static int charge(struct trace *trace, u64 bytes)
{
	int err = quota_charge(trace->quota, bytes);

	trace->charged += err ? 0 : bytes;
	return err;
}

static int add_ring(struct trace *trace, unsigned int cpu)
{
	struct trace_cpu *local = per_cpu_ptr(trace->cpus, cpu);
	struct ring *ring;
	int err;

	if (local->ring)
		return 0;
	err = charge(trace, trace->config.ring_size);
	if (err)
		return err;
	ring = ring_create(trace->config.ring_size, cpu);
	if (!ring)
		return -ENOMEM;
	/* Pairs with trace_ring(). */
	smp_store_release(&local->ring, ring);
	return 0;
}

struct ring *trace_ring(struct trace *trace, unsigned long cpu)
{
	if (cpu >= nr_cpu_ids || !cpu_possible(cpu))
		return NULL;
	/* Pairs with add_ring(). */
	return smp_load_acquire(&per_cpu_ptr(trace->cpus, cpu)->ring);
}

/* A CPU is never kept offline for want of a ring: its records count as lost. */
static int cpu_coming(unsigned int cpu)
{
	struct trace *trace;

	mutex_lock(&traces_mutex);
	cpumask_set_cpu(cpu, &live_cpus);
	hlist_for_each_entry(trace, &traces, node) {
		add_ring(trace, cpu);
		WRITE_ONCE(trace->cpu_starts, trace->cpu_starts + 1);
	}
	mutex_unlock(&traces_mutex);
	return 0;
}

static int cpu_gone(unsigned int cpu)
{
	mutex_lock(&traces_mutex);
	cpumask_clear_cpu(cpu, &live_cpus);
	mutex_unlock(&traces_mutex);
	return 0;
}

static void wake_readers(struct irq_work *work)
{
	wake_up_interruptible(&trace_readers);
}

/* Writers hold scheduler locks, and cannot wake anyone themselves. */
void traces_wake_readers(void)
{
	irq_work_queue(&wakeup);
}

int traces_init(void)
{
	init_irq_work(&wakeup, wake_readers);
	return compat_hotplug_init(cpu_coming, cpu_gone);
}

void traces_deinit(void)
{
	compat_hotplug_deinit();
	irq_work_sync(&wakeup);
	compat_synchronize_atomic();
}

struct trace *trace_create(const struct cred *owner)
{
	struct quota *quota = owner ? quota_get(owner->fsuid) : NULL;
	struct trace *trace;

	if (IS_ERR(quota))
		return ERR_CAST(quota);
	trace = kzalloc(sizeof(*trace), GFP_KERNEL);
	if (trace)
		trace->cpus = alloc_percpu(struct trace_cpu);
	if (!trace || !trace->cpus) {
		kfree(trace);
		quota_put(quota);
		return ERR_PTR(-ENOMEM);
	}
	trace->owner = owner;
	trace->quota = quota;
	mutex_init(&trace->mutex);
	return trace;
}

void trace_destroy(struct trace *trace)
{
	int cpu;

	trace_detach(trace);
	for_each_possible_cpu(cpu)
		ring_destroy(per_cpu_ptr(trace->cpus, cpu)->ring);
	free_percpu(trace->cpus);
	threads_deinit(&trace->threads);
	filter_deinit(&trace->filter);
	select_deinit(trace);
	if (trace->phase != TRACE_NEW)
		quota_remove_trace(trace->quota, trace->charged);
	quota_put(trace->quota);
	kfree(trace);
}

void trace_identify_slowly(const struct trace *trace, struct task_struct *task,
			   struct offcpu_task *id, bool allowed)
{
	u32 tid = trace->ns ? task_pid_nr_ns(task, trace->ns) : task->pid;

	/* An idle task is nobody's secret. */
	if (trace->owner && task->pid && (!allowed || !tid)) {
		*id = (struct offcpu_task){ .comm = OFFCPU_HIDDEN_COMM };
		return;
	}
	id->pid = task->tgid;
	if (trace->ns)
		id->pid = pid_alive(task) ? task_tgid_nr_ns(task, trace->ns) : 0;
	id->tid = tid;
	memcpy(id->comm, task->comm, OFFCPU_COMM_SIZE);
}

static bool is_power_between(u32 value, u32 low, u32 high)
{
	return is_power_of_2(value) && value >= low && value <= high;
}

static int check_config(const struct trace *trace, const struct offcpu_config *config)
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
	/* A stack is copied with interrupts off. */
	if (trace->owner && config->stack_size > OFFCPU_USER_MAX_STACK_SIZE)
		return -EDQUOT;
	/* Rings cannot be swapped or reclaimed, and the machine has work of its own. */
	if ((u64)config->ring_size * num_online_cpus() >> PAGE_SHIFT > compat_total_pages() / 4)
		return -ENOMEM;
	return 0;
}

/* Under traces_mutex, with each change to the list, so one grace period serves for both. */
static void choose_lone_trace(void)
{
	struct trace *trace = nr_traces == 1 ? hlist_entry(traces.first, struct trace, node) : NULL;

	rcu_assign_pointer(lone_trace, trace && trace->is_plain ? trace : NULL);
}

static int publish(struct trace *trace)
{
	int cpu, err = 0;

	mutex_lock(&traces_mutex);
	if (nr_traces == OFFCPU_MAX_TRACES)
		err = -EBUSY;
	for_each_cpu(cpu, &live_cpus)
		err = err ?: add_ring(trace, cpu);
	if (!err) {
		trace->start_ns = max_t(u64, trace->start_ns, ktime_get_mono_fast_ns());
		rate_init(&trace->rate, trace->threshold_ns, trace->start_ns);
		/* First, or a fork could give the trace a thread whose switches it does not see. */
		RCU_INIT_POINTER(lone_trace, NULL);
		hlist_add_head_rcu(&trace->node, &traces);
		nr_traces++;
		choose_lone_trace();
	}
	mutex_unlock(&traces_mutex);
	return err;
}

/* @earlier is NULL, or the trace whose targets, filter and threads this one takes over. */
static int start(struct trace *trace, const struct offcpu_config *config,
		 const struct trace *earlier, u64 start_ns)
{
	int err = trace->phase == TRACE_NEW ? check_config(trace, config) : -EALREADY;

	err = err ?: quota_add_trace(trace->quota);
	if (err)
		return err;

	/* Whatever is made from here on stays until the close: a ring may be mapped at once. */
	trace->phase = TRACE_FAILED;
	trace->config = *config;
	cpumask_copy(&trace->cpus_online, cpu_online_mask);
	trace->start_ns = start_ns;
	trace->end_ns = U64_MAX;
	trace->threshold_ns = config->threshold_ns;
	trace->max_wait_ns = config->max_wait_ns ?: U64_MAX;
	get_random_bytes(&trace->seed, sizeof(trace->seed));
	trace->fast_states = filter_is_wanted(config) || config->max_wait_ns ? 0 : config->states;
	trace->has_extras = config->context || config->flags & OFFCPU_PARALLELISM || trace->owner;
	err = earlier ? filter_copy(&trace->filter, &earlier->filter) :
			filter_init(&trace->filter, config);
	err = err ?: select_init(trace, earlier);
	trace->is_plain = trace->sees_all && !trace->has_extras &&
			  !(config->flags & OFFCPU_WAKER_STACKS);
	err = err ?: charge(trace, (u64)config->max_threads * THREAD_SLOT_SIZE);
	err = err ?: threads_init(&trace->threads, config->max_threads);
	err = err ?: probes_get(config->context);
	if (err)
		return err;
	err = publish(trace);
	if (err) {
		probes_put(config->context);
		return err;
	}
	trace->phase = TRACE_RUNNING;
	select_existing(trace, earlier);
	return 0;
}

int trace_start(struct trace *trace, const struct offcpu_config *config)
{
	return start(trace, config, NULL, 0);
}

/* Interrupts are off so that the end is not past when the probes learn of it. */
static int schedule_end(struct trace *trace, u64 end_ns)
{
	bool in_time;

	local_irq_disable();
	in_time = ktime_get_mono_fast_ns() + MIN_LEAD_NS < end_ns;
	if (in_time)
		WRITE_ONCE(trace->end_ns, end_ns);
	local_irq_enable();
	return in_time ? 0 : -ETIME;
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
			      schedule_end(earlier, start_ns);
	mutex_unlock(&earlier->mutex);
	return err;
}

/* A CPU is announced before it starts, which may take long. Only then can it be sampled. */
static u32 count_arrivals(struct trace *trace)
{
	int cpu;

	cpumask_and(&trace->cpus_online, &trace->cpus_online, cpu_online_mask);
	for_each_online_cpu(cpu)
		trace->cpu_arrivals += !cpumask_test_and_set_cpu(cpu, &trace->cpus_online);
	return trace->cpu_arrivals;
}

int trace_status(struct trace *trace, struct offcpu_status *status)
{
	const struct trace_cpu *local;
	int cpu;

	if (trace->phase < TRACE_RUNNING)
		return -EINVAL;
	status->start_ns = trace->start_ns;
	status->end_ns = trace->phase == TRACE_RUNNING ? 0 : trace->end_ns;
	status->threshold_ns = READ_ONCE(trace->threshold_ns);
	status->max_threshold_ns = READ_ONCE(trace->rate.max_threshold_ns);
	status->untracked = READ_ONCE(trace->threads.untracked);
	status->processes = trace->matched_processes;
	status->threads = trace->matched_threads;
	status->cpu_starts = READ_ONCE(trace->cpu_starts) + count_arrivals(trace);
	for_each_possible_cpu(cpu) {
		local = per_cpu_ptr(trace->cpus, cpu);
		status->lost += READ_ONCE(local->lost);
		status->lost_samples += READ_ONCE(local->lost_samples);
		status->lost_ns += READ_ONCE(local->lost_ns);
		status->over_rate += READ_ONCE(local->over_rate);
	}
	return 0;
}

/*
 * A hypervisor can hold a CPU up between its look at the clock and its store, while the others
 * account on. So the end is first announced, and then fixed by whoever looks next.
 */
noinline u64 trace_fix_end(struct trace *trace)
{
	u64 end;

	/* Pairs with the release in trace_stop(), and keeps the clock from being read earlier. */
	smp_mb();
	end = clamp_t(u64, ktime_get_mono_fast_ns(), trace->start_ns, trace->latest_end_ns);
	return cmpxchg64(&trace->end_ns, 0, end) ?: end;
}

int trace_stop(struct trace *trace)
{
	if (trace->phase != TRACE_RUNNING)
		return trace->phase < TRACE_RUNNING ? -EINVAL : 0;
	trace->latest_end_ns = trace->end_ns;
	/* Pairs with trace_fix_end(). */
	smp_store_release(&trace->end_ns, 0);
	trace_fix_end(trace);
	trace->phase = TRACE_ENDING;
	return 0;
}

/*
 * Besides the file, these can reach a trace, and none can start one before it in the
 * list: a sampler, a probe, and a capture that a probe asked for.
 */
void trace_detach(struct trace *trace)
{
	int cpu;

	if (trace->phase != TRACE_RUNNING && trace->phase != TRACE_ENDING)
		return;
	sampler_stop(trace);
	mutex_lock(&traces_mutex);
	hlist_del_rcu(&trace->node);
	nr_traces--;
	choose_lone_trace();
	mutex_unlock(&traces_mutex);

	compat_synchronize_atomic();
	for_each_possible_cpu(cpu) {
		/* Pairs with the release that ends a capture. */
		while (smp_load_acquire(&per_cpu_ptr(trace->cpus, cpu)->pending))
			usleep_range(100, 1000);
	}
	probes_put(trace->config.context);
	trace->phase = TRACE_DETACHED;
}
