// SPDX-License-Identifier: GPL-2.0
/* The names of an event's parts, and copies of events. */
#include <stdlib.h>
#include <string.h>

#include "model/event.h"
#include "util/map.h"

/* A line here gives a field its word for --context, its key in json, and room in recordings. */
const struct context_spec context_specs[OFFCPU_NR_CONTEXTS] = {
	[OFFCPU_CONTEXT_LOAD] = { "load", "load", true },
	[OFFCPU_CONTEXT_FREQ] = { "freq", "freq_khz", false },
	[OFFCPU_CONTEXT_IDLE] = { "idle", "idle_state", false },
};

/* A record has up to three names, and few of them are new. */
const char *intern_comm(const char *raw)
{
	static struct {
		uint64_t words[2];
		const char *text;
		unsigned int sweeps;
	} recent[256], *slot;
	uint64_t words[2];

	memcpy(words, raw, OFFCPU_COMM_SIZE);
	slot = &recent[(words[0] + 31 * words[1]) * 0x9e3779b97f4a7c15ULL >> 56];
	if (!slot->text || slot->sweeps != names_sweeps || slot->words[0] != words[0] ||
	    slot->words[1] != words[1]) {
		memcpy(slot->words, words, sizeof(words));
		slot->sweeps = names_sweeps;
		slot->text = intern_name_n(raw, strnlen(raw, OFFCPU_COMM_SIZE));
	}
	return slot->text;
}

/* Only recordings have several hosts, and no names are swept while those are read. */
const char *name_at_host(const char *name, const char *host)
{
	static struct {
		const char *name, *host, *both;
	} recent[1021], *slot;

	slot = &recent[((uintptr_t)name + 31 * (uintptr_t)host) % ARRAY_SIZE(recent)];
	if (slot->name != name || slot->host != host) {
		slot->name = name;
		slot->host = host;
		slot->both = intern_printf("%s@%s", name, host);
	}
	return slot->both;
}

void task_from_record(struct task *task, const struct offcpu_task *raw)
{
	task->pid = raw->pid;
	task->tid = raw->tid;
	task->comm = intern_comm(raw->comm);
}

const char *state_name(enum offcpu_state state)
{
	static const char *const names[OFFCPU_NR_STATES] = { "R", "S", "D", "IO", "T", "I" };

	return names[state];
}

const char *waker_kind_name(enum offcpu_waker_kind kind)
{
	static const char *const names[] = { "unknown", "task", "softirq", "hardirq" };

	return names[kind];
}

void totals_add(struct offcpu_totals *sum, const struct offcpu_totals *more)
{
	sum->traced_ns += more->traced_ns;
	sum->oncpu_ns += more->oncpu_ns;
	sum->sleep_ns += more->sleep_ns;
	sum->runq_ns += more->runq_ns;
	sum->filtered_ns += more->filtered_ns;
	sum->dropped_ns += more->dropped_ns;
	sum->lost_ns += more->lost_ns;
	sum->waits += more->waits;
}

const char *waker_name(const struct waker *waker)
{
	static const char *const kinds[] = { "[unknown]", NULL, "[softirq]", "[hardirq]" };

	return kinds[waker->kind] ?: waker->task.comm;
}

bool event_looks_dormant(const struct event *event)
{
	if (!event->open_start || !event->open_end || event->sampled || !event->sleep_ns ||
	    event->sleep_ns != event->weight_ns || event->is_stuck)
		return false;
	if (!strcmp(event->sleep_cause, CAUSE_IDLE))
		return true;
	return event->state != OFFCPU_STATE_D && event->state != OFFCPU_STATE_IO &&
	       event->state != OFFCPU_STATE_T && !cause_has(event->sleep_cause, TRAIT_TROUBLE) &&
	       !event_has_evidence(event, EVIDENCE_ANSWER) &&
	       !event_has_evidence(event, EVIDENCE_ROOM);
}

