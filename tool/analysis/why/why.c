// SPDX-License-Identifier: GPL-2.0
/*
 * A waker's own wait ends before it wakes anyone. So when a wait's event comes, the timelines hold all
 * that its chains need, and one pass does. Only the waits that are open at the end must all be in first,
 * and a wait on a connection needs the record of its call.
 */
#include <stdlib.h>

#include "analysis/why/roots.h"
#include "analysis/why/why.h"

/* Each host has instants of its own, and only its own threads have a state at them. */
struct why_host {
	uint64_t number; /* first, for map_by_first_u64() */
	struct instants instants;
	struct divider divider;
};

static struct why_host *host_of(struct why *why, uint32_t number)
{
	bool added;
	struct why_host *host = map_get(&why->hosts, &number, sizeof(number), sizeof(*host),
					&added);

	if (added) {
		host->number = number;
		host->divider =
			(struct divider){ &why->explanation, &host->instants, why->views,
					  why->follows_idle,
					  selection_is_narrow(why->selector->selection,
							      &why->explanation.profile->start) };
	}
	return host;
}

static void explain(struct why *why, const struct event *event)
{
	struct event kept = *event;

	critical_path_add(&why->path, event);
	neighbours_add(&why->neighbours, &host_of(why, event->actor->host)->instants, event);
	if ((!event_is_for_chains(event) || event->kind == KIND_WAITING) &&
	    selector_keeps(why->selector, &kept))
		divider_add(&host_of(why, event->actor->host)->divider, event, &kept);
}

static void add_to_timelines(struct profile *profile, const struct event *event)
{
	uint64_t key = event->kind == KIND_SUM ? TIMELINE_OF_SUMS(event->actor) :
						 TIMELINE_OF(event->actor);

	/* A sample of --wall says nothing about an instant. */
	if (event->kind == KIND_EXEC || event->kind == KIND_SAMPLE)
		return;
	timelines_add(&profile->timelines, key, event);
	if (event_is_on_cpu(event))
		timelines_add(&profile->timelines, TIMELINE_OF_CPU(event->actor, event->cpu),
			      event);
}

/* A view looks up a wait's main chain when it gets the wait, so that comes right after its explanation. */
static void explain_and_pass(struct step *step, struct backlog_item *item)
{
	struct why *why = (struct why *)step;

	if (item->event && event_is_cut(item->event) && !why->only_records)
		explain(why, item->event);
	backlog_pass_item(step, item);
	if (!item->event)
		explanation_forget_thread(&why->explanation, item->thread.actor);
}

/* A new thread has its parent's command line until it executes a program. */
static void describe_actor(struct actors *actors, const struct event *event)
{
	struct actor *actor = actors_get(actors, event->actor->host, event->task.tid);
	struct actor *parent;

	actor->name = event->task.comm;
	if (event->kind == KIND_BIRTH) {
		parent = actors_get(actors, actor->host, event->waker.task.tid);
		parent->name = *event->waker.task.comm ? event->waker.task.comm : parent->name;
		actor->parent = parent;
	}
	actor->command = event->kind == KIND_EXEC ? event->command : actor->parent->command;
}

static void add_tasks(struct why *why, const struct event *event)
{
	struct event kept = *event;

	if (selector_wants_tasks(why->selector, &kept))
		task_places_add(&why->task_places, why->step.profile, &kept);
}

/* Keeps what chains look up. This runs ahead of take_event() by what the lookahead holds. */
static void remember(struct why *why, const struct event *event)
{
	struct instants *instants = &host_of(why, event->actor->host)->instants;
	struct profile *profile = why->step.profile;

	if (event->kind == KIND_REQUEST) {
		exchanges_add(&why->exchanges, event, instants);
	} else if (event->kind == KIND_TASKS) {
		if (event->in_request || strcmp(event_cause(event), CAUSE_IDLE) != 0 ||
		    event->holder.comm)
			timelines_add(&profile->timelines, TIMELINE_OF_TASKS(event->actor), event);
	} else if (event->kind != KIND_TRAFFIC && event->kind != KIND_DISK) {
		instants_replace_lost(instants, event->time_ns);
		if (event->kind == KIND_INSTANT)
			instants_add(instants, event->time_ns, event->weight_ns);
		else
			add_to_timelines(profile, event);
	}
}

