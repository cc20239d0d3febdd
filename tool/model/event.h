/* SPDX-License-Identifier: GPL-2.0 */
/* Waits, on-CPU samples and threads' totals, with names in place of addresses. */
#ifndef MODEL_EVENT_H
#define MODEL_EVENT_H

#include "model/stack.h"
#include "offcpu.h"

#define CAUSE_IDLE "idle"
#define CAUSE_LOCK "lock"
#define CAUSE_ON_CPU "on-cpu"
#define CAUSE_UNKNOWN "unknown"
/* No event has it, but views that can hide causes show dormant threads under it. */
#define CAUSE_DORMANT "dormant"

/* What the object and the call's arguments show. Recordings and tables of causes hold these words. */
#define EVIDENCE_REQUEST "request" /* it listens, or reads from a connection that it accepted */
#define EVIDENCE_ANSWER "answer" /* it reads from a connection that it opened */
#define EVIDENCE_DATA \
	"data" /* the same for the whole trace, with no sign of an unanswered request */
#define EVIDENCE_ROOM "room" /* it writes to a socket that is full */
#define EVIDENCE_TIMER "timer" /* poll() or select() on nothing */
#define EVIDENCE_BLOCK_IO "block-io" /* io_uring, after a request to a block device */
#define EVIDENCE_JOIN "join" /* a futex that a thread's exit clears */
#define EVIDENCE_MUTEX "mutex" /* a semaphore that serves as one of Python's locks */
#define EVIDENCE_CONDITION "condition" /* a futex of a condition variable or a semaphore */

/* A string may hold any bytes but NUL. Within a profile, equal ones have the same address. */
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
	struct task sender; /* of the packet that a softirq delivered; no comm for none */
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

/* Events that only chains need. They stop before the views. Recordings hold these numbers. */
enum chain_role {
	ROLE_NONE,
	ROLE_STATE, /* a wait or a sample that covers an instant, and counts in no total */
	ROLE_INSTANT, /* of no thread; its weight is the time that it stands for */
	ROLE_BIRTH, /* waker.task made the thread */
	ROLE_EXEC,
	NR_ROLES
};

struct longest {
	uint64_t ns; /* 0 for none, or if a filter has cut it off */
	uint64_t before_end_ns; /* from its end to the sum's */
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

	enum chain_role role;
	uint64_t ran_on_ns; /* of a sample in ROLE_STATE: it kept running this long after time_ns */
	const char *command; /* in ROLE_EXEC, or NULL */
	const struct chain *chain; /* of a piece, or NULL: see struct sink */
	/* Of a piece: the length of the sleep or runq that it was cut from. Otherwise 0. */
	uint64_t whole_ns;

	enum offcpu_state state;
	uint64_t duration_ns;
	uint64_t sleep_ns; /* of the weight; the rest is runq */
	uint64_t trimmed_ns; /* a filter has cut this much off its end, without changing time_ns */
	uint64_t age_ns; /* at the start of the trace; 0 if unknown */
	/*
	 * If this is not 0, the event is a sum of like waits, which are spread over this much time up to
	 * its end. A sum is marked as sampled too, and its duration is the mean of its waits.
	 */
	uint64_t span_ns;
	struct longest longest_sleep, longest_runq; /* of a proven sum */
	const char *syscall; /* or NULL */
	uint64_t futex; /* or 0 */
	bool sampled;
	bool is_proven_sum; /* older recordings have sums whose waits only had equal registers */
	bool open_start;
	bool open_end;
	bool overdue; /* only under --trigger: an early notice of a wait, which comes again */
	bool throttled; /* its runq was spent waiting for its cgroup's quota */
	bool has_waker;
	struct waker waker;
	struct task preemptor; /* no comm for none */
	struct context context[2]; /* at switch-out, and at switch-in */

	/* What the thread slept on. Each is NULL if it is not known. */
	const char *object; /* its name */
	const char *object_kind;
	const char *device; /* of a file */
	const char *evidence; /* an EVIDENCE_* */
	struct task holder; /* no comm for none */
	bool needs_holder; /* when the trace ended, only the holder could end this wait */
	/* The limits of its cgroup that were hit during the wait, or NULL. */
	const char *memory_limit;
	const char *cpu_limit;

	const char *sleep_cause;
	const char *runq_cause; /* of the runq, or of a sample */
	/* Up to the classifier, or NULL: where it may keep its answer for events that differ only in times. */
	struct causes *kept_causes;
};

static inline bool event_is_open(const struct event *event)
{
	return event->open_start || event->open_end;
}

/* Whether chance has a part in its weight. */
static inline bool event_is_estimate(const struct event *event)
{
	return (event->sampled && !event->is_proven_sum) || event->on_cpu;
}

static inline bool event_is_unproven_sum(const struct event *event)
{
	return event->span_ns && !event->is_proven_sum;
}

/* A sum comes some time after its end, and a filter can cut a wait short. */
static inline uint64_t event_end_ns(const struct event *event)
{
	return event->time_ns - event->trimmed_ns;
}

static inline uint64_t event_begin_ns(const struct event *event)
{
	return event_end_ns(event) - event->duration_ns;
}

/* Of a sum. */
static inline uint64_t event_span_begin_ns(const struct event *event)
{
	return event_end_ns(event) - event->span_ns;
}

/* The time of its wakeup, or its end if it has none. */
static inline uint64_t event_sleep_end_ns(const struct event *event)
{
	return event_begin_ns(event) + scale(event->duration_ns, event->sleep_ns, event->weight_ns);
}

/* The task that ended its sleep, itself or by a packet. NULL for none. */
static inline const struct task *event_waking_task(const struct event *event)
{
	if (!event->has_waker)
		return NULL;
	if (event->waker.kind == OFFCPU_WAKER_TASK)
		return &event->waker.task;
	return event->waker.sender.comm ? &event->waker.sender : NULL;
}

/* Whether a timer or a device ended its sleep. Only such waits can be in a proven sum. */
static inline bool event_is_timeout(const struct event *event)
{
	return event->state == OFFCPU_STATE_S && event->has_waker && !event_waking_task(event);
}

static inline const char *event_cause(const struct event *event)
{
	return event->sleep_ns ? event->sleep_cause : event->runq_cause;
}

/* How many waits it stands for. */
static inline double event_count(const struct event *event)
{
	if (event->on_cpu)
		return 0;
	if (event->whole_ns)
		return (double)event->weight_ns / (double)event->whole_ns;
	return event->sampled && event->duration_ns ?
		       (double)event->weight_ns / (double)event->duration_ns :
		       1;
}

static inline bool event_has_evidence(const struct event *event, const char *evidence)
{
	return event->evidence && !strcmp(event->evidence, evidence);
}

/*
 * Whether it is a sleep through the whole profile that shows no sign of trouble. Most threads of a
 * machine are in one. Needs the event's causes.
 */
bool event_is_dormant(const struct event *event);
/* Of an idle sleep: whether a wait for an answer would look just the same. */
bool event_may_await_answer(const struct event *event);

/* A copy that outlives the event, with references to its stacks. */
struct event *event_copy(const struct event *event);
/* Takes NULL too. */
void event_destroy(struct event *copy);

const char *state_name(enum offcpu_state state);
const char *waker_kind_name(enum offcpu_waker_kind kind);
/* A task's name, or the kind of any other waker in brackets. */
const char *waker_name(const struct waker *waker);

struct thread_totals {
	struct task task;
	bool kernel_thread;
	struct offcpu_totals totals;
};

void totals_add(struct offcpu_totals *sum, const struct offcpu_totals *more);

#endif