bool event_may_await_answer(const struct event *event)
{
	static const char *const calls[] = { "poll", "select", "futex", "io_uring", "restart" };
	size_t i;

	if (event->serves && !event->in_request)
		return false;
	for (i = 0; event->syscall && i < ARRAY_SIZE(calls); i++)
		if (strstr(event->syscall, calls[i]))
			return !event_has_evidence(event, EVIDENCE_REQUEST);
	return false;
}

/* PostgreSQL wakes a lock's waiter through a signalfd, but the signalfd is not the lock. */
const char *event_object_name(const struct event *event)
{
	const char *name = event->object.name;

	return name && !starts_with(name, "futex 0x") && strcmp(name, "[signalfd]") != 0 ? name :
											   NULL;
}

bool event_is_in_lock_function(const struct event *event)
{
	static const char *const globs[] = { "*pthread_mutex_*lock*",
					     "*pthread_rwlock_*lock*",
					     "__lll_lock_wait*",
					     "ObjectMonitor::[eE]nter*",
					     "java.util.concurrent.locks.Reentrant*",
					     "ProcSleep",
					     "LWLockAcquire*",
					     "lock_wait*",
					     "MDL_context::acquire_lock*",
					     "sqlite*Busy*",
					     "*Mutex*::lock_contended",
					     "*RwLock*::*_contended",
					     "*Mutex::LockSlow*",
					     NULL };

	return stack_has_frame_like(event->user, globs);
}

bool event_is_stopped(const struct event *event)
{
	return !strcmp(event->sleep_cause, CAUSE_STOPPED);
}

bool event_reads_terminal(const struct event *event)
{
	const char *name = event->object.name ?: "";

	return !strcmp(event->sleep_cause, CAUSE_IDLE) &&
	       (starts_with(name, "/dev/pts/") || starts_with(name, "/dev/tty") ||
		!strcmp(name, "/dev/console"));
}

bool event_is_in_go_runtime(const struct event *event)
{
	return event->user->count && starts_with(event->user->frames->name, "runtime.");
}

bool event_is_in_loop(const struct event *event)
{
	const char *call = event->syscall ?: "";

	return strstr(call, "poll") || strstr(call, "select") || strstr(call, "io_uring") ||
	       event_is_in_go_runtime(event);
}

const char *event_cause_in_request(const struct event *event)
{
	if (event_is_in_loop(event) || event_has_evidence(event, EVIDENCE_REQUEST))
		return CAUSE_IDLE;
	if (!starts_with(event->syscall ?: "", "futex"))
		return CAUSE_OTHER;
	/* Many programs sleep on a condition variable, so that they can be interrupted. */
	return event_is_timeout(event) ? CAUSE_SLEEP : CAUSE_LOCK;
}

/* What the event points to lies behind the copy. */
static struct event *copy_with(const struct event *event, const void *more, size_t size)
{
	struct event *copy = xzalloc(sizeof(*copy) + size);

	*copy = *event;
	memcpy(copy + 1, more, size);
	if (event->kind == KIND_TRAFFIC)
		copy->traffic = (const void *)(copy + 1);
	else if (event->kind == KIND_DISK)
		copy->disk = (const void *)(copy + 1);
	else
		copy->request = (const void *)(copy + 1);
	return copy;
}

struct event *event_copy(const struct event *event)
{
	stack_get(event->kernel);
	stack_get(event->user);
	if (event->waker.kernel) {
		stack_get(event->waker.kernel);
		stack_get(event->waker.user);
	}
	if (event->kind == KIND_TRAFFIC)
		return copy_with(event, event->traffic, sizeof(*event->traffic));
	if (event->kind == KIND_REQUEST)
		return copy_with(event, event->request, sizeof(*event->request));
	if (event->kind == KIND_DISK)
		return copy_with(event, event->disk, sizeof(*event->disk));
	return xcopy(event, sizeof(*event));
}

void event_destroy(struct event *copy)
{
	if (!copy)
		return;
	stack_put(copy->kernel);
	stack_put(copy->user);
	stack_put(copy->waker.kernel);
	stack_put(copy->waker.user);
	free(copy);
}
