// SPDX-License-Identifier: GPL-2.0
/*
 * The scheduler probes. They run under the scheduler's locks: no wakeup, no
 * allocation, no printk. Each walks the traces with interrupts off, which is what
 * keeps a trace alive.
 */
#include "arch/probe_clock.h"
#include "capture/capture.h"
#include "capture/capture_queue.h"
#include "clock.h"
#include "compat/tracepoint.h"
#include "core/trace_list.h"
#include "instants.h"
#include "objects/file_note.h"
#include "parallelism.h"
#include "probes.h"
#include "reduce/rate.h"
#include "select.h"
#include "unprivileged/identity.h"
#include "waker.h"

/* The probes are compiled once for each of these. The first two are for a trace that runs alone. */
enum variant {
	VARIANT_PLAIN,
	VARIANT_INSTANTS,
	VARIANT_ANY,
};

static __always_inline bool has_instants(const struct trace *trace, enum variant variant)
{
	return variant == VARIANT_INSTANTS ||
	       (variant == VARIANT_ANY && trace->config.instant_period_ns);
}

static __always_inline void identify(struct trace *trace, enum variant variant,
				     struct task_struct *task, struct offcpu_task *id)
{
	if (variant != VARIANT_ANY)
		identify_global(task, id);
	else
		identify_task(trace, task, id);
}

static __always_inline void switch_out(struct trace *trace, enum variant variant,
				       struct thread *thread, u8 state, struct task_struct *next,
				       u64 now)
{
	clock_leave_cpu(trace, thread, now);
	thread->state = state;
	if (state == OFFCPU_STATE_R)
		identify(trace, variant, next, &thread->preemptor);
	else if (unlikely(state == THREAD_DEAD))
		capture_totals(trace, thread);
	else
		thread->file_note = file_note_take();
}

/*
 * A sleeper reads as state R, which is 0, if another CPU is already waking it. The
 * kind of sleep is then taken from the flag that the scheduler keeps for the load average.
 */
static noinline u8 waking_state(const struct task_struct *task)
{
	return clock_state(task, task->sched_contributes_to_load ? TASK_UNINTERRUPTIBLE :
								   TASK_INTERRUPTIBLE);
}

static noinline __flatten void end_wait(struct trace *trace, struct thread *thread,
					struct task_struct *next, u64 now, bool for_chains)
{
	struct trace_cpu *local = this_cpu_ptr(trace->cpus);

	local->wait.for_chains = for_chains;
	if (unlikely(thread->was_read_asleep)) {
		if (!clock_describe_late(trace, thread, next, &local->wait))
			return;
	} else if (!clock_end_wait(trace, thread, next, now, false, &local->wait)) {
		return;
	} else if (!local->wait.may_be_summed) {
		rate_count(trace, &local->wait.body, now);
	}
	capture_request(trace, local, next);
}

/* Returns whether a chain needs the wait of @in. Either slot may be NULL. */
static __always_inline bool note_instants(struct trace *trace, struct thread *out,
					  const struct thread *in, u64 now)
{
	struct trace_cpu *local = this_cpu_ptr(trace->cpus);

	instants_catch_up(trace, local, out, NULL, now);
	return in && (local->instants.last_ns > in->since_ns ||
		      (in->woken_by_exit && in->waker.time_ns > in->since_ns));
}

/* @out and @next are NULL if they are not traced. */
static noinline void note_extras(struct trace *trace, struct thread *out, struct task_struct *next)
{
	if (out) {
		context_read(&out->context, trace->config.context);
		identity_check_access(trace, out, current);
	}
	parallelism_note_running(trace, next);
}

/* A pending signal leaves a would-be sleeper running. */
static __always_inline u8 leaving_state(SWITCH_PARAMS)
{
	if (SWITCH_PREEMPT || compat_task_state(prev) == TASK_RUNNING)
		return OFFCPU_STATE_R;
	return clock_state(prev, SWITCH_PREV_STATE) ?: waking_state(prev);
}

/* Takes and returns the time, which is 0 until a trace has needed it. */
static __always_inline u64 handle_switch(struct trace *trace, enum variant variant, u64 now,
					 SWITCH_PARAMS)
{
	struct thread *out = threads_find(&trace->threads, prev);
	struct thread *in = threads_find(&trace->threads, next);
	bool for_chains = false;
	u8 state;

	if (!out && !in)
		return now;
	state = leaving_state(SWITCH_ARGS);
	now = now ?: probe_clock_now();
	if (variant == VARIANT_ANY && trace->has_extras)
		note_extras(trace, out, in ? next : NULL);
	if (has_instants(trace, variant))
		for_chains = note_instants(trace, out, in, now);
	if (out)
		switch_out(trace, variant, out, state, next, now);
	if (in) {
		if (unlikely(for_chains || !clock_end_short_wait(trace, in, now)))
			end_wait(trace, in, next, now, for_chains);
		in->state = THREAD_ON_CPU;
		in->ran_ns = now;
	}
	return now;
}

static noinline void switch_for_all_traces(void *unused, SWITCH_PARAMS)
{
	struct trace *trace;
	u64 now = 0;

	for_each_trace(trace)
		now = handle_switch(trace, VARIANT_ANY, now, SWITCH_ARGS);
}

