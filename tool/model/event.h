/* SPDX-License-Identifier: GPL-2.0 */
/* Waits, on-CPU samples and threads' totals, with names in place of addresses. */
#ifndef MODEL_EVENT_H
#define MODEL_EVENT_H

#include "model/actor.h"
#include "model/cause.h"
#include "model/conditions.h"
#include "model/network.h"
#include "model/object.h"
#include "model/relation.h"
#include "model/request.h"
#include "model/stack.h"
#include "offcpu.h"

/* What the object and the call's arguments show. Recordings and tables of causes hold these words. */
#define EVIDENCE_REQUEST "request" /* it listens, or reads from a connection that it accepted */
#define EVIDENCE_ANSWER "answer" /* it reads from a connection that it opened */
#define EVIDENCE_DATA \
	"data" /* the same for the whole trace, with no sign of an unanswered request */
#define EVIDENCE_ROOM "room" /* it writes to a socket that is full */
#define EVIDENCE_TIMER "timer" /* poll() or select() on nothing */
#define EVIDENCE_BLOCK_IO "block-io" /* io_uring, after a request to a block device */
#define EVIDENCE_JOIN "join" /* a futex that a thread's exit clears */
#define EVIDENCE_MUTEX "mutex" /* a runtime's lock that is built on a semaphore or a condition */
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

enum event_kind {
	KIND_WAIT, /* one wait, or if it is sampled, the short waits that it stands for */
	KIND_SUM, /* like waits; it counts as sampled, and its duration is their mean */
	KIND_SAMPLE, /* of a thread on a CPU */
	KIND_OVERDUE, /* only under --trigger: an early notice of a wait, which comes again */
	/* Only chains need the rest. They count in no total, and stop before the views. */
	KIND_WAITING, /* a wait that covers an instant */
	KIND_RUNNING, /* a thread on a CPU at an instant */
	KIND_INSTANT, /* of no thread; its weight is the time that it stands for */
	KIND_BIRTH, /* waker.task made the thread */
	KIND_EXEC,
	KIND_DISK, /* a disk has completed a request; the task is the request's owner */
	/*
	 * Like tasks of a runtime, as sampled in the last duration_ns. Its age is that of their oldest wait at its end,
	 * its note is the runtime's own reason, and its holder is the thread of a task in a system call.
	 */
	KIND_TASKS,
	KIND_TRAFFIC, /* the requests or calls of one endpoint; its TID may be 0 */
	KIND_REQUEST,
};

struct longest {
	uint64_t ns; /* 0 for none, or if a filter has cut it off */
	uint64_t before_end_ns; /* from its end to the sum's */
};

struct event_sum {
	uint64_t span_ns; /* its waits are spread over this much time, up to its end */
	bool is_proven; /* older recordings have sums whose waits only had equal registers */
	struct longest longest_sleep, longest_runq; /* of a proven one */
};

struct event {
	enum event_kind kind;
	uint32_t cpu;
	uint64_t time_ns; /* its end */
	const struct actor *actor;
	struct task task; /* the actor's IDs and name at that time */
	const char *process; /* the name of the process's first thread */
	const char *host; /* after the classifier, if the profile has several; else NULL */
	const char *cgroup; /* or NULL */
	/* Both are NULL outside a container. The first is "web-1 (3f2a9c1b7d4e)", or only that ID. */
	const char *container, *inner_pid;
	bool kernel_thread;
	uint64_t weight_ns;
	struct stack *kernel; /* never NULL; see stack.h for how long they last */
	struct stack *user;

	union {
		struct event_sum sum; /* KIND_SUM */
		uint32_t parallelism; /* KIND_SAMPLE; 0 if it was not counted */
		uint64_t ran_on_ns; /* KIND_RUNNING: how long it kept running after time_ns */
		const struct traffic *traffic; /* KIND_TRAFFIC */
		const struct request *request; /* KIND_REQUEST */
		const struct disk_turn *disk; /* KIND_DISK */
	};
	const char *command; /* of KIND_EXEC, or NULL */
	const char *language; /* of KIND_TASKS: "go" or "python" */

	/* Only a part of a wait that --why has cut out has these two. See struct sink. */
	const struct chain *chain;
	uint64_t whole_ns; /* the length of the sleep or runq that it was cut from */

	/* The rest is of the kinds that are waits. */
	enum offcpu_state state;
	uint64_t duration_ns;
	uint64_t sleep_ns; /* of the weight; the rest is runq */
	uint64_t trimmed_ns; /* a filter has cut this much off its end, without changing time_ns */
	uint64_t age_ns; /* at the start of the trace; 0 if unknown */
	uint64_t since_ns; /* when it began, also if that was in an earlier interval */
	const char *syscall; /* or NULL */
	uint64_t futex; /* or 0 */
	bool sampled;
	bool open_start;
	bool open_end;
	bool is_dormant; /* from the selector on: see event_looks_dormant() */
	bool throttled; /* its runq was spent waiting for its cgroup's quota */
	bool serves; /* its thread reads or answers requests */
	bool in_request; /* and the last that it read has no answer yet */
	bool is_idle_by_name; /* only in_request has kept its cause from being idle */
	bool timed_out; /* a softirq ended its poll for an answer, and nothing was ready */
	bool has_waker;
	struct waker waker;
	struct task preemptor; /* no comm for none */
	struct context context[2]; /* at switch-out, and at switch-in */

