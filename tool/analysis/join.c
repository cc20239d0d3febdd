// SPDX-License-Identifier: GPL-2.0
/*
 * A wait that is open at the end of a recording is held back if the next recording starts at that very
 * time. The wait's time moves with it, from its thread's totals in the one to those in the other. So each
 * line of totals still adds up with the waits before it.
 */
#include <stdlib.h>

#include "analysis/join.h"

struct held_thread {
	uint64_t order; /* first, for map_by_first_u64() */
	struct event *wait; /* a copy; NULL once it has been passed on */
	struct thread_totals moved; /* what has been taken out of earlier totals */
};

static void hold(struct joiner *joiner, const struct event *wait)
{
	struct held_thread *held = actor_map_get(&joiner->threads, wait->actor, sizeof(*held));

	/* Only recordings that overlap give a thread two open waits at one time. */
	if (held->wait) {
		joiner->step.next->event(joiner->step.next, wait);
		return;
	}
	held->order = joiner->nr_held++;
	held->wait = event_copy(wait);
}

static uint64_t move_up_to(__u64 *to, __u64 *from, uint64_t most)
{
	*to = min_u64(*from, most);
	*from -= *to;
	return *to;
}

/* Returns whether anything is left of @thread. */
static bool move_wait_out(struct held_thread *held, struct thread_totals *thread)
{
	struct offcpu_totals *left = &thread->totals, *moved = &held->moved.totals;
	const struct event *wait = held->wait;

	held->moved = (struct thread_totals){ thread->actor, thread->task, thread->kernel_thread };
	moved->traced_ns = move_up_to(&moved->sleep_ns, &left->sleep_ns, wait->sleep_ns) +
			   move_up_to(&moved->runq_ns, &left->runq_ns,
				      wait->weight_ns - wait->sleep_ns);
	left->traced_ns -= moved->traced_ns;
	move_up_to(&moved->waits, &left->waits, 1);
	return left->traced_ns;
}

/* Takes an item from the end of a recording that the next recording continues. */
static void hold_or_pass(struct step *step, struct backlog_item *item)
{
	struct joiner *joiner = (struct joiner *)step;
	struct held_thread *held;

	if (item->event && event_is_cut(item->event)) {
		hold(joiner, item->event);
		return;
	}
	held = item->event ? NULL : actor_map_find(&joiner->threads, item->thread.actor);
	if (!held || !held->wait || held->moved.totals.traced_ns ||
	    move_wait_out(held, &item->thread))
		backlog_pass_item(step, item);
}

/* The rest of the wait has no record. Events go on in time order, so the wait says how long ago it ended. */
static void give_up_on(struct joiner *joiner, struct held_thread *held)
{
	struct event *wait = held->wait;

	if (!wait)
		return;
	wait->trimmed_ns += joiner->time_ns - wait->time_ns;
	wait->time_ns = joiner->time_ns;
	joiner->step.next->event(joiner->step.next, wait);
	event_destroy(wait);
	held->wait = NULL;
}

static bool continues(const struct event *event, const struct event *earlier)
{
	return event->open_start && !event->sampled && event_begin_ns(event) == earlier->time_ns;
}

static void prepend(struct event *event, const struct event *earlier)
{
	event->open_start = earlier->open_start;
	event->age_ns = earlier->age_ns;
	event->duration_ns += earlier->duration_ns;
	event->weight_ns += earlier->weight_ns;
	event->sleep_cause = event->sleep_ns ? event->sleep_cause : earlier->sleep_cause;
	event->sleep_ns += earlier->sleep_ns;
	/* What ends a hang is often a kill, and the killer was never the reason for it. */
	if (earlier->is_stuck && !event->is_stuck) {
		event->is_stuck = true;
		event->holder = earlier->holder;
		event->relation = earlier->relation;
		event->note = earlier->note;
	}
}

/*
 * Each interval of a running trace is a separate profile. A wait that spans several is not joined,
 * but each part gets the time at which the whole wait began.
 */
static void note_start(struct joiner *joiner, struct event *event)
{
	uint64_t key = actor_key(event->actor), begin_ns = event_begin_ns(event);
	const uint64_t *known = event->open_start ?
					map_find(&joiner->starts[0], &key, sizeof(key)) :
					NULL;

	event->since_ns = known ? *known : begin_ns - min_u64(begin_ns, event->age_ns);
	if (event_is_cut(event))
		*(uint64_t *)map_get(&joiner->starts[1], &key, sizeof(key), sizeof(uint64_t),
				     NULL) = event->since_ns;
}

static void join_event(struct sink *sink, const struct event *given)
{
	struct joiner *joiner = (struct joiner *)sink;
	struct event whole = *given, *event = &whole;
	struct held_thread *held;

	if (backlog_is_complete(&joiner->backlog, event))
		backlog_drain(&joiner->backlog, &joiner->step,
			      profile_stops_in(joiner->step.profile,
					       (struct span){ joiner->backlog.time_ns,
							      joiner->backlog.time_ns + 1 }) ?
				      backlog_pass_item :
				      hold_or_pass);
	joiner->time_ns = event->time_ns;
	held = event->kind == KIND_WAIT || event->kind == KIND_SUM ?
		       actor_map_find(&joiner->threads, event->actor) :
		       NULL;
	if (held && held->wait && continues(event, held->wait)) {
		prepend(event, held->wait);
		event_destroy(held->wait);
		held->wait = NULL;
		/* Both recordings have counted it. */
		held->moved.totals.waits = 0;
	} else if (held) {
		give_up_on(joiner, held);
	}
	note_start(joiner, event);
	backlog_add_event(&joiner->backlog, &joiner->step, event);
}

static void join_thread(struct sink *sink, const struct thread_totals *given)
{
	struct joiner *joiner = (struct joiner *)sink;
	struct held_thread *held = actor_map_find(&joiner->threads, given->actor);
	struct thread_totals thread = *given;

	if (held) {
		give_up_on(joiner, held);
		totals_add(&thread.totals, &held->moved.totals);
		map_remove(&joiner->threads, held);
	}
	backlog_add_thread(&joiner->backlog, &joiner->step, &thread);
}

/* Threads are left only if the last recording lacks their totals. */
static void join_end(struct sink *sink, const struct profile_end *end)
{
	struct joiner *joiner = (struct joiner *)sink;
	struct held_thread **all = map_sorted(&joiner->threads, map_by_first_u64);
	struct sink *next = joiner->step.next;
	size_t i;

	backlog_drain(&joiner->backlog, &joiner->step, backlog_pass_item);
	for (i = 0; i < joiner->threads.count; i++) {
		give_up_on(joiner, all[i]);
		if (all[i]->moved.totals.traced_ns)
			next->thread(next, &all[i]->moved);
	}
	free(all);
	map_clear(&joiner->threads);
	map_clear(&joiner->starts[0]);
	joiner->starts[0] = joiner->starts[1];
	joiner->starts[1] = (struct map){ 0 };
	next->end(next, end);
}

struct sink *joiner_init(struct joiner *joiner, struct sink *next)
{
	*joiner = (struct joiner){ .nr_held = 0 };
	step_init(&joiner->step, (struct sink){ NULL, join_event, join_thread, join_end }, next);
	return &joiner->step.sink;
}

void joiner_deinit(struct joiner *joiner)
{
	struct held_thread *held;
	size_t position = 0;

	while ((held = map_next(&joiner->threads, &position)))
		event_destroy(held->wait);
	map_clear(&joiner->threads);
	map_clear(&joiner->starts[0]);
	map_clear(&joiner->starts[1]);
	backlog_clear(&joiner->backlog);
}
