/* SPDX-License-Identifier: GPL-2.0 */
/* Decides which waits get a record, and with what weight. Guarded like a thread's clocks. */
#ifndef OFFCPU_REDUCE_THRESHOLD_H
#define OFFCPU_REDUCE_THRESHOLD_H

#include "core/trace.h"

/* For a new slot that has its start time and its random state. */
void threshold_start(const struct trace *trace, struct thread *thread);

/* The threshold test: sets the weight, and returns whether the wait becomes a record. */
bool threshold_weigh_wait(const struct trace *trace, struct task_struct *task, struct wait *wait);

#endif
