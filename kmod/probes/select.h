/* SPDX-License-Identifier: GPL-2.0 */
/* Which threads a trace follows. */
#ifndef OFFCPU_PROBES_SELECT_H
#define OFFCPU_PROBES_SELECT_H

#include "core/trace.h"

/* Resolves the configuration's IDs, in the caller's namespace. */
int select_init(struct trace *trace, const struct trace *earlier);
void select_deinit(struct trace *trace);

/* Adds the threads that are there already. The probes must be live. */
void select_existing(struct trace *trace, const struct trace *earlier);

/* The current thread has made @task, or has executed a program. Interrupts are off. */
void select_new(struct trace *trace, struct task_struct *task);
void select_after_exec(struct trace *trace);

#endif
