// SPDX-License-Identifier: GPL-2.0
/* Texts are interned, so their addresses stand for them. */
#include "util/text.h"
#include "view_set.h"

#define NOTE(view, ...)                                   \
	note_all(view, (const uint64_t[]){ __VA_ARGS__ }, \
		 sizeof((const uint64_t[]){ __VA_ARGS__ }) / sizeof(uint64_t))
#define TEXT(text) ((uintptr_t)(text))

static void note_all(struct view *view, const uint64_t *values, size_t count)
{
	while (count--) {
		buffer_add_string(&view->out, " ");
		add_hex(&view->out, *values++);
	}
}

static void note_task(struct view *view, const struct task *task)
{
	NOTE(view, task->pid, task->tid, TEXT(task->comm));
}

static void note_stack(struct view *view, const struct stack *stack)
{
	const struct frame *frame;

	NOTE(view, stack->truncation, stack->count);
	for (frame = stack->frames; frame < stack->frames + stack->count; frame++)
		NOTE(view, frame->address, frame->offset, TEXT(frame->name), TEXT(frame->dso),
		     TEXT(frame->build_id), TEXT(frame->file), frame->line, frame->has_symbol,
		     frame->inlined);
}

static void note_start(struct view *view, const struct profile_start *start)
{
	size_t i;

	buffer_add_string(&view->out, "start");
	NOTE(view, start->time_ns, start->realtime_ns, TEXT(start->host), TEXT(start->kernel),
	     TEXT(start->boot), TEXT(start->user_walk), start->period_ns, start->has_waker_stacks,
	     start->has_parallelism, start->system_wide, start->has_objects);
	for (i = 0; i < start->labels.count; i++)
		NOTE(view, TEXT(start->labels.items[i].key), TEXT(start->labels.items[i].value));
}

static void note_ending(struct view *view, const struct event *event)
{
	size_t side, i;

	if (event->has_waker) {
		NOTE(view, event->waker.kind, event->waker.time_ns);
		note_task(view, &event->waker.task);
	}
	if (event->has_waker && event->waker.kernel) {
		note_stack(view, event->waker.kernel);
		note_stack(view, event->waker.user);
	}
	if (event->preemptor.tid)
		note_task(view, &event->preemptor);
	for (side = 0; side < 2; side++)
		for (i = 0; i < OFFCPU_NR_CONTEXTS; i++)
			NOTE(view, event->context[side].known, event->context[side].values[i]);
}

static void note_event(struct view *view, const struct event *event)
{
	size_t i;

	buffer_add_string(&view->out, "\nevent");
	NOTE(view, event->time_ns, TEXT(event->process), TEXT(event->cgroup), event->cpu,
	     event->kernel_thread, event->weight_ns, event->kind,
	     event->kind == KIND_SAMPLE ? event->parallelism : 0, event->state, event->duration_ns,
	     event->sleep_ns, event->trimmed_ns, event->age_ns, TEXT(event->syscall), event->futex,
	     event->sampled, event->open_start, event->open_end, event->throttled,
	     event->timed_out);
	NOTE(view, TEXT(event->object.name), TEXT(event->object.kind), TEXT(event->object.device),
	     TEXT(event->evidence), TEXT(event->memory_limit), TEXT(event->cpu_limit),
	     event->needs_holder, event->object.identity.kind);
	for (i = 0; i < sizeof(event->object.identity.ends); i++)
		NOTE(view, ((const uint8_t *)event->object.identity.ends)[i]);
	if (event->kind == KIND_SUM)
		NOTE(view, event->sum.span_ns, event->sum.is_proven, event->sum.longest_sleep.ns,
		     event->sum.longest_sleep.before_end_ns, event->sum.longest_runq.ns,
		     event->sum.longest_runq.before_end_ns);
	if (event->kind == KIND_DISK)
		NOTE(view, TEXT(event->disk->name), TEXT(event->disk->volumes),
		     event->disk->served_ns, event->disk->latency_ns, event->disk->flags,
		     event->disk->load.requests, event->disk->load.bytes,
		     event->disk->load.latency_ns, event->disk->load.busy_ns);
	note_task(view, &event->holder);
	note_task(view, &event->task);
	note_stack(view, event->kernel);
	note_stack(view, event->user);
	note_ending(view, event);
}

static void note_thread(struct view *view, const struct thread_totals *thread)
{
	const struct offcpu_totals *totals = &thread->totals;

	buffer_add_string(&view->out, "\nthread");
	note_task(view, &thread->task);
	NOTE(view, thread->kernel_thread, totals->traced_ns, totals->oncpu_ns, totals->sleep_ns,
	     totals->runq_ns, totals->filtered_ns, totals->dropped_ns, totals->lost_ns,
	     totals->waits);
}

static void note_end(struct view *view, const struct profile_end *end)
{
	buffer_add_string(&view->out, end->cut_short ? "\ncut" : "\nend");
	NOTE(view, end->duration_ns, end->lost, end->lost_ns, end->lost_samples, end->threshold_ns,
	     end->max_threshold_ns, end->untracked_threads);
}

const struct view_type transcript_view = {
	.name = "transcript",
	.size = sizeof(struct view),
	.start = note_start,
	.event = note_event,
	.thread = note_thread,
	.end = note_end,
};
