/* SPDX-License-Identifier: GPL-2.0 */
/* A trace: one open of the device, with its filter, threads and rings. */
#ifndef OFFCPU_TRACE_H
#define OFFCPU_TRACE_H

#include <linux/mutex.h>
#include <linux/pid_namespace.h>
#include <linux/rculist.h>
#include <linux/wait.h>

#include "access.h"
#include "filter.h"
#include "quota.h"
#include "rate.h"
#include "ring.h"
#include "threads.h"

enum trace_phase {
	TRACE_NEW,
	TRACE_FAILED,
	TRACE_RUNNING,
	TRACE_ENDING, /* the end is fixed, and the probes clip waits to it */
	TRACE_DETACHED, /* nothing but the file can reach it */
};

/* A wait that has passed the threshold test. */
struct wait {
	struct offcpu_wait body;
	u64 end_ns;
	u64 age_ns; /* 0 if it began in the trace, or nobody knows when */
	struct thread *thread;
	bool has_waker;
};

/* Written by its CPU, with interrupts off. */
struct trace_cpu {
	struct ring *ring; /* NULL until the CPU has been online */
	u64 lost;
	u64 lost_ns;
	u64 over_rate;
	struct trace *pending; /* this trace, while wait awaits its capture */
	struct trace_cpu *next_pending;
	struct wait wait;

	struct perf_event *sampler; /* under trace->mutex */
	u64 sampled_ns;
	u64 lost_samples;
	u32 job; /* whose thread is running here; 0 for none */
	u64 waker_debt_ns; /* rations wakers' stacks */
};

struct trace {
	/* What each switch reads. */
	struct hlist_node node;
	u64 end_ns; /* U64_MAX until it is stopped or followed; 0 while it is being fixed */
	u64 threshold_ns;
	u64 max_wait_ns;
	u32 fast_states; /* those whose short waits need no more than adding up */
	bool has_extras; /* a switch has more to note than the time */
	bool sees_all; /* ns and owner are both NULL */
	bool is_plain; /* it sees all, and takes neither extras nor wakers' stacks */
	const struct cred *owner; /* the opener, whom the file pins; NULL for root */
	struct trace_cpu __percpu *cpus;
	struct offcpu_config config;
	struct thread_table threads;

	struct pid *reader; /* pins ns */
	struct pid_namespace *ns; /* NULL for the initial one */
	struct pid **targets; /* nr_pids processes, then nr_tids threads, each part sorted */
	struct quota *quota; /* NULL for root */
	u64 charged; /* to the quota: before the trace is in the list, or under the list's lock */
	struct filter filter;
	u64 period_ns;
	u64 seed;
	u64 latest_end_ns; /* while end_ns is being fixed */
	u64 start_ns; /* a follower's probes are live before it, and account nothing */
	u32 matched_processes;
	u32 matched_threads;
	u32 cpu_starts;

	struct mutex mutex; /* orders ioctls and reads; guards the next five */
	enum trace_phase phase;
	u32 cursor;
	bool saw_runnable;
	struct cpumask cpus_online; /* at the last look */
	u32 cpu_arrivals;

	struct rate rate ____cacheline_aligned;
};

/* The traces that the probes serve. They walk it with interrupts off. */
extern struct hlist_head traces;
#define for_each_trace(trace) hlist_for_each_entry_rcu_notrace(trace, &traces, node)

/*
 * Most of the time the list has one trace, and it is plain. Otherwise this is NULL. The probes
 * have a copy of their work for that case, with no loop and none of the tests that it would fail.
 */
extern struct trace __rcu *lone_trace;

int traces_init(void);
void traces_deinit(void);

extern wait_queue_head_t trace_readers;
/* In any context. */
void traces_wake_readers(void);

/* Returns an ERR_PTR() on failure. */
struct trace *trace_create(const struct cred *owner);
void trace_destroy(struct trace *trace);

/* These five are called under trace->mutex. */
int trace_start(struct trace *trace, const struct offcpu_config *config);
int trace_follow(struct trace *trace, struct trace *earlier, u64 start_ns);
int trace_status(struct trace *trace, struct offcpu_status *status);
int trace_stop(struct trace *trace);
u64 trace_fix_end(struct trace *trace);

/* Read the clock first: a time that has been accounted then never lies beyond the end. */
static __always_inline u64 trace_end(struct trace *trace)
{
	return READ_ONCE(trace->end_ns) ?: trace_fix_end(trace);
}

void trace_detach(struct trace *trace);

/* A ring, once there, stays until the trace is destroyed. */
struct ring *trace_ring(struct trace *trace, unsigned long cpu);

void trace_identify_slowly(const struct trace *trace, struct task_struct *task,
			   struct offcpu_task *id, bool allowed);

static __always_inline void trace_identify_plainly(struct task_struct *task, struct offcpu_task *id)
{
	id->pid = task->tgid;
	id->tid = task->pid;
	memcpy(id->comm, task->comm, OFFCPU_COMM_SIZE);
}

/* Names a task as the trace's reader may know it. Any context, as for access_allows(). */
static __always_inline void trace_identify(const struct trace *trace, struct task_struct *task,
					   struct offcpu_task *id)
{
	if (likely(trace->sees_all))
		trace_identify_plainly(task, id);
	else
		trace_identify_slowly(trace, task, id, access_allows(trace->owner, task));
}

/*
 * Tests the rule on a traced thread, as access_allows() does, and remembers the answer: for
 * wakers, which cannot ask, and for the thread's exit, when the mark has gone with its mm.
 */
static __always_inline bool trace_reaches(const struct trace *trace, struct thread *thread,
					  struct task_struct *task)
{
	if (likely(!trace->owner))
		return true;
	if (task->mm || !thread->out_of_reach)
		WRITE_ONCE(thread->out_of_reach, !access_is_owners(trace->owner, task));
	return !thread->out_of_reach;
}

/* Brings a thread's name up to date, for its totals. */
static inline void trace_rename(const struct trace *trace, struct thread *thread,
				struct task_struct *task)
{
	if (trace_reaches(trace, thread, task))
		memcpy(thread->id.comm, task->comm, OFFCPU_COMM_SIZE);
}

#endif