static void take_event(struct step *step, const struct event *event)
{
	struct why *why = (struct why *)step;

	if (backlog_is_complete(&why->backlog, event))
		backlog_drain(&why->backlog, &why->step, explain_and_pass);
	services_pass_time(&why->services, &why->explanation, event->time_ns);
	if (event_is_of_requests(event)) {
		why->views->unfiltered_event(why->views, event);
		if (selector_wants_requests(why->selector, event) && !why->only_records)
			services_add(&why->services, &why->explanation,
				     &host_of(why, event->actor->host)->instants, event);
		return;
	}
	if (event->kind == KIND_TASKS) {
		why->views->unfiltered_event(why->views, event);
		if (!why->only_records)
			add_tasks(why, event);
		return;
	}
	family_note(&why->path.job, event);
	/* The command lines of other programs may hold secrets, and nothing needs them. */
	if (event->kind == KIND_EXEC &&
	    !family_has(&why->path.job, event->actor->host, event->task.pid))
		return;
	why->views->unfiltered_event(why->views, event);
	if (event->kind == KIND_DISK) {
		if (!why->only_records)
			neighbours_add_disk(&why->neighbours, event);
		return;
	}
	if (event->kind != KIND_INSTANT && !why->only_records && !event_is_cut(event))
		explain(why, event);
	/* Last, because the critical path ends a step under the old command line. */
	if (event->kind == KIND_BIRTH || event->kind == KIND_EXEC)
		describe_actor(&why->step.profile->actors, event);
	backlog_add_event(&why->backlog, &why->step, event);
}

static void why_event(struct sink *sink, const struct event *event)
{
	struct why *why = (struct why *)sink;

	if (why->only_records) {
		take_event(&why->step, event);
		return;
	}
	remember(why, event);
	lookahead_add_event(&why->lookahead, event);
}

static void take_thread(struct step *step, const struct thread_totals *thread)
{
	struct why *why = (struct why *)step;

	if (!why->backlog.count)
		explanation_forget_thread(&why->explanation, thread->actor);
	if (!thread->actor->host)
		critical_path_add_thread(&why->path, thread);
	why->views->unfiltered_thread(why->views, thread);
	backlog_add_thread(&why->backlog, &why->step, thread);
}

static void why_thread(struct sink *sink, const struct thread_totals *thread)
{
	lookahead_add_thread(&((struct why *)sink)->lookahead, thread);
}

static void why_start(struct sink *sink, struct profile *profile)
{
	struct why *why = (struct why *)sink;
	const struct selection *selection = why->selector->selection;

	explanation_init(&why->explanation, profile);
	why->explanation.no_kernel_stacks = selection->flags & OFFCPU_NO_KERNEL_STACKS;
	why->explanation.no_user_stacks = selection->no_user_stacks;
	why->explanation.is_only_of_services = selection->listeners.count;
	why->explanation.explains_all_services = selection->listeners.count || selection->slow_ns;
	why->explanation.exchanges = &why->exchanges;
	why->lookahead = (struct lookahead){ &why->step, take_event, take_thread };
	profile->explanation = &why->explanation;
	profile->timelines.nr_hosts = profile->start.nr_hosts;
	why->neighbours.profile = profile;
	why->services.wants_unowned = !selection_is_narrow(selection, &profile->start);
	/* The job is that of the first recording. */
	critical_path_start(&why->path, profile, &host_of(why, 0)->instants);
	step_pass_start(sink, profile);
}

static void forget_profile(struct why *why)
{
	struct why_host *host;
	size_t position = 0;

	backlog_clear(&why->lookahead.held);
	backlog_clear(&why->backlog);
	exchanges_deinit(&why->exchanges);
	services_deinit(&why->services);
	task_places_end(&why->task_places, &why->explanation);
	neighbours_deinit(&why->neighbours);
	while ((host = map_next(&why->hosts, &position))) {
		divider_deinit(&host->divider);
		instants_deinit(&host->instants);
	}
	map_clear(&why->hosts);
	explanation_deinit(&why->explanation);
}

static void why_end(struct sink *sink, const struct profile_end *end)
{
	struct why *why = (struct why *)sink;
	struct why_host **hosts;
	size_t i;

	lookahead_drain(&why->lookahead);
	backlog_drain(&why->backlog, &why->step, explain_and_pass);
	hosts = map_sorted(&why->hosts, map_by_first_u64);
	for (i = 0; i < why->hosts.count; i++)
		divider_flush(&hosts[i]->divider);
	free(hosts);
	services_end(&why->services, &why->explanation, why->selector->selection);
	neighbours_end(&why->neighbours, &why->explanation);
	task_places_end(&why->task_places, &why->explanation);
	roots_find(&why->explanation);
	critical_path_end(&why->path, &why->explanation, end);
	why->step.next->end(why->step.next, end);
	forget_profile(why);
}

struct sink *why_init(struct why *why, struct selector *selector, struct sink *views,
		      bool follows_idle, bool only_records)
{
	*why = (struct why){ .selector = selector,
			     .views = views,
			     .only_records = only_records,
			     .follows_idle = follows_idle };
	step_init(&why->step, (struct sink){ why_start, why_event, why_thread, why_end },
		  &selector->step.sink);
	return &why->step.sink;
}

void why_deinit(struct why *why)
{
	forget_profile(why);
	critical_path_deinit(&why->path);
}
