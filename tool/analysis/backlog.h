/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The end of a trace or interval gives its open waits and its totals, all at one time. A backlog keeps
 * those in their order, for a step that must see all of them before it passes on the first.
 */
#ifndef ANALYSIS_BACKLOG_H
#define ANALYSIS_BACKLOG_H

#include "analysis/step.h"

struct backlog_item {
	struct event *event; /* a copy; NULL if the item is a thread's totals */
	struct thread_totals thread;
};

/* A zeroed one is empty. */
struct backlog {
	struct backlog_item *items;
	size_t count;
	uint64_t time_ns; /* of its events */
};

/* Whether the end of a trace or interval has cut the wait short, and it has its exact length so far. */
static inline bool event_is_cut(const struct event *event)
{
	return event->open_end && !event->sampled && event->kind != KIND_OVERDUE;
}

/* Whether @event comes after all that belongs in the backlog, which must then be emptied first. */
static inline bool backlog_is_complete(const struct backlog *backlog, const struct event *event)
{
	return backlog->count && event->time_ns > backlog->time_ns;
}

/* These keep a copy if the backlog has begun, or begins with @event. Otherwise they pass it to the next step. */
void backlog_add_event(struct backlog *backlog, struct step *step, const struct event *event);
void backlog_add_thread(struct backlog *backlog, struct step *step,
			const struct thread_totals *thread);

/* Calls @take on each item, and empties the backlog. */
void backlog_drain(struct backlog *backlog, struct step *step,
		   void (*take)(struct step *step, struct backlog_item *item));
/* A @take for backlog_drain() that gives the item to the next step. */
void backlog_pass_item(struct step *step, struct backlog_item *item);
void backlog_clear(struct backlog *backlog);

#endif
