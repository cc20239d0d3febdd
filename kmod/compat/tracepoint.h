/* SPDX-License-Identifier: GPL-2.0 */
/* The tracepoints that the module uses, with this kernel's prototypes. */
#ifndef OFFCPU_COMPAT_TRACEPOINT_H
#define OFFCPU_COMPAT_TRACEPOINT_H

#include "compat.h"
#include "prototype.h"

#include <linux/binfmts.h>
#include <trace/events/power.h>
#include <trace/events/sched.h>
#include <trace/events/task.h>

/* The parameters of sched_switch, and the two values that not every kernel passes. */
#if defined(HAS_SWITCH_PREV_STATE)
#define SWITCH_PARAMS \
	bool preempt, struct task_struct *prev, struct task_struct *next, unsigned int prev_state
#define SWITCH_ARGS preempt, prev, next, prev_state
#define SWITCH_PREEMPT preempt
#define SWITCH_PREV_STATE prev_state
#elif defined(HAS_SWITCH_PREEMPT)
#define SWITCH_PARAMS bool preempt, struct task_struct *prev, struct task_struct *next
#define SWITCH_ARGS preempt, prev, next
#define SWITCH_PREEMPT preempt
#define SWITCH_PREV_STATE compat_task_state(prev)
#else
#define SWITCH_PARAMS struct task_struct *prev, struct task_struct *next
#define SWITCH_ARGS prev, next
#define SWITCH_PREEMPT (preempt_count() & PREEMPT_ACTIVE)
#define SWITCH_PREV_STATE compat_task_state(prev)
#endif

/* sched_wakeup lost its second parameter in the change that added sched_waking. */
#ifdef HAS_SCHED_WAKING
#define WAKEUP_PARAMS struct task_struct *task
#else
#define WAKEUP_PARAMS struct task_struct *task, int success
#endif

#ifdef HAS_NEWTASK_U64
#define NEWTASK_PARAMS struct task_struct *task, u64 clone_flags
#else
#define NEWTASK_PARAMS struct task_struct *task, unsigned long clone_flags
#endif

#ifdef HAS_NAPI_POLL_BUDGET
#define NAPI_POLL_PARAMS struct napi_struct *napi, int work, int budget
#else
#define NAPI_POLL_PARAMS struct napi_struct *napi
#endif

#ifdef HAS_BLOCK_ERROR_STATUS
#define BLOCK_ERROR blk_status_t
#else
#define BLOCK_ERROR int
#endif

struct probe {
	const char *name;
	void *function;
};

/* All or none. A probe may still be running when it has been unregistered. */
int compat_probes_register(const struct probe *probes, unsigned int count);
void compat_probes_unregister(const struct probe *probes, unsigned int count);

/* Where a wakeup was seen. */
enum wakeup_context {
	WAKEUP_IN_WAKER, /* in the waker's own context */
	WAKEUP_FALLBACK_IN_WAKER, /* the same, at sched_wakeup: the kprobe may have seen it */
	WAKEUP_FALLBACK_ELSEWHERE, /* at sched_wakeup, and current is not the waker */
};

/* Calls @probe at each wakeup, from sched_waking or whatever stands in for it. */
int compat_waking_register(void (*probe)(void *context, struct task_struct *task));
void compat_waking_unregister(void (*probe)(void *context, struct task_struct *task));

/* While that probe is called from a kprobe, the registers on entry to the probed function. */
#ifdef USE_SCHED_WAKING
static inline const struct pt_regs *compat_probed_regs(void)
{
	return NULL;
}
#else
const struct pt_regs *compat_probed_regs(void);
#endif

/* The first argument of that probe. */
static inline enum wakeup_context compat_wakeup_context(void *context)
{
#ifdef USE_SCHED_WAKING
	return WAKEUP_IN_WAKER;
#else
	return (unsigned long)context;
#endif
}

#endif
