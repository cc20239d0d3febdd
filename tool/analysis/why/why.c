// SPDX-License-Identifier: GPL-2.0
/*
 * A waker's own wait ends before it wakes anyone. So when a wait's event comes, the timelines hold all
 * that its chains need, and one pass does. Only the waits that are open at the end must all be in first.
 */
#include <stdlib.h>

#include "analysis/why/why.h"

/* Each host has instants of its own, and only its own threads have a state at them. */
struct why_boot {
	uint64_t number; /* first, for map_by_first_u64() */
	struct instants instants;
	struct divider divider;
};

static struct why_boot *current_boot(struct why *why, const struct profile *profile)
{
	bool added;
	struct why_boot *boot = map_get(&why->boots, &profile->boot, sizeof(profile->boot),
					sizeof(*boot), &added);

	if (added) {
		boot->number = profile->boot;
		boot->divider = (struct divider){ &why->explanation, &boot->instants, why->views,
						  why->follows_idle };
	}
	return boot;
}

static void explain(struct why *why, const struct event *event)
{
	struct event kept = *event;

	why->path.job.boot = why->step.profile->boot;
	critical_path_add(&why->path, event);
	if ((!event->role || (event->role == ROLE_STATE && !event->on_cpu)) &&
	    selector_keeps(why->selector, &kept))
		divider_add(&current_boot(why, why->step.profile)->divider, event, &kept);
}

static void add_to_timelines(struct profile *profile, const struct event *event)
{
	uint32_t id = event->span_ns ? TIMELINE_OF_SUMS(event->task.tid) : event->task.tid;

	/* A sample of --wall says nothing about an instant. */
	if (event->role == ROLE_EXEC || (event->on_cpu && !event->role))
		return;
	timelines_add(&profile->timelines, profile_key(profile, id), event);
	if (event->on_cpu)
		timelines_add(&profile->timelines,
			      profile_key(profile, TIMELINE_OF_CPU(event->cpu)), event);
}

/* A view looks up a wait's main chain when it gets the wait, so that comes right after its explanation. */
static void explain_and_pass(struct step *step, struct backlog_item *item)
{
	struct why *why = (struct why *)step;

	if (item->event && event_is_cut(item->event) && !why->only_records)
		explain(why, item->event);
	backlog_pass_item(step, item);
	if (!item->event)
		explanation_forget_thread(&why->explanation, item->thread.task.tid);
}

static void empty_backlog(struct why *why)
{
	backlog_for_each(&why->backlog, &why->step, explain_and_pass);
	backlog_clear(&why->backlog);
}

static void why_event(struct sink *sink, const struct event *event)
{
	struct why *why = (struct why *)sink;
	struct instants *instants = &current_boot(why, why->step.profile)->instants;

	if (backlog_is_complete(&why->backlog, event))
		empty_backlog(why);
	why->path.job.boot = why->step.profile->boot;
	family_note(&why->path.job, event);
	/* The command lines of other programs may hold secrets, and nothing needs them. */
	if (event->role == ROLE_EXEC && !family_has(&why->path.job, event->task.pid))
		return;
	why->views->unfiltered_event(why->views, event);
	instants_replace_lost(instants, event->time_ns);
	if (event->role == ROLE_INSTANT && !why->only_records) {
		instants_add(instants, event->time_ns, event->weight_ns);
	} else if (!why->only_records) {
		add_to_timelines(why->step.profile, event);
		if (!event_is_cut(event))
			explain(why, event);
	}
	backlog_add_event(&why->backlog, &why->step, event);
}

static void why_thread(struct sink *sink, const struct thread_totals *thread)
{
	struct why *why = (struct why *)sink;

	if (!why->backlog.count)
		explanation_forget_thread(&why->explanation, thread->task.tid);
	if (!why->step.profile->boot)
		critical_path_add_thread(&why->path, thread);
	why->views->unfiltered_thread(why->views, thread);
	backlog_add_thread(&why->backlog, &why->step, thread);
}

static void why_start(struct sink *sink, struct profile *profile)
{
	struct why *why = (struct why *)sink;
	const struct selection *selection = why->selector->selection;

	explanation_init(&why->explanation, profile);
	why->explanation.no_kernel_stacks = selection->flags & OFFCPU_NO_KERNEL_STACKS;
	why->explanation.no_user_stacks = selection->no_user_stacks;
	profile->explanation = &why->explanation;
	/* The job is that of the first recording. */
	critical_path_start(&why->path, profile, &current_boot(why, profile)->instants);
	step_pass_start(sink, profile);
}

static void forget_profile(struct why *why)
{
	struct why_boot *boot;
	size_t position = 0;

	backlog_clear(&why->backlog);
	while ((boot = map_next(&why->boots, &position))) {
		divider_deinit(&boot->divider);
		instants_deinit(&boot->instants);
	}
	map_clear(&why->boots);
	explanation_deinit(&why->explanation);
}

static void why_end(struct sink *sink, const struct profile_end *end)
{
	struct why *why = (struct why *)sink;
	struct why_boot **boots;
	size_t i;

	empty_backlog(why);
	boots = map_sorted(&why->boots, map_by_first_u64);
	for (i = 0; i < why->boots.count; i++)
		divider_flush(&boots[i]->divider);
	free(boots);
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
