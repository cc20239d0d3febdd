/* SPDX-License-Identifier: GPL-2.0 */
/* Gives old kernels the small things that the rest of the module takes for granted. */
#ifndef OFFCPU_COMPAT_H
#define OFFCPU_COMPAT_H

#include <linux/cgroup.h>
#include <linux/hardirq.h>
#include <linux/hrtimer.h>
#include <linux/irq_work.h>
#include <linux/mm.h>
#include <linux/poll.h>
#include <linux/rcupdate.h>
#include <linux/sched.h>
#include <linux/security.h>
#include <linux/version.h>

#include "offcpu-features.h"
#include "offcpu.h"

#ifdef HAS_SCHED_HEADERS
#include <linux/sched/clock.h>
#include <linux/sched/coredump.h>
#include <linux/sched/loadavg.h>
#include <linux/sched/signal.h>
#include <linux/sched/task.h>
#include <linux/sched/task_stack.h>
#endif

#ifdef HAS_NOSPEC
#include <linux/nospec.h>
#else
#define array_index_nospec(index, size) (index)
#endif

#ifdef HAS_EXEC_STATE
#include <linux/sched/exec_state.h>
#endif

#if (!defined(CONFIG_X86_64) && !defined(CONFIG_ARM64)) || defined(CONFIG_CPU_BIG_ENDIAN)
#error "offcpu runs on x86-64 and little-endian arm64 only"
#endif
#if !defined(CONFIG_TRACEPOINTS) || !defined(CONFIG_STACKTRACE) || !defined(CONFIG_PERF_EVENTS)
#error "offcpu needs a kernel with CONFIG_TRACEPOINTS, CONFIG_STACKTRACE and CONFIG_PERF_EVENTS"
#endif

/* In these, copy_from_user_nmi() takes vmap_area_lock, whose holder we may have interrupted. */
#if defined(CONFIG_X86_64) && defined(CONFIG_HARDENED_USERCOPY) && \
	LINUX_VERSION_CODE >= KERNEL_VERSION(5, 19, 0) &&          \
	LINUX_VERSION_CODE < KERNEL_VERSION(5, 19, 14)
#error "offcpu could deadlock this kernel: update it to 5.19.14 or later"
#endif

#if defined(CONFIG_PREEMPT_NOTIFIERS) && !defined(FORCE_IRQ_WORK)
#define USE_PREEMPT_NOTIFIER
#endif

#if defined(HAS_SCHED_WAKING) && !defined(FORCE_KPROBE_WAKER)
#define USE_SCHED_WAKING
#elif !defined(CONFIG_X86_64)
#error "the kprobe waker is for x86-64 only"
#endif

#if defined(CONFIG_X86_64) && defined(HAS_ONE_IDT) && !defined(FORCE_FAULT_EVENT)
#define USE_FAULT_TRACEPOINT
#endif

#ifndef READ_ONCE
#define READ_ONCE(x) ACCESS_ONCE(x)
#define WRITE_ONCE(x, value) (ACCESS_ONCE(x) = (value))
#endif

#ifndef OPTIMIZER_HIDE_VAR
#define OPTIMIZER_HIDE_VAR(var) asm("" : "+r"(var))
#endif

#ifndef U64_MAX
#define U64_MAX (~0ULL)
#endif

#ifndef HAS_POLL_T
#define __poll_t unsigned int
#ifndef EPOLLIN
#define EPOLLIN POLLIN
#define EPOLLRDNORM POLLRDNORM
#endif
#endif

/* ktime_get() would spin for ever in a wakeup that the timekeeping code itself makes. */
#ifndef HAS_MONO_FAST
#error "offcpu needs ktime_get_mono_fast_ns(): Linux 3.17, or an updated EL7"
#endif

#if defined(CONFIG_PREEMPT_NOTIFIERS) && !defined(HAS_PREEMPT_NOTIFIER_INC)
static inline void preempt_notifier_inc(void)
{
}