static noinline void switch_unless_plain(void *unused, SWITCH_PARAMS)
{
	struct trace *trace = rcu_dereference_raw(lone_instants_trace);

	if (likely(trace))
		handle_switch(trace, VARIANT_INSTANTS, 0, SWITCH_ARGS);
	else
		switch_for_all_traces(unused, SWITCH_ARGS);
}

/* Under the run-queue lock. current is still @prev. */
static void on_switch(void *unused, SWITCH_PARAMS)
{
	struct trace *trace = rcu_dereference_raw(fast_path_trace);

	capture_flush_late();
	if (likely(trace))
		handle_switch(trace, VARIANT_PLAIN, 0, SWITCH_ARGS);
	else
		switch_unless_plain(unused, SWITCH_ARGS);
}

/* The time is passed as in handle_switch(). */
static __always_inline u64 handle_waking(struct trace *trace, enum variant variant, u64 now,
					 enum wakeup_context context, struct task_struct *task)
{
	struct thread *thread = threads_find(&trace->threads, task);
	u32 kind;

	if (!thread || (context != WAKEUP_IN_WAKER && thread->waker.time_ns > thread->since_ns))
		return now;
	now = now ?: probe_clock_now();
	WRITE_ONCE(thread->waker.time_ns, now);
	kind = context == WAKEUP_FALLBACK_ELSEWHERE ? OFFCPU_WAKER_UNKNOWN : waker_kind(task);
	thread->waker.kind = kind;
	thread->waker.flags = waker_flags(kind);
	identify(trace, variant, current, &thread->waker.task);
	if (has_instants(trace, variant)) {
		waker_note_edge(trace, thread, kind);
		if (trace->config.flags & OFFCPU_SUM_LIKE_REPEATS &&
		    (kind == OFFCPU_WAKER_TASK || thread->has_sender))
			capture_wakers_sum(trace, thread, now);
	}
	if (variant == VARIANT_ANY && trace->config.flags & OFFCPU_WAKER_STACKS)
		waker_take_stacks(trace, thread, task, kind, now);
	return now;
}

static noinline void waking_for_all_traces(void *data, struct task_struct *task)
{
	struct trace *trace;
	u64 now = 0;

	for_each_trace(trace)
		now = handle_waking(trace, VARIANT_ANY, now, compat_wakeup_context(data), task);
}

static noinline void waking_unless_plain(void *data, struct task_struct *task)
{
	struct trace *trace = rcu_dereference_raw(lone_instants_trace);

	if (likely(trace))
		handle_waking(trace, VARIANT_INSTANTS, 0, compat_wakeup_context(data), task);
	else
		waking_for_all_traces(data, task);
}

/* Under @task's pi_lock, unless it wakes itself. */
static void on_waking(void *data, struct task_struct *task)
{
	struct trace *trace;
	unsigned long flags;

	local_irq_save(flags);
	trace = rcu_dereference_raw(fast_path_trace);
	if (likely(trace))
		handle_waking(trace, VARIANT_PLAIN, 0, compat_wakeup_context(data), task);
	else
		waking_unless_plain(data, task);
	local_irq_restore(flags);
}

/* Unlike sched_process_fork, this sees the threads of io_uring and vhost too. */
static void on_new_task(void *unused, NEWTASK_PARAMS)
{
	struct trace *trace;
	unsigned long flags;

	local_irq_save(flags);
	for_each_trace(trace) {
		select_new(trace, task);
		if (trace->config.instant_period_ns)
			capture_birth(trace, task);
	}
	local_irq_restore(flags);
}

static void on_exec(void *unused, struct task_struct *task, pid_t old_pid,
		    struct linux_binprm *bprm)
{
	struct trace *trace;
	unsigned long flags;

	local_irq_save(flags);
	for_each_trace(trace) {
		select_after_exec(trace);
		if (trace->config.flags & OFFCPU_JOB_EDGES)
			capture_exec(trace);
	}
	local_irq_restore(flags);
}

static const struct probe probes[] = {
	{ "sched_switch", on_switch },
	{ "task_newtask", on_new_task },
	{ "sched_process_exec", on_exec },
};

static DEFINE_MUTEX(probes_mutex);
static unsigned int users;

static int register_all(void)
{
	int err;

	CHECK_PROBE(sched_switch, on_switch);
	CHECK_PROBE(task_newtask, on_new_task);
	CHECK_PROBE(sched_process_exec, on_exec);

	err = compat_probes_register(probes, ARRAY_SIZE(probes));
	if (err)
		return err;
	err = block_io_register();
	if (err)
		goto unregister_probes;
	err = compat_waking_register(on_waking);
	if (err)
		goto unregister_block_io;
	capture_enable();
	return 0;

unregister_block_io:
	block_io_unregister();
unregister_probes:
	compat_probes_unregister(probes, ARRAY_SIZE(probes));
	return err;
}

/* The module's exit waits for probes that are still running. They find no trace. */
static void unregister_all(void)
{
	capture_disable();
	compat_waking_unregister(on_waking);
	block_io_unregister();
	compat_probes_unregister(probes, ARRAY_SIZE(probes));
}

int probes_get(u32 context)
{
	int err;

	mutex_lock(&probes_mutex);
	err = users ? 0 : register_all();
	if (!err) {
		users++;
		context_get(context);
	}
	mutex_unlock(&probes_mutex);
	return err;
}

void probes_put(u32 context)
{
	mutex_lock(&probes_mutex);
	context_put(context);
	if (!--users)
		unregister_all();
	mutex_unlock(&probes_mutex);
}
