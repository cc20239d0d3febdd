// SPDX-License-Identifier: GPL-2.0
/*
 * Some servers let one worker wait for a connection, while the spare ones queue for a lock. The holder's
 * sleep may be too short for a record, so a lock that was once seen to be used like this is remembered.
 */
#include "analysis/accept_locks.h"

#define LEAST_OVERLAP_NS NS_PER_MS
/* The holder sleeps at least this many times as long as it then takes to release the lock. */
#define LEAST_RATIO 4

struct last_sleep {
	struct span span; /* with the time in the run queue after it */
	const char *process;
	bool is_for_connection;
	bool may_be_for_connection;
};

/* A thread that has waited for a connection. It may sleep again before the thread that it woke runs. */
struct acceptor {
	struct last_sleep for_connection, other;
};

struct lock_key {
	const char *process, *object;
	uint64_t futex;
};

static bool is_for_connection(const struct event *sleep)
{
	const struct identity *identity = &sleep->object.identity;

	/* A holder that reads from a client is in the middle of that client's transaction. */
	return starts_with(sleep->syscall ?: "", "accept") ||
	       (event_has_evidence(sleep, EVIDENCE_REQUEST) && identity->kind == IDENTITY_ENDS &&
		!identity->ends[1].port);
}

/* The event does not tell a Unix listener from a connection that it accepted. */
static bool may_be_for_connection(const struct event *sleep)
{
	return event_has_evidence(sleep, EVIDENCE_REQUEST) &&
	       sleep->object.identity.kind == IDENTITY_INODE &&
	       starts_with(sleep->syscall ?: "", "epoll");
}

static void note_sleep(struct accept_locks *accept_locks, const struct event *sleep)
{
	struct last_sleep this = { { event_begin_ns(sleep), event_end_ns(sleep) },
				   sleep->process,
				   is_for_connection(sleep),
				   may_be_for_connection(sleep) };
	struct acceptor *acceptor;

	if (this.is_for_connection || this.may_be_for_connection) {
		acceptor = actor_map_get(&accept_locks->acceptors, sleep->actor, sizeof(*acceptor));
		acceptor->for_connection = this;
		return;
	}
	acceptor = actor_map_find(&accept_locks->acceptors, sleep->actor);
	if (acceptor)
		acceptor->other = this;
}

/* Whether @wait was spent waiting for its holder's @sleep to end. */
static bool waited_for(const struct event *wait, const struct last_sleep *sleep)
{
	struct span span = { event_begin_ns(wait), event_sleep_end_ns(wait) };
	uint64_t release_ns = span.end_ns - min_u64(sleep->span.end_ns, span.end_ns);

	return sleep->process == wait->process &&
	       span_overlap(sleep->span, span) >=
		       max_u64(LEAST_OVERLAP_NS, LEAST_RATIO * release_ns);
}

/* The sleep of its holder that @wait was for, or NULL. */
static const struct last_sleep *holders_sleep(const struct accept_locks *accept_locks,
					      const struct event *wait)
{
	const struct actor *holder = actors_find(&accept_locks->step.profile->actors, wait->actor,
						 wait->holder.tid);
	const struct acceptor *acceptor = actor_map_find(&accept_locks->acceptors, holder);

	if (!wait->holder.comm || !acceptor)
		return NULL;
	if (waited_for(wait, &acceptor->other))
		return &acceptor->other;
	return waited_for(wait, &acceptor->for_connection) ? &acceptor->for_connection : NULL;
}

static bool is_spare(struct accept_locks *accept_locks, const struct event *wait)
{
	struct lock_key key = { wait->process, wait->object.name, wait->futex };
	const struct last_sleep *sleep = holders_sleep(accept_locks, wait);
	bool *known = map_find(&accept_locks->locks, &key, sizeof(key));
	bool is_accept_lock;

	if (!sleep)
		return known && *known;
	/* PostgreSQL's sessions wait in epoll for their clients, and for each other's row locks. */
	is_accept_lock = sleep->is_for_connection || (sleep->may_be_for_connection && wait->futex);
	if (!known && is_accept_lock && (key.object || key.futex))
		known = map_get(&accept_locks->locks, &key, sizeof(key), sizeof(*known), NULL);
	if (known)
		*known = is_accept_lock;
	return is_accept_lock;
}

static bool is_for_lock(const struct event *event)
{
	return event->sleep_ns && !strcmp(event->sleep_cause, CAUSE_LOCK);
}

static void pass_event(struct accept_locks *accept_locks, const struct event *event)
{
	struct event idle;

	if (accept_locks->acceptors.count && is_for_lock(event) && is_spare(accept_locks, event)) {
		idle = *event;
		idle.sleep_cause = intern(CAUSE_IDLE);
		idle.evidence = intern(EVIDENCE_REQUEST);
		event = &idle;
	}
	accept_locks->step.next->event(accept_locks->step.next, event);
}

static void pass_item(struct step *step, struct backlog_item *item)
{
	if (item->event)
		pass_event((struct accept_locks *)step, item->event);
	else
		backlog_pass_item(step, item);
}

static void on_event(struct sink *sink, const struct event *event)
{
	struct accept_locks *accept_locks = (struct accept_locks *)sink;
	struct backlog *backlog = &accept_locks->backlog;

	if (backlog_is_complete(backlog, event))
		backlog_drain(backlog, &accept_locks->step, pass_item);
	if (event->kind == KIND_WAIT && event->sleep_ns && !is_for_lock(event))
		note_sleep(accept_locks, event);
	/* Open waits come in any order, so the holder's may be still to come. */
	if (backlog->count || (event_is_cut(event) && is_for_lock(event)))
		backlog_add_event(backlog, &accept_locks->step, event);
	else
		pass_event(accept_locks, event);
}

static void on_thread(struct sink *sink, const struct thread_totals *thread)
{
	struct accept_locks *accept_locks = (struct accept_locks *)sink;

	backlog_add_thread(&accept_locks->backlog, &accept_locks->step, thread);
}

static void on_end(struct sink *sink, const struct profile_end *end)
{
	struct accept_locks *accept_locks = (struct accept_locks *)sink;

	backlog_drain(&accept_locks->backlog, &accept_locks->step, pass_item);
	accept_locks->step.next->end(accept_locks->step.next, end);
	accept_locks_deinit(accept_locks);
}

struct sink *accept_locks_init(struct accept_locks *accept_locks, struct sink *next)
{
	*accept_locks = (struct accept_locks){ .backlog.count = 0 };
	step_init(&accept_locks->step, (struct sink){ NULL, on_event, on_thread, on_end }, next);
	return &accept_locks->step.sink;
}

void accept_locks_deinit(struct accept_locks *accept_locks)
{
	backlog_clear(&accept_locks->backlog);
	map_clear(&accept_locks->acceptors);
	map_clear(&accept_locks->locks);
}
