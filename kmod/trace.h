/* SPDX-License-Identifier: GPL-2.0 */
/* The data of a trace, which is one open of the device. lifecycle.h has its operations. */
#ifndef OFFCPU_TRACE_H
#define OFFCPU_TRACE_H

#include <linux/cred.h>
#include <linux/mutex.h>
#include <linux/pid_namespace.h>

#include "filter.h"
#include "rare.h"
#include "rate.h"
#include "ring.h"
#include "threads.h"
#include "user_limits.h"

enum trace_phase {
	TRACE_NEW,
	TRACE_FAILED,
	TRACE_RUNNING,
	TRACE_ENDING, /* the end is fixed, and the probes clip waits to it */
	TRACE_DETACHED, /* only the file refers to it */
};

/* A wait that has passed the threshold test. */
struct wait {
	struct offcpu_wait body;
	u64 end_ns;
	u64 age_ns; /* 0 if it began in the trace, or nobody knows when */
	struct thread *thread;
	bool has_waker;
	bool for_chains; /* given by the caller: it becomes a record even without a weight */
	bool may_be_summed; /* it is captured for its proof, and has not had the threshold test */
	bool is_late; /* for OFFCPU_RECORD_LATE_WAIT */
	/* Copies, because a late second waker can still write to the thread's own. */
	bool has_sender;
	struct offcpu_waker waker;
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
	u64 waker_stacks_due_ns; /* limits the time spent on wakers' stacks */
	u64 proofs_due_ns; /* the same, for the proofs of summed sleeps */

	struct collector *collector; /* with OFFCPU_OBJECTS; set before ring is */
	struct interpreter_cpu *interpreter; /* with OFFCPU_WALKS; set before ring is */
	struct batch *batches; /* with OFFCPU_REQUESTS; set before ring is */
	struct perf_event *fault_event; /* under trace->mutex */

	u64 next_instant_ns; /* the first that this CPU has not passed */
	u64 instant_ns; /* the last that it has */
	struct hrtimer timer; /* started and cancelled under trace->mutex */
	struct trace *timer_trace;
};

/* See instants.c. */
struct instants {
	u64 next_ns;
	u64 last_ns;
	u64 seed;
	u32 period_ns;
	u32 passed; /* since the period was last judged */
	atomic_t records; /* in that time */
	bool has_timers; /* these two are under trace->mutex */
	u32 cpu_starts; /* when the timers were started */
};

/* See overdue.c. */
struct overdue {
	u64 from_ns, to_ns; /* this pass takes the sleeps that became overdue in between */
	u32 cursor;
};

/* See requests/. */
struct requests {
	struct connections *connections; /* or NULL; traces that follow each other share them */
	u64 swept_ns; /* these two are under trace->mutex */
	u32 cursor; /* of read(), over the batches of all CPUs */
};

struct trace {
	/* What each switch reads. */
	struct hlist_node node;
	u64 end_ns; /* U64_MAX until it is stopped or followed; 0 while it is being fixed */
	u64 short_ns; /* a wait below this is sampled, whatever else it is like */
	u32 fast_states; /* those in which a whole wait passes every filter */
	bool has_extras; /* a switch has more to note than the time */
	bool uses_global_ids; /* ns and owner are both NULL */
	bool allows_fast_path; /* global IDs, no extras and no wakers' stacks */
	const struct cred *owner; /* the opener, whom the file pins; NULL for root */
	struct trace_cpu __percpu *cpus;
	struct offcpu_config config;
	struct thread_table threads;

	u64 threshold_ns;
	u64 max_wait_ns;
	struct rare *rare;
	atomic_t *running; /* with OFFCPU_PARALLELISM; see parallelism.c */
	struct spare *spare; /* or NULL */
	bool is_follower;
	struct pid *reader; /* pins ns */
	struct pid_namespace *ns; /* NULL for the initial one */
	struct pid **targets; /* nr_pids processes, then nr_tids threads, each part sorted */
	struct user_limits *limits; /* NULL for root */
	u64 charged; /* bytes, to the user's limit */
	struct filter filter;
	struct walk_table *walks; /* with OFFCPU_WALKS */
	struct known_stacks *known_stacks; /* or NULL */
	struct requests requests;
	u64 period_ns;
	u64 seed;
	u64 latest_end_ns; /* while end_ns is being fixed */
	u64 start_ns; /* a follower's probes are live before it, and account nothing */
	u32 matched_processes;
	u32 matched_threads;
	u32 cpu_starts;

	struct mutex mutex; /* orders ioctls and reads; guards the rest of this group */
	enum trace_phase phase;
	struct scratch *scratch; /* for read() */
	struct collector *collector; /* for sleepers, with OFFCPU_OBJECTS */
	struct overdue overdue;
	u32 cursor;
	bool saw_runnable;
	struct cpumask cpus_online; /* at the last OFFCPU_IOC_STATUS */
	u32 cpu_arrivals;
	bool watches_faults;
	u32 faults_cpu_starts; /* when the events for faults were made */
	u64 lost_at_end; /* open waits that did not fit their record */
	u64 lost_at_end_ns;

	struct rate rate ____cacheline_aligned;
	struct instants instants ____cacheline_aligned;
};

#endif
