// SPDX-License-Identifier: GPL-2.0
/* Gathers the report. Idle sleeps and dormant threads are most of any profile, so they are set apart. */
#include <stdlib.h>
#include <string.h>

#include "view/report/report.h"

bool is_planned_cause(const char *cause)
{
	return !strcmp(cause, "sleep") || !strcmp(cause, "child") || !strcmp(cause, "stopped");
}

static struct sum *add_to(struct report *report, enum list list, const struct share *share)
{
	report->list_ns[list] += share->weights[WEIGHT_TOTAL];
	return sums_add(&report->lists[list], share);
}

static void note_length(struct report *report, const struct share *share, const char *place)
{
	const struct event *event = share->event;
	struct profile *profile = report->view.profile;
	bool is_sleep = share->part == PART_SLEEP;
	struct long_wait wait = {
		.begin_ns = is_sleep ? event_begin_ns(event) : event_sleep_end_ns(event),
		.ns = share->weights[WEIGHT_TOTAL],
		.age_ns = is_sleep ? event->age_ns : 0,
		.thread = attribute_get(ATTRIBUTE_THREAD, profile, share),
		.program = event->process,
		.cause = share->cause,
		.object = is_sleep ? event->object : NULL,
		.device = is_sleep ? event->device : NULL,
		.place = place,
		.is_timeout = event_is_timeout(event),
		.open_start = event->open_start && (is_sleep || !event->sleep_ns),
		.open_end = event->open_end && (!is_sleep || event->sleep_ns == event->weight_ns),
	};
	const struct main_chain *main = explanation_main_chain(profile->explanation, event);

	if (main && is_sleep)
		wait.main = *main;
	report_note_long_wait(report, &wait);
}

static void add_listed(struct report *report, const struct share *share)
{
	const char *place = report_add_to_group(report, share);
	struct share longest;
	struct event wait;

	time_sums_add(&report->over_time, share);
	if (report->view.options->nr_keys)
		add_to(report, LIST_BY, share);
	if (share_longest(share, &longest, &wait))
		note_length(report, &longest, place);
}

static void add_idle(struct report *report, const struct share *share)
{
	const struct event *event = share->event;

	if (event_is_unproven_sum(event))
		report->unproven_idle_ns += share->weights[WEIGHT_TOTAL];
	/* No hint is about a kernel thread, which only a user of -k has come to see. */
	if (event->kernel_thread)
		report->list_ns[LIST_IDLE] += share->weights[WEIGHT_TOTAL];
	else
		add_to(report, event_may_await_answer(event) ? LIST_UNCLEAR : LIST_IDLE, share);
}

static bool *see(struct report *report, const struct task *task)
{
	bool added, *is_counted = map_get(&report->threads_seen, &task->tid, sizeof(task->tid),
					  sizeof(bool), &added);

	if (added)
		map_get(&report->pids_seen, &task->pid, sizeof(task->pid), 0, NULL);
	return is_counted;
}

/* A thread is dormant once in each of several recordings that have gaps between them. */
static void add_dormant(struct report *report, const struct event *event)
{
	struct share whole = event_whole(event);
	const struct sum *sum = add_to(report, LIST_DORMANT, &whole);
	struct dormant_group *group = map_get(&report->dormant_groups, &sum, sizeof(void *),
					      sizeof(*group), NULL);
	bool *is_counted = see(report, &event->task);

	if (!group->threads)
		group->first_thread = attribute_get(ATTRIBUTE_THREAD, report->view.profile, &whole);
	group->threads += !*is_counted || !group->threads;
	group->age_ns = max_u64(group->age_ns, event->age_ns);
	group->is_kernel = event->kernel_thread;
	*is_counted = true;
}

static void report_event(struct view *view, const struct event *event)
{
	struct report *report = (struct report *)view;
	const struct view_options *options = report->view.options;
	struct share shares[2];
	size_t count, i;

	see(report, &event->task);
	if (event_is_dormant(event)) {
		add_dormant(report, event);
		return;
	}
	count = event_shares(event, options->weight, shares);
	for (i = 0; i < count; i++) {
		/* By latency, a sample stands for less than its period. */
		if (event->on_cpu)
			shares[i].weights[WEIGHT_TOTAL] = shares[i].weights[options->weight];
		report->weight += shares[i].weights[options->weight];
		if (shares[i].cause == report->idle && !options->wants_idle)
			add_idle(report, &shares[i]);
		else
			add_listed(report, &shares[i]);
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
	struct report *report = (struct report *)view;
	struct sums *lists = report->lists;
	size_t i;

	report->idle = intern(CAUSE_IDLE);
	for (i = 0; i < NR_LISTS; i++) {
		sums_init(&lists[i], view->profile, view->options->weight);
		lists[i].has_lengths = i < LIST_IDLE;
	}
	SUMS_ADD_KEYS(&lists[LIST_DETAILS], WHAT_KEYS, ATTRIBUTE_PLACE, ATTRIBUTE_HOLDER,
		      ATTRIBUTE_MEMORY_LIMIT, ATTRIBUTE_CPU_LIMIT);
	SUMS_ADD_KEYS(&lists[LIST_THREADS], ATTRIBUTE_PROGRAM, ATTRIBUTE_PROCESS, ATTRIBUTE_POOL,
		      ATTRIBUTE_THREAD);
	SUMS_ADD_KEYS(&lists[LIST_CGROUPS], ATTRIBUTE_CGROUP, ATTRIBUTE_MEMORY_LIMIT,
		      ATTRIBUTE_CPU_LIMIT);
	SUMS_ADD_KEYS(&lists[LIST_WAKERS], ATTRIBUTE_WAKER_PROGRAM, ATTRIBUTE_WAKER_PROCESS,
		      ATTRIBUTE_PROGRAM, ATTRIBUTE_WAKER_PLACE, ATTRIBUTE_PART);
	SUMS_ADD_KEYS(&lists[LIST_STACKS], ATTRIBUTE_PROGRAM, ATTRIBUTE_USER, ATTRIBUTE_KERNEL,
		      ATTRIBUTE_CAUSE);
	sums_add_keys(&lists[LIST_BY], view->options->keys, view->options->nr_keys);
	for (i = LIST_IDLE; i < NR_LISTS; i++)
		SUMS_ADD_KEYS(&lists[i], WHAT_KEYS, ATTRIBUTE_PLACE);
	report_init_groups(report);
	time_sums_init(&report->over_time, view->profile, view->options->weight, start);
	SUMS_ADD_KEYS(&report->over_time.sums, ATTRIBUTE_CAUSE);
}

static void report_end(struct view *view, const struct profile_end *end)
{
	struct report *report = (struct report *)view;

	report_flush_groups(report);
	report_flush_timeouts(report);
	report_print(report, end);
}

static void report_deinit(struct view *view)
{
	struct report *report = (struct report *)view;
	size_t i;

	report_flush_groups(report);
	for (i = 0; i < NR_LISTS; i++)
		sums_deinit(&report->lists[i]);
	time_sums_deinit(&report->over_time);
	map_clear(&report->threads_seen);
	map_clear(&report->pids_seen);
	map_clear(&report->dormant_groups);
	map_clear(&report->timeouts);
	free(report->longest);
}

const struct view_type report_view = {
	.name = "report",
	.help = "the finding in a sentence, and then the evidence",
	.compares = true,
	.size = sizeof(struct report),
	.start = report_start,
	.event = report_event,
	.thread = report_thread,
	.end = report_end,
	.deinit = report_deinit,
};
