// SPDX-License-Identifier: GPL-2.0
/*
 * Gathers the report. Idle sleeps and threads that never ran are most of any profile, so they
 * are set apart. A wait with an open end is held back until it is known whether it goes on.
 */
#include <stdlib.h>
#include <string.h>

#include "report/place.h"
#include "report/report.h"
#include "view/trail.h"

struct seen {
	uint64_t order; /* first, for map_by_first_u64() */
	struct event *held; /* or NULL */
	bool has_more; /* than that */
};

static bool is_set_apart(const struct report *report, const char *cause)
{
	return cause == report->idle && !report->view.options->wants_idle;
}

static void add_wakeup(struct report *report, const struct event *event, const struct share *share,
		       const struct amount *amount)
{
	struct wakeup_key key = { .sleeper = event->process };
	const struct waker *waker = &event->waker;

	if (share->is_sleep && event->has_waker) {
		key.waker = (struct who){ waker->task.pid, 0, waker_name(waker) };
		key.place = waker->kernel ?
				    place_of(&report->known_places, waker->user, waker->kernel) :
				    NULL;
		key.verb = "woke";
	} else if (event->preemptor.comm && !event->throttled) {
		key.waker = (struct who){ event->preemptor.pid, 0, event->preemptor.comm };
		key.verb = "took the CPU from";
	}
	if (key.verb)
		tallies_add(&report->wakers, &key, sizeof(key), amount);
}

static void add_share(struct report *report, const struct event *event, const struct share *share,
		      const struct where *where, const struct amount *amount)
{
	struct stack_key key = { event->process, stack_path(event->user), stack_path(event->kernel),
				 share->cause };

	report->weight += amount->weight;
	tallies_add(&report->causes, &share->cause, sizeof(void *), amount);
	tallies_add(&report->places, where, sizeof(*where), amount);
	tallies_add(&report->stacks, &key, sizeof(key),
		    &(struct amount){ amount->weight, amount->ns, 0 });
	add_wakeup(report, event, share, amount);
}

static void note_length(struct report *report, const struct event *event, const struct where *where,
			uint64_t skipped_ns, uint64_t ns)
{
	struct long_wait wait = {
		.begin_ns = event_begin_ns(event) + skipped_ns,
		.ns = ns,
		.who = { event->task.pid, event->task.tid, event->task.comm },
		.process = event->process,
		.where = *where,
		.open = event->open_end || (event->open_start && !skipped_ns),
		.is_planned = !strcmp(where->cause, "sleep") || !strcmp(where->cause, "child"),
	};

	report_note_long_wait(report, &wait);
}

static void account(struct report *report, const struct event *event)
{
	struct where where = { NULL, place_of(&report->known_places, event->user, event->kernel) },
		     main;
	struct who who = { event->task.pid, event->task.tid, event->task.comm };
	struct amount amount, shown = { .count = event_count(event) };
	struct share shares[2];
	size_t count = event_shares(event, report->view.options->weight, shares), i;
	uint64_t skipped_ns = event->sleep_ns;

	for (i = 0; i < count; i++) {
		where.cause = shares[i].cause;
		amount = (struct amount){ shares[i].weight,
					  event->on_cpu ? shares[i].weight : shares[i].ns,
					  shown.count };
		if (is_set_apart(report, where.cause)) {
			report->idle_ns += amount.ns;
			tallies_add(&report->idle_places, &where, sizeof(where), &amount);
			continue;
		}
		add_share(report, event, &shares[i], &where, &amount);
		skipped_ns = shares[i].is_sleep ? 0 : skipped_ns;
		if (!shown.weight || amount.ns > shown.ns)
			main = where;
		shown.weight += amount.weight;
		shown.ns += amount.ns;
	}
	if (!shown.weight)
		return;
	report->has_further_threads |= who.tid != who.pid;
	tallies_add(&report->threads, &who, sizeof(who), &shown);
	who = (struct who){ event->task.pid, 0, event->process };
	tallies_add(&report->processes, &who, sizeof(who), &shown);
	if (!event->on_cpu && !event->sampled)
		note_length(report, event, &main, skipped_ns, shown.ns);
}

