/* SPDX-License-Identifier: GPL-2.0 */
/* A profile as the views get it: named, in time order, and free of rings and ELF. */
#ifndef PROFILE_H
#define PROFILE_H

#include "offcpu.h"
#include "stack.h"

#define CAUSE_IDLE "idle"

/* Every text in a profile is interned, and may hold any bytes but NUL. */
struct task {
	uint32_t pid;
	uint32_t tid;
	const char *comm;
};

/* The OFFCPU_COMM_SIZE bytes of a name in a record. */
const char *intern_comm(const char *raw);
void task_from_record(struct task *task, const struct offcpu_task *raw);

struct waker {
	enum offcpu_waker_kind kind;
	uint64_t time_ns;
	struct task task; /* for OFFCPU_WAKER_TASK */
	struct stack *kernel; /* both are NULL if no stacks were taken */
	struct stack *user;
};

struct context_spec {
	const char *option;
	const char *key;
	bool in_hundredths;
};

extern const struct context_spec context_specs[OFFCPU_NR_CONTEXTS];

struct context {
	uint32_t known; /* a bit for each value */
	uint32_t values[OFFCPU_NR_CONTEXTS];
};

/* A wait, or an on-CPU sample. */
struct event {
	uint64_t time_ns; /* its end */
	struct task task;
	const char *process; /* the name of the process's first thread */
	const char *cgroup; /* or NULL */
	uint32_t cpu;
	bool kernel_thread;
	uint64_t weight_ns;
	struct stack *kernel; /* never NULL; see stack.h for how long they last */
	struct stack *user;

	bool on_cpu;
	uint32_t parallelism; /* 0 if it was not counted */

	enum offcpu_state state;
	uint64_t duration_ns;
	uint64_t sleep_ns; /* of the weight; the rest is runq */
	uint64_t trimmed_ns; /* a filter has taken this much off its end, but left time_ns */
	uint64_t age_ns; /* at the start of the trace; 0 if unknown */
	const char *syscall; /* or NULL */
	uint64_t futex; /* or 0 */
	bool sampled;
	bool open_start;
	bool open_end;
	bool throttled; /* its runq was spent waiting for its cgroup's quota */
	bool has_waker;
	struct waker waker;
	struct task preemptor; /* no comm for none */
	struct context context[2]; /* at switch-out, and at switch-in */

	const char *sleep_cause;
	const char *rest_cause; /* of the runq, or of a sample */
};

static inline bool event_is_open(const struct event *event)
{
	return event->open_start || event->open_end;
}

static inline uint64_t event_begin_ns(const struct event *event)
{
	return event->time_ns - event->trimmed_ns - event->duration_ns;
}

static inline const char *event_cause(const struct event *event)
{
	return event->sleep_ns ? event->sleep_cause : event->rest_cause;
}

/* How many waits it stands for. */
static inline double event_count(const struct event *event)
{
	if (event->on_cpu)
		return 0;
	return event->sampled && event->duration_ns ?
		       (double)event->weight_ns / (double)event->duration_ns :
		       1;
}

const char *state_name(enum offcpu_state state);
const char *waker_kind_name(enum offcpu_waker_kind kind);

struct thread_totals {
	struct task task;
	bool kernel_thread;
	struct offcpu_totals totals;
};

void totals_add(struct offcpu_totals *sum, const struct offcpu_totals *more);

struct label {
	const char *key;
	const char *value;
};

#define MAX_LABELS 32

struct labels {
	struct label items[MAX_LABELS];
	size_t count;
};

/* Replaces a label with the same key. Returns false if there is no room. */
bool labels_set(struct labels *labels, const char *key, const char *value);
bool label_key_is_valid(const char *key);

struct profile_start {
	uint64_t time_ns;
	uint64_t realtime_ns; /* the same moment */
	const char *host;
	const char *kernel;
	const char *boot; /* times from one boot are on one clock */
	const char *user_walk; /* who follows frame pointers: "kernel" or "own" */
	uint64_t period_ns; /* of the on-CPU samples; 0 without any */
	bool has_waker_stacks;
	bool has_parallelism;
	bool system_wide; /* each process is a job of its own */
	struct labels labels;
	uint64_t from_ns; /* --from and --to, or 0 */
	uint64_t to_ns;
};

static inline uint64_t profile_realtime(const struct profile_start *start, uint64_t time_ns)
{
	return start->realtime_ns + (time_ns - start->time_ns);
}

struct profile_end {
	uint64_t duration_ns;
	uint64_t records;
	uint64_t lost;
	uint64_t lost_ns;
	uint64_t lost_samples;
	uint64_t threshold_ns; /* as it was set */
	uint64_t max_threshold_ns;
	uint64_t untracked_threads;
	bool over_rate; /* most of the loss was to a user's limit, and not to a full ring */
	bool cut_short; /* a recording lacks its end, and so most threads' totals */
};

void profile_end_add(struct profile_end *sum, const struct profile_end *more);

/* Takes a profile: start, then events and threads, then end. With --interval, again and again. */
struct sink {
	void (*start)(struct sink *sink, const struct profile_start *start);
	void (*event)(struct sink *sink, const struct event *event);
	void (*thread)(struct sink *sink, const struct thread_totals *thread);
	void (*end)(struct sink *sink, const struct profile_end *end);
	/* Called now and then. Returns whether more is wanted. */
	bool (*flush)(struct sink *sink);
};

#endif
