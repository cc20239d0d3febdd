/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The state that each feature keeps inside a trace, or inside a trace's part for one CPU. The comment on
 * each struct names the file that it belongs to. Large state is allocated, and defined beside its code.
 */
#ifndef OFFCPU_CORE_FEATURES_H
#define OFFCPU_CORE_FEATURES_H

#include <linux/atomic.h>
#include <linux/cpumask.h>
#include <linux/hrtimer.h>
#include <linux/spinlock.h>

/* objects/faults.c. Under trace->mutex. */
struct faults {
	bool is_watching;
	u32 cpu_starts; /* the count of CPU starts when the perf events were made */
};

/* reduce/rate.c */
struct rate {
	atomic64_t demand_ns;
	atomic_t records;
	raw_spinlock_t lock; /* only ever tried; guards the rest, and the threshold */
	u64 window_ns;
	u64 max_threshold_ns;
};

/* requests/ */
struct requests {
	struct connections *connections; /* NULL for none; the series owns them */
	u64 swept_ns; /* these two are under trace->mutex */
	u32 cursor; /* of read(), over the batches of all CPUs */
};

/* probes/instants.c */
struct instants {
	u64 next_ns;
	u64 last_ns;
	u64 seed;
	u32 period_ns;
	u32 passed; /* instants since the period was last judged */
	atomic_t records; /* in that time */
	bool has_timers; /* these two are under trace->mutex */
	u32 cpu_starts; /* the count of CPU starts when the timers were started */
};

struct instants_cpu {
	u64 next_ns; /* the first instant that this CPU has not passed */
	u64 last_ns; /* the last that it has passed */
	struct hrtimer timer; /* started and cancelled under trace->mutex */
	struct trace *trace;
};

/* probes/sampler.c */
struct sampler {
	u64 period_ns; /* 0 until the first OFFCPU_IOC_SAMPLE */
};

struct sampler_cpu {
	struct perf_event *event; /* under trace->mutex */
	u64 last_ns;
	u64 lost;
};

/* probes/select.c */
struct selection {
	struct pid **targets; /* nr_pids processes, then nr_tids threads, each part sorted */
	u32 matched_processes; /* at the start */
	u32 matched_threads;
};

/* control/hotplug.c */
struct hotplug {
	u32 prepared; /* CPUs that have begun to start; under the registry's mutex */
	u32 arrived; /* CPUs that were then seen online; this and the mask are under trace->mutex */
	struct cpumask online; /* at the last OFFCPU_IOC_STATUS */
};

/* control/overdue.c. Under trace->mutex. */
struct overdue {
	u64 from_ns, to_ns; /* this pass takes the sleeps that became overdue in between */
	u32 cursor;
};

/* control/finish.c. Under trace->mutex. */
struct finish {
	u32 cursor; /* the next slot */
	bool saw_runnable;
	u64 lost; /* open waits that did not fit their record */
	u64 lost_ns;
};

#endif
