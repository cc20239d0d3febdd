// SPDX-License-Identifier: GPL-2.0
/*
 * A thread that sleeps at the instant leads to the task that will wake it, at that same instant.
 * Every state needs a record as its proof: a thread with none is unknown, and never taken to be running.
 */
#include "analysis/network/crossing.h"
#include "analysis/resolve/resolver.h"
#include "analysis/why/follow.h"

/* A queue for a lock is followed through each of its threads. */
#define MAX_HOPS 4096
#define MAX_LOOK_BACK 64

struct walk {
	struct explanation *explanation;
	uint64_t time_ns;
	uint64_t until_ns;
	const struct link *links[MAX_LINKS];
	const struct actor *sleepers[MAX_LINKS]; /* of those links, or NULL */
	size_t count;
	const struct event *last_sleep;
	bool has_unproven_sum;
};

/* A chain that is too long keeps its start and its root, and an unknown link stands for the rest. */
static void add_link(struct walk *walk, const struct link *link, const struct actor *sleeper)
{
	size_t middle = MAX_LINKS / 2, moved = MAX_LINKS - middle - 2;

	if (walk->count == MAX_LINKS) {
		walk->count--;
		walk->links[middle] = explanation_unknown(walk->explanation, NULL,
							  UNKNOWN_TOO_MANY);
		memmove(walk->links + middle + 1, walk->links + middle + 2, moved * sizeof(void *));
	}
	walk->sleepers[walk->count] = sleeper;
	walk->links[walk->count++] = link;
}

static void add_unknown(struct walk *walk, const struct task *task, const char *reason)
{
	add_link(walk, explanation_unknown(walk->explanation, task, reason), NULL);
}

static bool covers(const struct event *event, uint64_t time_ns)
{
	if (event->kind == KIND_BIRTH)
		return true;
	if (event->kind == KIND_SUM)
		return event_span_begin_ns(event) < time_ns && time_ns <= event_end_ns(event);
	return event_is_on_cpu(event) ? event->time_ns <= time_ns : event_begin_ns(event) < time_ns;
}

static const struct event *find(const struct walk *walk, uint64_t timeline)
{
	const struct event *event = timelines_find(&walk->explanation->profile->timelines, timeline,
						   walk->time_ns);

	return event && covers(event, walk->time_ns) ? event : NULL;
}

/*
 * Adds a wait for a CPU, with the thread that had the CPU which the waiter got later. That thread
 * can change at any instant.
 */
static void add_runnable(struct walk *walk, const struct event *given)
{
	const struct event *running = find(walk, TIMELINE_OF_CPU(given->actor, given->cpu));
	struct event wait = *given;

	if (running)
		wait.preemptor = running->task;
	walk->until_ns = walk->time_ns;
	add_link(walk, explanation_link(walk->explanation, &wait, event_other_part(&wait)), NULL);
}

/* In a JVM each thread parks on a futex of its own, so there the stack stands for the lock. */
static bool is_in_same_queue(const struct event *one, const struct event *other)
{
	return one && one->process == other->process && one->sleep_cause == other->sleep_cause &&
	       !strcmp(one->sleep_cause, CAUSE_LOCK) &&
	       (one->object.name == other->object.name ||
		(stack_has_frame(one->user, "Parker::park") &&
		 stack_equals(one->user, other->user)));
}

/* An idle kernel worker that an interrupt wakes only passes that interrupt on. */
static bool only_passes_on(const struct event *sleep)
{
	return sleep->kernel_thread && !strcmp(sleep->sleep_cause, CAUSE_IDLE) &&
	       sleep->has_waker && !event_waking_task(sleep);
}

static void add_crossing(struct walk *walk, const struct event *sleep,
			 const struct crossing *crossing)
{
	struct event labelled = *sleep;
	size_t i;

	labelled.network = network_part_name(crossing->part);
	add_link(walk, explanation_link(walk->explanation, &labelled, PART_SLEEP), sleep->actor);
	for (i = 0; crossing->rest && i < crossing->rest->count; i++)
		add_link(walk, crossing->rest->links[i], NULL);
}

/* Returns the task to go on with, or NULL. */
static const struct task *add_sleep(struct walk *walk, const struct event *sleep)
{
	struct crossing crossing = cross_sleep(walk->explanation, sleep, walk->time_ns);
	const struct task *next;

	walk->until_ns = crossing.may_change ? walk->time_ns :
					       min_u64(walk->until_ns, event_sleep_end_ns(sleep));
	if (walk->count && only_passes_on(sleep))
		return NULL;
	if (crossing.part)
		add_crossing(walk, sleep, &crossing);
	else if (!is_in_same_queue(walk->last_sleep, sleep))
		add_link(walk, explanation_link(walk->explanation, sleep, PART_SLEEP),
			 sleep->actor);
	walk->last_sleep = sleep;
	if (!crossing.goes_on_here)
		return NULL;
	if (!resolve(sleep, walk->time_ns, &next) && !crossing.part)
		add_unknown(walk, NULL,
			    sleep->open_end && !sleep->has_waker ? UNKNOWN_OPEN : UNKNOWN_NO_WAKER);
	return next;
}

/*
 * An event loop that is idle at the instant may next be woken for somebody else. What it was waiting for, as
 * far as this chain goes, is what ended its last sleep in the same place before it woke our thread.
 */
