/* SPDX-License-Identifier: GPL-2.0 */
/* Writes records to the rings. */
#ifndef OFFCPU_CAPTURE_CAPTURE_H
#define OFFCPU_CAPTURE_CAPTURE_H

#include "record.h"

/* Records local->wait, which is the current thread's. Interrupts are off. Without @leaf it has no stacks. */
void capture_wait(struct trace_cpu *local, const struct leaf *leaf);

/* Records the current thread where an interrupt found it. Returns whether there was room. */
bool capture_sample(struct trace *trace, const struct offcpu_sample *sample, struct pt_regs *regs,
		    u64 now);

/* Records the stacks of the waker that @sleeper has just been given. Interrupts are off. */
void capture_wakeup(struct trace *trace, const struct thread *sleeper, u32 kind, u64 now);

/*
 * The records of "Chains" in offcpu.h, with interrupts off. All but the first are of the current
 * thread, and @child is one that it has just made. Without @regs there are no stacks.
 */
void capture_instant(struct trace *trace, u64 period_ns, u64 time_ns);
void capture_running(struct trace *trace, struct pt_regs *regs, u64 from_ns, u64 until_ns);
void capture_birth(struct trace *trace, struct task_struct *child);
void capture_exec(struct trace *trace);

/* The records of "Requests" in offcpu.h, with interrupts off. capture_traffic() says if it had room. */
bool capture_traffic(struct trace *trace, const struct process_note *process,
		     const struct offcpu_traffic *traffic, const u32 *lengths, u64 now);
void capture_served(struct trace *trace, const struct process_note *process,
		    const struct offcpu_request *request, const struct offcpu_call *call, u64 now);

/* The record of "Disks" in offcpu.h, with interrupts off. */
void capture_disk(struct trace *trace, const struct process_note *owner, bool is_kernel,
		  const struct offcpu_disk *disk, u64 now);

/* The current thread wakes @sleeper, in a trace with instants and sums. Interrupts are off. */
void capture_wakers_sum(struct trace *trace, const struct thread *sleeper, u64 now);

/* Records the current thread's totals, and frees its slot. Interrupts are off. */
void capture_totals(struct trace *trace, struct thread *thread);

#endif
