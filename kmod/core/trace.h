/* SPDX-License-Identifier: GPL-2.0 */
/* The data of a trace, which is one open of the device. control/lifecycle.h has its operations. */
#ifndef OFFCPU_CORE_TRACE_H
#define OFFCPU_CORE_TRACE_H

#include <linux/cred.h>
#include <linux/mutex.h>
#include <linux/pid_namespace.h>

#include "features.h"
#include "filter.h"
#include "ring.h"
#include "threads.h"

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

	/* These three exist only if the configuration needs them. They are set before ring is. */
	struct collector *collector;
	struct interpreter_cpu *interpreter;
	struct batch *batches;

	struct instants_cpu instants;
	struct sampler_cpu sampler;
	struct perf_event *fault_event; /* under trace->mutex */
	u32 job; /* whose thread is running here, for OFFCPU_PARALLELISM; 0 for none */
	u64 waker_stacks_due_ns; /* limits the time spent on wakers' stacks */
	u64 proofs_due_ns; /* limits the time spent on the proofs of summed sleeps */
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
	u64 seed;
	u64 start_ns; /* a follower's probes are live before this time, and account nothing */
	u64 latest_end_ns; /* while end_ns is being fixed */
	bool is_follower;
	struct pid *reader; /* pins ns */
	struct pid_namespace *ns; /* NULL for the initial one */
	struct user_limits *limits; /* NULL for root */
	u64 charged; /* bytes, to the user's limit */
	struct series *series; /* owns what outlives this trace; NULL before the start */

	struct filter filter;
	struct selection selection;
	struct sampler sampler;
	struct requests requests;
	struct rare *rare;
	atomic_t *running; /* with OFFCPU_PARALLELISM; see probes/parallelism.c */
	struct walk_table *walks; /* with OFFCPU_WALKS */
	struct known_stacks *known_stacks; /* NULL for none; the series owns them */
	struct disks *disks; /* the same */

	struct mutex mutex; /* orders ioctls and reads; guards the rest of this group */
	enum trace_phase phase;
	struct scratch *scratch; /* for read() */
	struct collector *collector; /* for sleepers, with OFFCPU_OBJECTS */
	struct overdue overdue;
	struct finish finish;
	struct faults faults;
	struct hotplug hotplug;

	struct rate rate ____cacheline_aligned;
	struct instants instants ____cacheline_aligned;
};

/* A thread has totals if it has passed the filter at some time. */
static inline bool trace_wants_totals(const struct trace *trace, const struct thread *thread,
				      struct task_struct *task)
{
	return thread->matched || filter_passes(&trace->filter, task);
}

#endif
