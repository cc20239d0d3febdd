// SPDX-License-Identifier: GPL-2.0
/*
 * A sample does not say whose request its task serves. But that task's wait began after the request was read, and
 * of those that did, it has lasted longest.
 */
#include "analysis/tasks/task_chains.h"
#include "analysis/why/follow.h"

#define MAX_LOOK_BACK 4096
/* A longer wait for a channel or an event is probably a long poll. */
#define LONG_POLL_NS (5 * NS_PER_S)
/* A call that no sample has seen is taken to be from where a call to its peer last was. */
#define RECENT_CALLS_NS (2 * NS_PER_S)

static const struct event *sample_before(const struct profile *profile, const struct actor *process,
					 uint64_t time_ns, size_t age)
{
	return process && age < MAX_LOOK_BACK ?
		       timelines_find_before(&profile->timelines, TIMELINE_OF_TASKS(process),
					     time_ns + 1, age) :
		       NULL;
}

/* Without a handler's frame, a sleep or an idle wait is likelier a task's of the background. */
static bool may_serve(const struct event *sample, const struct task_question *question)
{
	const char *cause = event_cause(sample);

	if (question->peer)
		return sample->object.name ? sample->object.name == question->peer :
					     event_has_evidence(sample, EVIDENCE_ANSWER);
	if (!strcmp(cause, CAUSE_IDLE) && !sample->holder.comm)
		return sample->in_request && question->is_answered &&
		       question->request.end_ns - question->request.begin_ns < LONG_POLL_NS;
	return sample->in_request || (!strcmp(cause, CAUSE_LOCK) && question->is_answered);
}

const struct event *task_find(const struct profile *profile, const struct task_question *question)
{
	const struct actor *process = actors_find(&profile->actors, question->thread,
						  question->pid);
	uint64_t begin_ns = question->request.begin_ns, best_distance = UINT64_MAX, since_ns,
		 distance;
	const struct event *sample, *best = NULL;
	size_t age = 0;

	while ((sample = sample_before(profile, process, question->request.end_ns, age++)) &&
	       sample->time_ns + (question->peer && !best ? RECENT_CALLS_NS : 0) >= begin_ns) {
		since_ns = sample->time_ns - min_u64(sample->age_ns, sample->time_ns);
		if (!may_serve(sample, question))
			continue;
		if (sample->time_ns < begin_ns && sample->object.name)
			return sample;
		if (since_ns < begin_ns && question->is_answered)
			continue;
		/* A wait began up to one period before it was first seen. */
		distance = since_ns > question->time_ns + sample->duration_ns ?
				   since_ns - question->time_ns :
				   question->time_ns -
					   min_u64(question->time_ns,
						   sample->time_ns + sample->duration_ns);
		if (!best || distance < best_distance ||
		    (distance == best_distance && sample->age_ns > best->age_ns)) {
			best = sample;
			best_distance = distance;
		}
	}
	return best;
}

/* The program's own function that has called for the lock. */
static const struct frame *locker_of(const struct event *sample)
{
	const struct frame *frame = sample->user->frames, *end = frame + sample->user->count;

	while (frame < end && frame_is_system(frame))
		frame++;
	return frame < end ? frame : NULL;
}

static bool is_past(const struct event *sample, const struct frame *locker)
{
	const struct frame *frame = sample->user->frames, *end = frame + sample->user->count;

	for (; frame < end; frame++)
		if (frame->name == locker->name && frame->file == locker->file)
			return frame->address > locker->address || frame->line > locker->line;
	return false;
}

/* These locks name no owner. If just one task is further on in the function that wants the lock, it has it. */
static const struct event *find_holder(const struct profile *profile, const struct event *waiter)
{
	const struct frame *locker = locker_of(waiter);
	const struct event *sample, *holder = NULL;
	size_t age = 0;

	while (locker && (sample = sample_before(profile, waiter->actor, waiter->time_ns, age++)) &&
	       sample->time_ns == waiter->time_ns) {
		if (!is_past(sample, locker) ||
		    (sample->object.name && sample->object.name == waiter->object.name))
			continue;
		if (holder || sample->weight_ns > sample->duration_ns)
			return NULL;
		holder = sample;
	}
	return holder;
}

/* Adds the sample's own link, or for a task in a system call, its thread's chain. */
static size_t add_links(struct explanation *explanation, const struct event *sample,
			const struct link **links, size_t count)
{
	const struct chain *rest;
	struct event wait = *sample;
	size_t i;

	if (!sample->holder.comm) {
		/* A task that a request waits for is not idle. */
		if (!strcmp(wait.sleep_cause, CAUSE_IDLE) && !count)
			wait.sleep_cause = intern(event_has_evidence(sample, EVIDENCE_REQUEST) ?
							  CAUSE_CLIENT :
							  CAUSE_LOCK);
		links[count] = explanation_link(explanation, &wait,
						sample->sleep_ns ? PART_SLEEP : PART_RUNQ);
		return count + 1;
	}
	rest = follow_task(explanation, sample->actor, &sample->holder, sample->time_ns);
	for (i = 0; i < rest->count && count < MAX_LINKS && (!count || !rest->links[0]->unknown);
	     i++)
		links[count++] = rest->links[i];
	return count;
}

const struct chain *task_follow(struct explanation *explanation, const struct event *sample)
{
	const struct event *holder = event_has_evidence(sample, EVIDENCE_MUTEX) ?
					     find_holder(explanation->profile, sample) :
					     NULL;
	const struct link *links[MAX_LINKS];
	size_t count = add_links(explanation, sample, links, 0);

	if (holder && count < MAX_LINKS)
		count = add_links(explanation, holder, links, count);
	return explanation_chain(explanation, links, count);
}