static const struct event *last_turn(const struct walk *walk, const struct event *idle)
{
	const struct profile *profile = walk->explanation->profile;
	const struct event *later;
	size_t age;

	for (age = 0; age < MAX_LOOK_BACK; age++) {
		later = timelines_find_before(&profile->timelines, TIMELINE_OF(idle->actor),
					      event_sleep_end_ns(walk->last_sleep) + 1, age);
		if (!later || later == idle || later->time_ns < walk->time_ns)
			break;
		if (later->sleep_ns && later->syscall == idle->syscall &&
		    stack_equals(later->user, idle->user))
			return later;
	}
	return idle;
}

static bool is_idle_at(const struct event *event, uint64_t time_ns)
{
	return !event_is_on_cpu(event) && event->sleep_ns &&
	       !strcmp(event->sleep_cause, CAUSE_IDLE) &&
	       (event->kind == KIND_SUM || time_ns <= event_sleep_end_ns(event));
}

static const struct task *add_event(struct walk *walk, const struct event *event)
{
	if (event->kind == KIND_BIRTH) {
		walk->until_ns = min_u64(walk->until_ns, event->time_ns);
		return &event->waker.task;
	}
	if (walk->last_sleep && is_idle_at(event, walk->time_ns)) {
		walk->until_ns = min_u64(walk->until_ns, event->kind == KIND_SUM ?
								 walk->time_ns :
								 event_sleep_end_ns(event));
		event = last_turn(walk, event);
	}
	if (event_is_on_cpu(event)) {
		walk->until_ns = min_u64(walk->until_ns, event->time_ns + event->ran_on_ns);
		add_link(walk, explanation_link(walk->explanation, event, PART_ON_CPU), NULL);
	} else if (event->kind == KIND_SUM) {
		/* The thread's other events lie between the waits of a sum. */
		walk->until_ns = walk->time_ns;
		walk->has_unproven_sum = event_is_unproven_sum(event);
		add_link(walk, explanation_link(walk->explanation, event, PART_SLEEP), NULL);
	} else if (walk->time_ns > event_sleep_end_ns(event)) {
		add_runnable(walk, event);
	} else {
		return add_sleep(walk, event);
	}
	return NULL;
}

/* A chain returns to a thread in a deadlock, and while a packet is on its way to that thread. */
static bool has_been_at(const struct walk *walk, const struct actor *actor)
{
	size_t i = 0;

	while (i < walk->count && walk->sleepers[i] != actor)
		i++;
	return i < walk->count;
}

static const struct event *state_of(const struct walk *walk, const struct actor *actor,
				    const struct task *task)
{
	const struct event *event = actor ? find(walk, TIMELINE_OF(actor)) ?:
					    find(walk, TIMELINE_OF_SUMS(actor)) :
					    NULL;

	return event && event->task.pid == task->pid ? event : NULL;
}

/* Finds the state of @task, which is on the same host as @from. */
static const struct event *go_to(struct walk *walk, const struct actor *from,
				 const struct task *task)
{
	const struct profile *profile = walk->explanation->profile;
	const struct actor *actor = actors_find(&profile->actors, from, task->tid);
	const struct event *event;

	if (!task->tid) {
		add_unknown(walk, task,
			    strcmp(task->comm, OFFCPU_HIDDEN_COMM) != 0 ? UNKNOWN_UNTRACED :
									  UNKNOWN_HIDDEN);
		return NULL;
	}
	if (actor && has_been_at(walk, actor))
		return NULL;
	event = state_of(walk, actor, task);
	if (event)
		return event;
	walk->until_ns = walk->time_ns;
	add_unknown(walk, task,
		    walk->time_ns <= profile->timelines.dropped_until_ns ? UNKNOWN_TOO_OLD :
									   UNKNOWN_NO_RECORD);
	return NULL;
}

static struct chain *chain_of(const struct walk *walk)
{
	struct chain *chain = explanation_chain(walk->explanation, walk->links, walk->count);

	chain->has_unproven_sum |= walk->has_unproven_sum;
	return chain;
}

static struct chain *walk_from(struct walk *walk, const struct event *event)
{
	const struct task *next;
	size_t hops;

	for (hops = 0; event && hops < MAX_HOPS; hops++) {
		next = add_event(walk, event);
		event = next ? go_to(walk, event->actor, next) : NULL;
	}
	if (event)
		add_unknown(walk, NULL, UNKNOWN_TOO_MANY);
	return chain_of(walk);
}

struct chain *follow(struct explanation *explanation, const struct event *wait, uint64_t time_ns,
		     uint64_t *until_ns)
{
	struct walk walk = { explanation, time_ns, UINT64_MAX };
	struct chain *chain = walk_from(&walk, wait);

	*until_ns = walk.until_ns;
	return chain;
}

const struct event *follow_state(struct explanation *explanation, const struct actor *from,
				 const struct task *task, uint64_t time_ns)
{
	return state_of(&(struct walk){ explanation, time_ns },
			actors_find(&explanation->profile->actors, from, task->tid), task);
}

struct chain *follow_task(struct explanation *explanation, const struct actor *from,
			  const struct task *task, uint64_t time_ns)
{
	struct walk walk = { explanation, time_ns, UINT64_MAX };

	return walk_from(&walk, go_to(&walk, from, task));
}

struct chain *follow_nowhere(struct explanation *explanation, const struct event *wait,
			     enum part part, const char *reason)
{
	struct walk walk = { explanation, .has_unproven_sum = event_is_unproven_sum(wait) };

	add_link(&walk, explanation_link(explanation, wait, part), NULL);
	if (reason)
		add_unknown(&walk, NULL, reason);
	return chain_of(&walk);
}