static void add_blocked(struct report *report, const struct event *event)
{
	struct blocked_key key = { event->process,
				   { event->sleep_cause, place_of(&report->known_places,
								  event->user, event->kernel) } };
	struct blocked *group = map_get(&report->blocked, &key, sizeof(key), sizeof(*group), NULL);

	if (!group->threads++) {
		group->first = (struct who){ event->task.pid, event->task.tid, event->task.comm };
		group->futex = event->futex;
	}
	group->ns += event->weight_ns;
	group->age_ns = max_u64(group->age_ns, event->age_ns);
	group->futex = group->futex == event->futex ? group->futex : 0;
	group->is_idle = key.where.cause == report->idle;
	group->is_urgent |= !group->is_idle &&
			    (!strcmp(key.where.cause, "lock") || event->state == OFFCPU_STATE_D ||
			     event->state == OFFCPU_STATE_IO);
	report->blocked_ns += event->weight_ns;
}

static void hold(struct seen *seen, const struct event *event)
{
	seen->held = xcopy(event, sizeof(*event));
	seen->held->waker.kernel = NULL;
	seen->held->waker.user = NULL;
	stack_hold(event->kernel);
	stack_hold(event->user);
}

static void let_go(struct seen *seen)
{
	if (!seen->held)
		return;
	stack_release(seen->held->kernel);
	stack_release(seen->held->user);
	free(seen->held);
	seen->held = NULL;
}

/* Joins the pieces of a wait that spans several recordings. */
static bool join(struct event *event, const struct event *earlier)
{
	if (!event->open_start || event->sampled || event_begin_ns(event) != earlier->time_ns)
		return false;
	event->open_start = earlier->open_start;
	event->age_ns = earlier->age_ns;
	event->duration_ns += earlier->duration_ns;
	event->weight_ns += earlier->weight_ns;
	event->sleep_cause = event->sleep_ns ? event->sleep_cause : earlier->sleep_cause;
	event->sleep_ns += earlier->sleep_ns;
	return true;
}

static struct seen *see(struct report *report, const struct task *task)
{
	struct seen *seen = map_get(&report->threads_seen, &task->tid, sizeof(task->tid),
				    sizeof(*seen), NULL);

	if (!seen->order) {
		seen->order = report->threads_seen.count;
		map_get(&report->pids_seen, &task->pid, sizeof(task->pid), 0, NULL);
	}
	return seen;
}

static void report_event(struct view *view, const struct event *given)
{
	struct report *report = (struct report *)view;
	struct seen *seen = see(report, &given->task);
	struct event event = *given;

	if (seen->held && !join(&event, seen->held)) {
		account(report, seen->held);
		seen->has_more = true;
	}
	let_go(seen);
	if (event.open_end && !event.sampled) {
		hold(seen, &event);
	} else {
		account(report, &event);
		seen->has_more = true;
	}
}

static void report_thread(struct view *view, const struct thread_totals *thread)
{
	struct report *report = (struct report *)view;

	see(report, &thread->task);
	totals_add(&report->totals, &thread->totals);
}

static void report_start(struct view *view, const struct profile_start *start)
{
	((struct report *)view)->idle = intern(CAUSE_IDLE);
}

static void report_end(struct view *view, const struct profile_end *end)
{
	struct report *report = (struct report *)view;
	struct seen **all = map_sorted(&report->threads_seen, map_by_first_u64);
	const struct event *held;
	size_t i;

	for (i = 0; i < report->threads_seen.count; i++) {
		held = all[i]->held;
		if (held && held->open_start && held->sleep_ns == held->weight_ns &&
		    !all[i]->has_more)
			add_blocked(report, held);
		else if (held)
			account(report, held);
	}
	free(all);
	report_print(report, end);
}

static void report_deinit(struct view *view)
{
	struct report *report = (struct report *)view;
	struct map *lists[] = { &report->causes,     &report->processes, &report->threads,
				&report->places,     &report->wakers,	 &report->stacks,
				&report->idle_places };
	struct seen *seen;
	size_t i = 0;

	while ((seen = map_next(&report->threads_seen, &i)))
		let_go(seen);
	for (i = 0; i < ARRAY_SIZE(lists); i++)
		tallies_clear(lists[i]);
	map_clear(&report->known_places);
	map_clear(&report->threads_seen);
	map_clear(&report->pids_seen);
	map_clear(&report->blocked);
	free(report->longest);
}

const struct view_type report_view = {
	.name = "report",
	.help = "causes, longest waits, threads, places and a call tree",
	.size = sizeof(struct report),
	.start = report_start,
	.event = report_event,
	.thread = report_thread,
	.end = report_end,
	.deinit = report_deinit,
};