static inline void preempt_notifier_dec(void)
{
}
#endif

/* States and flags that a kernel lacks are never set in it. */
#ifndef TASK_NOLOAD
#define TASK_NOLOAD 0
#endif
#ifndef TASK_PARKED
#define TASK_PARKED 0
#endif
#ifndef TASK_RTLOCK_WAIT
#define TASK_RTLOCK_WAIT 0
#endif
#ifndef TASK_FROZEN
#define TASK_FROZEN 0
#endif
#ifndef TASK_NEW
#define TASK_NEW 0
#endif
#ifndef PF_IO_WORKER
#define PF_IO_WORKER 0
#endif
#ifndef PF_USER_WORKER
#define PF_USER_WORKER 0
#endif

static inline unsigned int compat_task_state(const struct task_struct *task)
{
#ifdef HAS_TASK_STATE_RENAMED
	return READ_ONCE(task->__state);
#else
	return READ_ONCE(task->state);
#endif
}

static inline bool compat_task_on_cpu(const struct task_struct *task)
{
#ifdef CONFIG_SMP
	return READ_ONCE(task->on_cpu);
#else
	return task == current;
#endif
}

/* Whether the scheduler may run the task without a wakeup. */
static inline bool compat_task_runnable(const struct task_struct *task)
{
#ifdef HAS_SCHED_DELAYED
	if (READ_ONCE(task->se.sched_delayed))
		return false;
#endif
	return READ_ONCE(task->on_rq);
}

/* How long a task has been off the CPU, from the scheduler's statistics. 0 if unknown. */
static inline u64 compat_task_age(struct task_struct *task)
{
#ifdef CONFIG_SCHEDSTATS
	u64 arrived = READ_ONCE(task->sched_info.last_arrival);
	s64 age = cpu_clock(task_cpu(task)) - arrived;

	/* Only the fair class notes how long the last run was. */
	if (task->policy == SCHED_NORMAL || task->policy == SCHED_BATCH)
		age -= task->se.sum_exec_runtime - task->se.prev_sum_exec_runtime;
	return arrived && age > 0 ? age : 0;
#else
	return 0;
#endif
}

/*
 * The inode of the task's cgroup in the v2 hierarchy, or 0. With @ancestor, that
 * if the task lies below it. Under rcu_read_lock().
 */
static inline u64 compat_task_cgroup(struct task_struct *task, u64 ancestor)
{
#ifdef HAS_CGROUP_V2
	struct cgroup_subsys_state *css = &task_css_set(task)->dfl_cgrp->self;
	/* Interrupts are off, and a user can nest thousands. */
	unsigned int steps = OFFCPU_MAX_CGROUP_DEPTH;

	while (css && ancestor && cgroup_ino(css->cgroup) != ancestor)
		css = steps-- ? css->parent : NULL;
	return css ? cgroup_ino(css->cgroup) : 0;
#else
	return 0;
#endif
}

/* Changes when the current task executes a program. */
static inline u64 compat_current_exec_id(void)
{
#ifdef HAS_EXEC_ID_IN_EXTENSION
	return current->task_struct_rh->self_exec_id;
#else
	return current->self_exec_id;
#endif
}

/* Changes when the task moves in any hierarchy, of either version. It is a kernel address. */
static inline unsigned long compat_task_cgroups_id(struct task_struct *task)
{
#ifdef CONFIG_CGROUPS
	return (unsigned long)rcu_access_pointer(task->cgroups);
#else
	return 0;
#endif
}

/*
 * Under rcu_read_lock(), for a task that keeps its mm. Where the flag is in the mm, an exiting
 * thread that has dropped its mm counts as dumpable: it has no memory left to show.
 */
