/* SPDX-License-Identifier: GPL-2.0 */
/* The instants that all of a trace's threads share. "Chains" in offcpu.h says what they are for. */
#ifndef OFFCPU_PROBES_INSTANTS_H
#define OFFCPU_PROBES_INSTANTS_H

#include "core/trace.h"

/* Before the probes can see the trace. */
void instants_init(struct trace *trace);
/* Under trace->mutex. The first starts a timer on each online CPU that lacks one. */
void instants_start_timers(struct trace *trace, u32 cpu_starts);
void instants_stop_timers(struct trace *trace);

void instants_pass(struct trace *trace, struct trace_cpu *local, struct thread *running,
		   struct pt_regs *regs, u64 now);

/*
 * Brings this CPU up to @now, with interrupts off. @running is the current thread's slot, or NULL.
 * @regs is NULL outside the timer's interrupt.
 */
static __always_inline void instants_catch_up(struct trace *trace, struct trace_cpu *local,
					      struct thread *running, struct pt_regs *regs, u64 now)
{
	if (unlikely(now >= local->instants.next_ns))
		instants_pass(trace, local, running, regs, now);
}

#endif
