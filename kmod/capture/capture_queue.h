/* SPDX-License-Identifier: GPL-2.0 */
/* Has a wait recorded once its thread is the current one. */
#ifndef OFFCPU_CAPTURE_CAPTURE_QUEUE_H
#define OFFCPU_CAPTURE_CAPTURE_QUEUE_H

#include "core/trace.h"

void capture_init(void);
void capture_deinit(void);

/* Enable before the first capture_request(), and disable after the last capture has run. */
void capture_enable(void);
void capture_disable(void);

/* Has local->wait recorded as soon as @next is the current thread. Under the run-queue lock. */
void capture_request(struct trace *trace, struct trace_cpu *local, struct task_struct *next);

/* Records, without stacks, the waits whose capture has not come by the next switch. */
#ifdef USE_PREEMPT_NOTIFIER
static inline void capture_flush_late(void)
{
}
#else
void capture_flush_late(void);
#endif

#endif