static inline bool compat_task_dumpable(struct task_struct *task)
{
#if defined(HAS_EXEC_STATE)
	struct task_exec_state *state = rcu_dereference(task->exec_state);

	return state && READ_ONCE(state->dumpable) == TASK_DUMPABLE_OWNER;
#elif defined(MMF_DUMP_SECURELY)
	/* Here get_dumpable() is not exported. */
	return !task->mm || (READ_ONCE(task->mm->flags) & MMF_DUMPABLE_MASK) == SUID_DUMP_USER;
#else
	return !task->mm || get_dumpable(task->mm) == SUID_DUMP_USER;
#endif
}

/* Whether the kernel is locked down for confidentiality. May sleep. */
static inline bool compat_locked_down(void)
{
#ifdef HAS_LOCKDOWN
	return security_locked_down(LOCKDOWN_PERF);
#else
	return false;
#endif
}

#if defined(HAS_THREAD_FAULT_SIGNAL)
#define FAULT_SIGNAL (current->thread.sig_on_uaccess_err)
#elif defined(HAS_INFO_FAULT_SIGNAL)
#define FAULT_SIGNAL (current_thread_info()->sig_on_uaccess_error)
#endif

#ifndef __flatten
#define __flatten __attribute__((flatten))
#endif

/* In an emulated vsyscall any fault sends SIGSEGV, one of ours too. Returns the old setting. */
static inline bool compat_set_fault_signal(bool on)
{
#ifdef FAULT_SIGNAL
	bool was = FAULT_SIGNAL;

	FAULT_SIGNAL = on;
	return was;
#else
	return false;
#endif
}

static inline unsigned long compat_total_pages(void)
{
#ifdef HAS_TOTALRAM_FUNCTION
	return totalram_pages();
#else
	return totalram_pages;
#endif
}

/* A timer that stays on its CPU and runs in the interrupt itself, on PREEMPT_RT too. */
#ifdef HAS_HRTIMER_HARD
#define COMPAT_HRTIMER_MODE HRTIMER_MODE_ABS_PINNED_HARD
#else
#define COMPAT_HRTIMER_MODE HRTIMER_MODE_ABS_PINNED
#endif

static inline void compat_hrtimer_setup(struct hrtimer *timer,
					enum hrtimer_restart (*function)(struct hrtimer *))
{
#ifdef HAS_HRTIMER_SETUP
	hrtimer_setup(timer, function, CLOCK_MONOTONIC, COMPAT_HRTIMER_MODE);
#else
	hrtimer_init(timer, CLOCK_MONOTONIC, COMPAT_HRTIMER_MODE);
	timer->function = function;
#if defined(CONFIG_PREEMPT_RT_FULL) && !defined(HAS_HRTIMER_HARD)
	timer->irqsafe = 1;
#endif
#endif
}

/* Waits for every section of code that runs with interrupts or preemption off. */
static inline void compat_synchronize_atomic(void)
{
#ifdef HAS_SYNCHRONIZE_SCHED
	synchronize_sched();
#else
	synchronize_rcu();
#endif
}

/* RCU's read lock, for code that has interrupts off. From 4.20 that alone holds up a grace period. */
#ifdef HAS_SYNCHRONIZE_SCHED
#define compat_rcu_lock_atomic rcu_read_lock
#define compat_rcu_unlock_atomic rcu_read_unlock
#else
#define compat_rcu_lock_atomic barrier
#define compat_rcu_unlock_atomic barrier
#endif

#ifndef USE_PREEMPT_NOTIFIER
/* An irq_work that runs in the interrupt itself, on PREEMPT_RT too. */
static inline void compat_init_hard_irq_work(struct irq_work *work, void (*fn)(struct irq_work *))
{
#ifdef IRQ_WORK_INIT_HARD
	*work = IRQ_WORK_INIT_HARD(fn);
#else
	init_irq_work(work, fn);
#if defined(CONFIG_PREEMPT_RT) || defined(CONFIG_PREEMPT_RT_FULL)
#error "this real-time kernel has no preempt notifiers and no IRQ_WORK_INIT_HARD"
#endif
#endif
}
#endif

#endif
