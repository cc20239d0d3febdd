// SPDX-License-Identifier: GPL-2.0
/*
 * No saved register has a fault's address, so it is noted as each fault begins, before it takes the
 * mmap lock. perf's software event does that on every architecture and kernel. x86's tracepoint is
 * far cheaper.
 */
#include "arch/user.h"
#include "compat/objects.h"
#include "compat/tracepoint.h"
#include "core/cpu_event.h"
#include "core/trace_list.h"
#include "faults.h"

/* Grows when a fault has been handled. */
static u32 count_handled(const struct task_struct *task)
{
	return task->min_flt + task->maj_flt;
}

/* In the thread that faults, with preemption off. */
static __always_inline void note_fault(struct trace *trace, unsigned long address,
				       struct pt_regs *regs)
{
	struct thread *thread = threads_find(&trace->threads, current);

	if (!thread)
		return;
	thread->fault_address = address;
	thread->fault_pc = instruction_pointer(regs);
	thread->faults_before = count_handled(current);
}

/*
 * Nothing reports a fault's end. It is over if it has been counted, or if the thread is at another
 * instruction. One that ended in a signal is not counted, but leaves its address in the task.
 */
bool faults_find(const struct thread *thread, struct task_struct *task, u64 *address)
{
	*address = thread->fault_address;
	return *address && thread->faults_before == count_handled(task) &&
	       thread->fault_pc == instruction_pointer(task_pt_regs(task)) &&
	       *address != arch_signalled_address(task);
}

#ifdef USE_FAULT_TRACEPOINT
#ifdef HAS_EVENTS_EXCEPTIONS
#include <trace/events/exceptions.h>
#else
#include <asm/trace/exceptions.h>
#endif

/* The exception has turned interrupts off, which keeps the traces alive. */
static void on_fault(void *unused, unsigned long address, struct pt_regs *regs, unsigned long code)
{
	struct trace *trace;

	for_each_trace(trace)
		note_fault(trace, address, regs);
}

static const struct probe probe = { "page_fault_user", on_fault };
static DEFINE_MUTEX(faults_mutex);
static unsigned int users;

/* A trace without the probe only gives no addresses. */
void faults_start(struct trace *trace, u32 cpu_starts)
{
	CHECK_PROBE(page_fault_user, on_fault);

	if (!(trace->config.flags & OFFCPU_OBJECTS) || trace->phase != TRACE_RUNNING ||
	    trace->faults.is_watching)
		return;
	mutex_lock(&faults_mutex);
	trace->faults.is_watching = users || !compat_probes_register(&probe, 1);
	users += trace->faults.is_watching;
	mutex_unlock(&faults_mutex);
}

void faults_stop(struct trace *trace)
{
	if (!trace->faults.is_watching)
		return;
	mutex_lock(&faults_mutex);
	if (!--users)
		compat_probes_unregister(&probe, 1);
	mutex_unlock(&faults_mutex);
}
#else
static void on_fault(struct perf_event *event, struct perf_sample_data *data, struct pt_regs *regs)
{
	note_fault(event->overflow_handler_context, compat_sample_address(data), regs);
}

void faults_start(struct trace *trace, u32 cpu_starts)
{
	struct perf_event_attr attributes = {
		.config = PERF_COUNT_SW_PAGE_FAULTS,
		.sample_period = 1,
		.exclude_kernel = 1,
	};
	struct perf_event *event;
	struct trace_cpu *local;
	int cpu;

	if (!(trace->config.flags & OFFCPU_OBJECTS) || trace->phase != TRACE_RUNNING ||
	    (trace->faults.is_watching && trace->faults.cpu_starts == cpu_starts))
		return;
	trace->faults.is_watching = true;
	trace->faults.cpu_starts = cpu_starts;
	/* An event dies when its CPU goes offline. A CPU without one only gives no addresses. */
	for_each_online_cpu(cpu) {
		local = per_cpu_ptr(trace->cpus, cpu);
		event = cpu_event_create(trace, &attributes, cpu, on_fault);
		if (IS_ERR(event))
			continue;
		cpu_event_destroy(&local->fault_event);
		local->fault_event = event;
	}
}

void faults_stop(struct trace *trace)
{
	int cpu;

	for_each_possible_cpu(cpu)
		cpu_event_destroy(&per_cpu_ptr(trace->cpus, cpu)->fault_event);
}
#endif
