/* SPDX-License-Identifier: GPL-2.0 */
/* The address of the page fault that a thread waits in. */
#ifndef OFFCPU_OBJECTS_FAULTS_H
#define OFFCPU_OBJECTS_FAULTS_H

#include "core/trace.h"

/*
 * Watches every online CPU, if the trace wants objects and @cpu_starts is not what it was at the
 * last call. Both are called as sampler_start() and sampler_stop() are. A handler may still be
 * running after the stop, with preemption off.
 */
void faults_start(struct trace *trace, u32 cpu_starts);
void faults_stop(struct trace *trace);

/* @task is asleep outside any system call. It is current, or is held by its pi_lock. */
bool faults_find(const struct thread *thread, struct task_struct *task, u64 *address);

#endif
