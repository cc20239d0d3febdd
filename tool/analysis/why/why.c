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

struct last_wait {
	struct event *event; /* a copy */
	uint32_t boot;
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

static void explain(struct why *why, const struct event *wait)
{
	struct event kept = *wait;

	if (selector_keeps(why->selector, &kept))
		divider_add(&current_boot(why, why->step.profile)->divider, wait, &kept);
}

static void take_joined(void *context, const struct event *event)
{
	struct why *why = context;
	struct profile *profile = why->step.profile;
	struct timelines *timelines = &profile->timelines;

	why->path.job.boot = profile->boot;
	critical_path_add(&why->path, event);
	if (event->role == ROLE_EXEC)
		return;
	/* A sample of --wall says nothing about an instant. */
	if (event->role || !event->on_cpu)
		timelines_add(timelines,
			      profile_key(profile, event->span_ns ?
							   TIMELINE_OF_SUMS(event->task.tid) :
							   event->task.tid),
			      event);
	if (event->role && event->on_cpu)
		timelines_add(timelines, profile_key(profile, TIMELINE_OF_CPU(event->cpu)), event);
	else if (event->role != ROLE_BIRTH && !why->is_ending)
		explain(why, event);
	else if (event->role != ROLE_BIRTH)
		*APPEND(why->open_waits, why->nr_open_waits) =
			(struct last_wait){ event_copy(event), profile->boot };
}

static void why_event(struct sink *sink, const struct event *event)
{
	struct why *why = (struct why *)sink;
	struct instants *instants = &current_boot(why, why->step.profile)->instants;

	why->path.job.boot = why->step.profile->boot;
	family_note(&why->path.job, event);
	/* The command lines of other programs may hold secrets, and nothing needs them. */
	if (event->role == ROLE_EXEC && !family_has(&why->path.job, event->task.pid))
		return;
	why->views->unfiltered_event(why->views, event);
	instants_replace_lost(instants, event->time_ns);
	if (event->role == ROLE_INSTANT && !why->only_records)
		instants_add(instants, event->time_ns, event->weight_ns);
	else if (!why->only_records)
		joiner_add(&why->joiner, event);
	why->step.next->event(why->step.next, event);
}

static void why_thread(struct sink *sink, const struct thread_totals *thread)
{
	struct why *why = (struct why *)sink;
	void *last = map_find(&why->explanation.last_sleeps, &thread->task.tid, sizeof(uint32_t));

	if (last)
		map_remove(&why->explanation.last_sleeps, last);
	if (!why->step.profile->boot)
		critical_path_add_thread(&why->path, thread);
	why->views->unfiltered_thread(why->views, thread);
	why->step.next->thread(why->step.next, thread);
}

static void why_start(struct sink *sink, struct profile *profile)
{
	struct why *why = (struct why *)sink;
	const struct selection *selection = why->selector->selection;

	explanation_init(&why->explanation, profile);
	why->explanation.no_kernel_stacks = selection->flags & OFFCPU_NO_KERNEL_STACKS;
	why->explanation.no_user_stacks = selection->no_user_stacks;
	profile->explanation = &why->explanation;
	why->joiner.profile = profile;
	/* The job is that of the first recording. */
	critical_path_start(&why->path, profile, &current_boot(why, profile)->instants);
	step_pass_start(sink, profile);
}

static void forget_profile(struct why *why)
{
	struct why_boot *boot;
	size_t position = 0;

	while (why->nr_open_waits)
		event_destroy(why->open_waits[--why->nr_open_waits].event);
	joiner_deinit(&why->joiner);
	while ((boot = map_next(&why->boots, &position))) {
		divider_deinit(&boot->divider);
		instants_deinit(&boot->instants);
	}
	map_clear(&why->boots);
	explanation_deinit(&why->explanation);
	why->is_ending = false;
}

static void why_end(struct sink *sink, const struct profile_end *end)
{
	struct why *why = (struct why *)sink;
	struct why_boot **boots;
	size_t i;

	why->is_ending = true;
	joiner_flush(&why->joiner);
	for (i = 0; i < why->nr_open_waits; i++) {
		why->step.profile->boot = why->open_waits[i].boot;
		explain(why, why->open_waits[i].event);
	}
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
			     .follows_idle = follows_idle,
			     .joiner = { take_joined, why } };
	step_init(&why->step, (struct sink){ why_start, why_event, why_thread, why_end },
		  &selector->step.sink);
	return &why->step.sink;
}

void why_deinit(struct why *why)
{
	forget_profile(why);
	critical_path_deinit(&why->path);
	free(why->open_waits);
}
