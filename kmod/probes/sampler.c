// SPDX-License-Identifier: GPL-2.0
/* Samples running threads from perf's cpu-clock, a timer that needs no PMU. */
#include "capture/capture.h"
#include "core/cpu_event.h"
#include "core/end_time.h"
#include "parallelism.h"
#include "sampler.h"
#include "unprivileged/identity.h"

/*
 * A timer that is late, behind disabled interrupts or a hypervisor, skips the ticks
 * that it has missed. Those in which this thread was running are its own.
 */
static u64 sample_weight(const struct trace *trace, const struct thread *thread, u64 last, u64 now)
{
	s64 gap = now - max(last, thread->since_ns);
	u64 period = trace->sampler.period_ns;

	return gap > 0 ? max_t(u64, div64_u64(gap + period / 2, period), 1) * period : period;
}

/* In the timer's interrupt, on PREEMPT_RT too. */
static void on_tick(struct perf_event *event, struct perf_sample_data *data, struct pt_regs *regs)
{
	struct trace *trace = event->overflow_handler_context;
	struct trace_cpu *local = this_cpu_ptr(trace->cpus);
	struct thread *thread = threads_find(&trace->threads, current);
	u64 last = local->sampler.last_ns, now = ktime_get_mono_fast_ns();
	struct offcpu_sample sample = { 0 };

	local->sampler.last_ns = now;
	/* A thread that was running when the trace began may never switch. */
	parallelism_note_running(trace, thread ? current : NULL);
	if (!thread || now <= trace->start_ns || now > trace_end(trace) ||
	    !filter_passes(&trace->filter, current) ||
	    !identity_check_access(trace, thread, current))
		return;
	thread->matched = true;
	sample.weight_ns = sample_weight(trace, thread, last, now);
	sample.parallelism = parallelism_count(trace);
	if (!capture_sample(trace, &sample, regs, now))
		WRITE_ONCE(local->sampler.lost, local->sampler.lost + 1);
}

void sampler_stop(struct trace *trace)
{
	int cpu;

	for_each_possible_cpu(cpu)
		cpu_event_destroy(&per_cpu_ptr(trace->cpus, cpu)->sampler.event);
}

int sampler_start(struct trace *trace, u64 period_ns)
{
	struct perf_event_attr attributes = {
		.config = PERF_COUNT_SW_CPU_CLOCK,
		.sample_period = period_ns,
	};
	struct perf_event *event;
	struct trace_cpu *local;
	int cpu;

	if (trace->phase < TRACE_RUNNING || trace->phase == TRACE_DETACHED ||
	    period_ns < OFFCPU_MIN_PERIOD_NS || period_ns > NSEC_PER_SEC ||
	    (trace->sampler.period_ns && period_ns != trace->sampler.period_ns))
		return -EINVAL;
	if (trace->owner && period_ns < OFFCPU_USER_MIN_PERIOD_NS)
		return -EDQUOT;
	trace->sampler.period_ns = period_ns;
	/* An event dies when its CPU goes offline, and gives no sign of it. */
	for_each_online_cpu(cpu) {
		local = per_cpu_ptr(trace->cpus, cpu);
		cpu_event_destroy(&local->sampler.event);
		if (!filter_allows_timer(&trace->filter, cpu))
			continue;
		event = cpu_event_create(trace, &attributes, cpu, on_tick);
		if (!IS_ERR(event))
			local->sampler.event = event;
		else if (PTR_ERR(event) != -ENODEV)
			return PTR_ERR(event);
	}
	return 0;
}
