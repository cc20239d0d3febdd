/* SPDX-License-Identifier: GPL-2.0 */
/* The tracepoints that the module uses, with this kernel's prototypes. */
#ifndef OFFCPU_COMPAT_TRACEPOINT_H
#define OFFCPU_COMPAT_TRACEPOINT_H

#include "compat.h"

#include <linux/binfmts.h>
#include <trace/events/sched.h>
#include <trace/events/task.h>

/* The parameters of sched_switch, and the two values that not every kernel passes. */
#if defined(HAS_SWITCH_PREV_STATE)
#define SWITCH_PARAMS \
	bool preempt, struct task_struct *prev, struct task_struct *next, unsigned int prev_state
#define SWITCH_PREEMPT preempt
#define SWITCH_PREV_STATE prev_state
#elif defined(HAS_SWITCH_PREEMPT)
#define SWITCH_PARAMS bool preempt, struct task_struct *prev, struct task_struct *next
#define SWITCH_PREEMPT preempt
#define SWITCH_PREV_STATE compat_task_state(prev)
#else
#define SWITCH_PARAMS struct task_struct *prev, struct task_struct *next
#define SWITCH_PREEMPT (preempt_count() & PREEMPT_ACTIVE)
#define SWITCH_PREV_STATE compat_task_state(prev)
#endif

#ifdef HAS_NEWTASK_U64
#define NEWTASK_PARAMS struct task_struct *task, u64 clone_flags
#else
#define NEWTASK_PARAMS struct task_struct *task, unsigned long clone_flags
#endif

#ifdef HAS_SCHED_WAKING
#define WAKING_TRACEPOINT "sched_waking"
#define WAKING_PARAMS struct task_struct *task

static inline bool compat_in_wakers_context(const struct task_struct *task)
{
	return true;
}
#else
#define WAKING_TRACEPOINT "sched_wakeup"
#define WAKING_PARAMS struct task_struct *task, int success
#define check_trace_callback_type_sched_waking check_trace_callback_type_sched_wakeup

/*
 * A wakeup across caches is handed to the sleeper's CPU, and sched_wakeup fires
 * there: in an interrupt, in the idle loop or in the migration thread.
 */
static inline bool compat_in_wakers_context(const struct task_struct *task)
{
	if (task_cpu(task) != smp_processor_id())
		return true;
	return !hardirq_count() && (in_serving_softirq() || !(current->flags & PF_KTHREAD));
}
#endif

/* Before gcc 5 a wrong prototype is a warning that no option can single out. */
#if defined(__clang__) || __GNUC__ >= 5
#pragma GCC diagnostic error "-Wincompatible-pointer-types"
#endif

int compat_tracepoint_register(const char *name, void *probe);
void compat_tracepoint_unregister(const char *name, void *probe);

#endif