	struct object object; /* what the thread slept on */
	const char *evidence; /* an EVIDENCE_*, or NULL */
	struct task holder; /* no comm for none */
	bool needs_holder; /* when the trace ended, only the holder could end this wait */
	bool is_stuck; /* from the step of hangs on: it is a part of one */
	const char *relation; /* a name of relations[], or NULL */
	/* What the relation's words need besides, such as a mount point; or NULL. */
	const char *note;
	const char *network; /* a name of network_parts[], or NULL */
	/* The limits of its cgroup that were hit during the wait, or NULL. */
	const char *memory_limit;
	const char *cpu_limit;
	struct conditions conditions; /* only with chains */

	const char *sleep_cause;
	const char *runq_cause; /* of the runq, or of a sample */
	/* Up to the classifier, or NULL: where it may keep its answer for events that differ only in times. */
	struct causes *kept_causes;
};

static inline bool event_is_on_cpu(const struct event *event)
{
	return event->kind == KIND_SAMPLE || event->kind == KIND_RUNNING;
}

static inline bool event_is_for_chains(const struct event *event)
{
	return event->kind >= KIND_WAITING;
}

static inline bool event_is_of_requests(const struct event *event)
{
	return event->kind >= KIND_TRAFFIC;
}

/* These two are for such an event. The second is when its requests ended. */
static inline const struct endpoint *event_endpoint(const struct event *event)
{
	return event->kind == KIND_TRAFFIC ? &event->traffic->endpoint : &event->request->listener;
}

static inline uint64_t event_requests_end_ns(const struct event *event)
{
	return event->time_ns - min_u64(event->time_ns, event->kind == KIND_TRAFFIC ?
								event->traffic->ago_ns :
								event->request->ago_ns);
}

static inline bool event_is_call(const struct event *event)
{
	return event->kind == KIND_REQUEST && event->request->listener.is_peer;
}

/* "nginx@web". Both strings are interned, and so is the result. */
const char *name_at_host(const char *name, const char *host);

/* A program's or a thread's name as views show it, so that those of two hosts stay apart. */
static inline const char *on_host(const struct event *event, const char *name)
{
	return event->host && name ? name_at_host(name, event->host) : name;
}

static inline const char *event_program(const struct event *event)
{
	return on_host(event, event->process);
}

static inline bool event_is_proven_sum(const struct event *event)
{
	return event->kind == KIND_SUM && event->sum.is_proven;
}

static inline bool event_is_open(const struct event *event)
{
	return event->open_start || event->open_end;
}

/* Whether chance has a part in its weight. */
static inline bool event_is_estimate(const struct event *event)
{
	return (event->sampled && !event_is_proven_sum(event)) || event_is_on_cpu(event);
}

static inline bool event_is_unproven_sum(const struct event *event)
{
	return event->kind == KIND_SUM && !event->sum.is_proven;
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
	return event_end_ns(event) - event->sum.span_ns;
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
	if (event_is_on_cpu(event))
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

static inline bool event_relation_has(const struct event *event, unsigned int traits)
{
	return event->relation && relations[relation_find(event->relation)].traits & traits;
}

/*
 * Whether it is a sleep through the whole profile that shows no sign of trouble. Most threads of a
 * machine are in one. Needs the event's causes.
 */
bool event_looks_dormant(const struct event *event);
/* Of an idle sleep: whether a wait for an answer would look just the same. */
bool event_may_await_answer(const struct event *event);

/* Its object's name, unless that would tell a reader nothing. Otherwise NULL. */
const char *event_object_name(const struct event *event);
/* Any futex that no rule knows has the cause "lock", and many runtimes idle on one. This asks for a lock's function. */
bool event_is_in_lock_function(const struct event *event);
bool event_is_stopped(const struct event *event);
bool event_reads_terminal(const struct event *event);
bool event_is_in_go_runtime(const struct event *event);
/* Whether it is the sleep of an event loop or of Go's scheduler, in which a thread is free for any work. */
bool event_is_in_loop(const struct event *event);
/* The cause of a sleep that its names call idle, while its thread has a request in hand. */
const char *event_cause_in_request(const struct event *event);

/* A copy that outlives the event, with references to its stacks. */
struct event *event_copy(const struct event *event);
/* Takes NULL too. */
void event_destroy(struct event *copy);

const char *state_name(enum offcpu_state state);
const char *waker_kind_name(enum offcpu_waker_kind kind);
/* A task's name, or the kind of any other waker in brackets. */
const char *waker_name(const struct waker *waker);

struct thread_totals {
	const struct actor *actor;
	struct task task;
	bool kernel_thread;
	struct offcpu_totals totals;
};

void totals_add(struct offcpu_totals *sum, const struct offcpu_totals *more);

#endif
