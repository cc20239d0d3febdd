// SPDX-License-Identifier: GPL-2.0
/*
 * The waits that were open when a trace ended all have the same time, and each needs at most one
 * other thread. So a walk from any of them ends, or runs into a cycle.
 */
#include <stdlib.h>

#include "analysis/locks.h"

struct waiter {
	uint64_t key; /* its actor's; first, for map_by_first_u64() */
	struct event *wait;
	size_t walk; /* the number of the walk that came by first, or 0 */
};

static struct waiter *holder_of(const struct locks *locks, const struct waiter *waiter)
{
	const struct event *wait = waiter->wait;

	return actor_map_find(&locks->waiting, actors_find(&locks->step.profile->actors,
							   wait->actor, wait->holder.tid));
}

/* Each of a series of recordings shows the same deadlock again. */
static void add_deadlock(struct locks *locks, const struct waiter *first)
{
	struct profile *profile = locks->step.profile;
	const struct waiter *member = first;
	struct deadlock deadlock = { 0 };
	bool is_new = false, added;

	do {
		map_get(&locks->reported, &member->key, sizeof(member->key), 0, &added);
		is_new |= added;
		*APPEND(deadlock.waits, deadlock.count) = event_copy(member->wait);
		member = holder_of(locks, member);
	} while (member != first);
	if (is_new)
		*APPEND(profile->deadlocks, profile->nr_deadlocks) = deadlock;
	else
		deadlock_deinit(&deadlock);
}

static void forget_waiting(struct locks *locks)
{
	struct waiter *waiter;
	size_t position = 0;

	while ((waiter = map_next(&locks->waiting, &position)))
		event_destroy(waiter->wait);
	map_clear(&locks->waiting);
}

static void find_cycles(struct locks *locks)
{
	struct waiter **all = map_sorted(&locks->waiting, map_by_first_u64), *waiter;
	size_t walk;

	for (walk = 1; walk <= locks->waiting.count; walk++) {
		for (waiter = all[walk - 1]; waiter && !waiter->walk;
		     waiter = holder_of(locks, waiter))
			waiter->walk = walk;
		if (waiter && waiter->walk == walk)
			add_deadlock(locks, waiter);
	}
	free(all);
	forget_waiting(locks);
}

static void note_waiting(struct locks *locks, const struct event *wait)
{
	struct waiter *waiter;

	if (wait->time_ns != locks->time_ns)
		find_cycles(locks);
	locks->time_ns = wait->time_ns;
	waiter = actor_map_get(&locks->waiting, wait->actor, sizeof(*waiter));
	event_destroy(waiter->wait);
	*waiter = (struct waiter){ actor_key(wait->actor), event_copy(wait) };
}

/* When a wait for a lock ends, the lock is free or has a new owner. The waker had it last. */
static bool holder_is_waker(const struct event *event)
{
	return !event->holder.comm && event->has_waker && event->waker.kind == OFFCPU_WAKER_TASK &&
	       event->waker.task.tid && !strcmp(event->sleep_cause, CAUSE_LOCK);
}

static void locks_event(struct sink *sink, const struct event *event)
{
	struct locks *locks = (struct locks *)sink;
	struct event held;

	if (event->needs_holder && event->open_end)
		note_waiting(locks, event);
	if (holder_is_waker(event)) {
		held = *event;
		held.holder = event->waker.task;
		event = &held;
	}
	locks->step.next->event(locks->step.next, event);
}

static void locks_end(struct sink *sink, const struct profile_end *end)
{
	struct locks *locks = (struct locks *)sink;

	find_cycles(locks);
	locks->step.next->end(locks->step.next, end);
	locks_deinit(locks);
}

struct sink *locks_init(struct locks *locks, struct sink *next)
{
	*locks = (struct locks){ .time_ns = 0 };
	step_init(&locks->step, (struct sink){ .event = locks_event, .end = locks_end }, next);
	return &locks->step.sink;
}

void locks_deinit(struct locks *locks)
{
	forget_waiting(locks);
	map_clear(&locks->reported);
}
