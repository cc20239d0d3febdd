/* SPDX-License-Identifier: GPL-2.0 */
/* On-CPU samples. */
#ifndef OFFCPU_SAMPLER_H
#define OFFCPU_SAMPLER_H

#include "trace.h"

/* Under trace->mutex, or with no other user of the trace. No sample is under way after a stop. */
int sampler_start(struct trace *trace, u64 period_ns);
void sampler_stop(struct trace *trace);

/* Notes whose job this CPU now runs. @task is NULL if it is not traced. Interrupts are off. */
static inline void sampler_note_running(struct trace *trace, const struct task_struct *task)
{
	u32 job = task && trace->config.scope == OFFCPU_SCOPE_SYSTEM ? task->tgid : !!task;

	WRITE_ONCE(this_cpu_ptr(trace->cpus)->job, job);
}

#endif
