// SPDX-License-Identifier: GPL-2.0
/*
 * The scheduler probes. They run under the scheduler's locks: no wakeup, no
 * allocation, no printk. Each walks the traces with interrupts off, which is what
 * keeps a trace alive.
 */
#include "capture.h"
#include "clock.h"
#include "compat/tracepoint.h"
#include "probes.h"
#include "select.h"

static __always_inline void switch_out(struct trace *trace, struct thread *thread, u8 state,
				       struct task_struct *next, u64 now)
{
	clock_leave_cpu(trace, thread, now);
	thread->state = state;
	if (state == OFFCPU_STATE_R)
		trace_identify(trace, next, &thread->preemptor);
	else if (unlikely(state == THREAD_DEAD))
		capture_totals(trace, thread);
}

static noinline void end_wait(struct trace *trace, struct thread *thread, struct task_struct *next,
			      u64 now)
{
	struct trace_cpu *local = this_cpu_ptr(trace->cpus);

	if (!clock_end_wait(trace, thread, now, false, &local->wait))
		return;
	rate_count(trace, &local->wait.body, now);
	capture_request(trace, local, next);
}

/* Under the run-queue lock. current is still @prev. */
static void on_switch(void *unused, SWITCH_PARAMS)
{
	struct thread *out, *in;
	struct trace *trace;
	u64 now = 0;
	u8 state;

	capture_flush_late();
	for_each_trace(trace) {
		out = threads_find(&trace->threads, prev);
		in = threads_find(&trace->threads, next);
		if (!out && !in)
			continue;
		now = now ?: ktime_get_mono_fast_ns();
		if (out) {
			/* A pending signal leaves a would-be sleeper running. */
			if (SWITCH_PREEMPT || compat_task_state(prev) == TASK_RUNNING)
				state = OFFCPU_STATE_R;
			else
				state = clock_state(prev, SWITCH_PREV_STATE);
			switch_out(trace, out, state, next, now);
		}
		if (in) {
			if (unlikely(!clock_end_short_wait(trace, in, now)))
				end_wait(trace, in, next, now);
			in->state = THREAD_ON_CPU;
			in->ran_ns = now;
		}
	}
}

/* In an interrupt, current is a bystander. */
static __always_inline u32 waker_kind(const struct task_struct *task)
{
	if (!compat_in_wakers_context(task))
		return OFFCPU_WAKER_UNKNOWN;
	if (hardirq_count())
		return OFFCPU_WAKER_HARDIRQ;
	if (in_serving_softirq())
		return OFFCPU_WAKER_SOFTIRQ;
	return likely(current->pid) ? OFFCPU_WAKER_TASK : OFFCPU_WAKER_UNKNOWN;
}

/* Under @task's pi_lock, unless it wakes itself. */
static void on_waking(void *unused, WAKING_PARAMS)
{
	struct thread *thread;
	struct trace *trace;
	unsigned long flags;
	u64 now = 0;

	local_irq_save(flags);
	for_each_trace(trace) {
		thread = threads_find(&trace->threads, task);
		if (!thread)
			continue;
		now = now ?: ktime_get_mono_fast_ns();
		WRITE_ONCE(thread->waker.time_ns, now);
		thread->waker.kind = waker_kind(task);
		trace_identify(trace, current, &thread->waker.task);
	}
	local_irq_restore(flags);
}

/* Unlike sched_process_fork, this sees the threads of io_uring and vhost too. */
static void on_new_task(void *unused, NEWTASK_PARAMS)
{
	struct trace *trace;
	unsigned long flags;

	local_irq_save(flags);
	for_each_trace(trace)
		select_new(trace, task);
	local_irq_restore(flags);
}

static void on_exec(void *unused, struct task_struct *task, pid_t old_pid,
		    struct linux_binprm *bprm)
{
	struct trace *trace;
	unsigned long flags;

	local_irq_save(flags);
	for_each_trace(trace)
		select_after_exec(trace);
	local_irq_restore(flags);
}

static const struct {
	const char *name;
	void *function;
} probes[] = {
	{ "sched_switch", on_switch },
	{ WAKING_TRACEPOINT, on_waking },
	{ "task_newtask", on_new_task },
	{ "sched_process_exec", on_exec },
};

static DEFINE_MUTEX(probes_mutex);
static unsigned int users;

/* The module's exit waits for probes that are still running. They find no trace. */
static void unregister_first(unsigned int count)
{
	while (count--)
		compat_tracepoint_unregister(probes[count].name, probes[count].function);
	capture_disable();
}

static int register_all(void)
{
	unsigned int i;
	int err;

	/* Registration takes any pointer. These make a wrong prototype stop the build. */
	check_trace_callback_type_sched_switch(on_switch);
	check_trace_callback_type_sched_waking(on_waking);
	check_trace_callback_type_task_newtask(on_new_task);
	check_trace_callback_type_sched_process_exec(on_exec);

	capture_enable();
	for (i = 0; i < ARRAY_SIZE(probes); i++) {
		err = compat_tracepoint_register(probes[i].name, probes[i].function);
		if (err) {
			unregister_first(i);
			return err;
		}
	}
	return 0;
}

int probes_get(void)
{
	int err;

	mutex_lock(&probes_mutex);
	err = users ? 0 : register_all();
	users += !err;
	mutex_unlock(&probes_mutex);
	return err;
}

void probes_put(void)
{
	mutex_lock(&probes_mutex);
	if (!--users)
		unregister_first(ARRAY_SIZE(probes));
	mutex_unlock(&probes_mutex);
}
