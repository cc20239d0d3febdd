/* SPDX-License-Identifier: GPL-2.0 */
/* How many CPUs run each job, for OFFCPU_PARALLELISM. */
#ifndef OFFCPU_PROBES_PARALLELISM_H
#define OFFCPU_PROBES_PARALLELISM_H

#include "core/trace.h"

/* The bytes that trace->running needs. 0 for a trace that does not count. */
size_t parallelism_size(const struct offcpu_config *config);

/* Interrupts are off for these two. @task, which this CPU now runs, is NULL if it is not traced. */
void parallelism_note_running(struct trace *trace, const struct task_struct *task);
/* Of this CPU's job. 0 for a trace that does not count. */
u32 parallelism_count(struct trace *trace);

#endif
