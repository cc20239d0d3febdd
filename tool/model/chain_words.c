// SPDX-License-Identifier: GPL-2.0
/* Puts links into words. */
#include "model/chain_words.h"
#include "model/process_words.h"
#include "model/words.h"

void add_unknown_reason(struct buffer *out, const struct link *link)
{
	static const struct {
		const char *reason, *text;
		bool names_task;
	} reasons[] = {
		{ UNKNOWN_HIDDEN, "its waker is not yours; use sudo" },
		{ UNKNOWN_UNTRACED, "is outside this PID namespace; run offcpu-read outside it",
		  true },
		{ UNKNOWN_NO_RECORD, "has no record then: it is not traced, or that was lost",
		  true },
		{ UNKNOWN_NO_WAKER, "the kernel did not show its waker" },
		{ UNKNOWN_OPEN, "nothing had woken it when the trace ended" },
		{ UNKNOWN_TOO_OLD, "the wait is longer than the history that is kept" },
		{ UNKNOWN_TOO_SHORT,
		  "these waits were too short and rare for an instant; trace for longer" },
		{ UNKNOWN_UNREAD, "no thread has read the request" },
		{ UNKNOWN_GOROUTINE, "its goroutine waits, and no sample shows for what" },
		{ UNKNOWN_EARLIER, "that part lies before the trace, or before its history" },
		{ UNKNOWN_REDUCED, "a reduced copy keeps only the heaviest chains" },
		{ UNKNOWN_TOO_MANY, "there are too many chains to keep; select fewer threads" },
	};
	size_t i = 0;

	while (i + 1 < ARRAY_SIZE(reasons) && strcmp(reasons[i].reason, link->unknown) != 0)
		i++;
	if (reasons[i].names_task)
		buffer_printf(out, "%s ", link_name(link));
	buffer_add_string(out, reasons[i].text);
}

void add_link_reason(struct buffer *out, const struct link *link, bool place)
{
	const struct event *event = link->share.event;
	bool is_sleep = link->share.part == PART_SLEEP;

	if (event->kind == KIND_TASKS && !is_sleep)
		buffer_printf(out, "in the run queue of its %ss", task_noun(event));
	else
		add_reason(out, link->share.cause, is_sleep ? event_object_name(event) : NULL,
			   event->object.device);
	if (is_sleep && network_parts[network_part_find(event->network)].words)
		buffer_printf(out, " (%s)", network_parts[network_part_find(event->network)].words);
	if (event->preemptor.comm)
		buffer_printf(out, ", which %s has", event->preemptor.comm);
	if (link->share.part == PART_THROTTLED && event->cpu_limit)
		buffer_printf(out, " (%s)", event->cpu_limit);
	if (place && (event->user->count || event->kernel->count))
		buffer_printf(out, ", in %s", link->place);
}

void add_link_thread(struct buffer *out, const struct link *link)
{
	buffer_add_string(out, link_name(link));
	add_whereabouts(out, link->share.event);
}

void add_link_activity(struct buffer *out, const struct link *link, const struct link *waiter,
		       bool place)
{
	const struct event *event = link->share.event;
	const char *lock = waiter && !strcmp(waiter->share.cause, CAUSE_LOCK) ?
				   event_object_name(waiter->share.event) ?: "the lock" :
				   NULL;
	bool sleeps = !strcmp(link->share.cause, CAUSE_SLEEP) && !event->object.name;

	if (sleeps || link->share.part == PART_ON_CPU) {
		buffer_add_string(out, sleeps ? "sleeps" : "runs");
		if (place && (event->user->count || event->kernel->count))
			buffer_printf(out, " in %s", link->place);
	} else {
		buffer_add_string(out, "waits ");
		add_link_reason(out, link, place);
	}
	if (lock) {
		buffer_add_string(out, " while it holds ");
		add_object(out, lock, NULL);
	}
}

void add_link(struct buffer *out, const struct link *link, bool place)
{
	if (link->unknown) {
		buffer_add_string(out, "unknown: ");
		add_unknown_reason(out, link);
		return;
	}
	add_link_thread(out, link);
	buffer_add_string(out, " ");
	add_link_activity(out, link, NULL, place);
}

void add_step_activity(struct buffer *out, const struct path_step *step)
{
	if (!strcmp(step->cause, CAUSE_SLEEP)) {
		buffer_add_string(out, "sleeps");
		return;
	}
	buffer_add_string(out, strcmp(step->cause, CAUSE_ON_CPU) != 0 ? "waits " : "runs ");
	add_reason(out, step->cause, step->object, step->device);
}

void add_step(struct buffer *out, const struct path_step *step, bool place)
{
	add_object(out, step->command ?: step->task.comm, NULL);
	buffer_add_string(out, ": ");
	add_step_activity(out, step);
	if (place && step->place)
		buffer_printf(out, ", in %s", step->place);
}

void add_service(struct buffer *out, const struct service *service)
{
	add_process(out, service->owner);
	buffer_add_string(out, service->endpoint.is_peer ? " to " : " on ");
	add_object(out, service->endpoint.name, NULL);
}
