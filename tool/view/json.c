// SPDX-License-Identifier: GPL-2.0
/* One JSON object a line. */
#include "view/text.h"
#include "view/view.h"

static void add_key(struct buffer *out, const char *key)
{
	buffer_add_text(out, out->data[out->size - 1] == '{' ? "\"" : ",\"");
	buffer_add_text(out, key);
	buffer_add_text(out, "\":");
}

static void add_number(struct buffer *out, const char *key, uint64_t value)
{
	add_key(out, key);
	add_decimal(out, value);
}

static void add_text(struct buffer *out, const char *key, const char *value)
{
	add_key(out, key);
	add_json(out, value);
}

static void add_bool(struct buffer *out, const char *key, bool value)
{
	add_key(out, key);
	buffer_add_text(out, value ? "true" : "false");
}

static void open_line(struct buffer *out, const char *type)
{
	buffer_add_text(out, "{");
	add_text(out, "type", type);
}

static void open_object(struct buffer *out, const char *key)
{
	add_key(out, key);
	buffer_add_text(out, "{");
}

static void add_task(struct buffer *out, const struct task *task)
{
	add_number(out, "pid", task->pid);
	add_number(out, "tid", task->tid);
	add_text(out, "comm", task->comm);
}

static void add_stack(struct buffer *out, const char *key, const struct stack *stack)
{
	const struct frame *frame;

	add_key(out, key);
	buffer_add_text(out, "[");
	for (frame = stack->frames; frame < stack->frames + stack->count; frame++) {
		buffer_add_text(out, frame == stack->frames ? "{" : ",{");
		add_text(out, "name", frame->name);
		add_text(out, "dso", frame->dso);
		buffer_add_text(out, ",\"addr\":\"0x");
		add_hex(out, frame->address);
		buffer_add_text(out, "\"");
		if (frame->file) {
			add_text(out, "file", frame->file);
			add_number(out, "line", frame->line);
		}
		if (frame->inlined)
			add_bool(out, "inlined", true);
		buffer_add_text(out, "}");
	}
	buffer_add_text(out, "]");
}

static void add_waker(struct buffer *out, const struct waker *waker)
{
	open_object(out, "waker");
	add_text(out, "kind", waker_kind_name(waker->kind));
	if (waker->kind == OFFCPU_WAKER_TASK)
		add_task(out, &waker->task);
	buffer_add_text(out, "}");
}

static void json_start(struct view *view, const struct profile_start *start)
{
	struct buffer *out = &view->out;

	open_line(out, "start");
	add_number(out, "time_ns", start->time_ns);
	add_number(out, "realtime_ns", start->realtime_ns);
	add_text(out, "host", start->host);
	add_text(out, "kernel", start->kernel);
	add_text(out, "user_walk", start->user_walk);
	buffer_add_text(out, "}\n");
}

static void json_event(struct view *view, const struct event *event)
{
	struct buffer *out = &view->out;

	open_line(out, "wait");
	add_number(out, "time_ns", event->time_ns);
	add_task(out, &event->task);
	add_number(out, "cpu", event->cpu);
	add_text(out, "state", state_name(event->state));
	add_number(out, "duration_ns", event->duration_ns);
	add_number(out, "weight_ns", event->weight_ns);
	add_number(out, "sleep_ns", event->sleep_ns);
	add_number(out, "runq_ns", event->weight_ns - event->sleep_ns);
	add_bool(out, "sampled", event->sampled);
	add_bool(out, "open", event_is_open(event));
	if (event->has_waker)
		add_waker(out, &event->waker);
	if (event->preemptor.tid) {
		open_object(out, "preempted_by");
		add_task(out, &event->preemptor);
		buffer_add_text(out, "}");
	}
	add_bool(out, "truncated", event->kernel->cut || event->user->cut);
	add_stack(out, "kernel", event->kernel);
	add_stack(out, "user", event->user);
	buffer_add_text(out, "}\n");
}

static void json_thread(struct view *view, const struct thread_totals *thread)
{
	const struct offcpu_totals *totals = &thread->totals;
	struct buffer *out = &view->out;

	open_line(out, "thread");
	add_task(out, &thread->task);
	add_number(out, "traced_ns", totals->traced_ns);
	add_number(out, "oncpu_ns", totals->oncpu_ns);
	add_number(out, "sleep_ns", totals->sleep_ns);
	add_number(out, "runq_ns", totals->runq_ns);
	add_number(out, "filtered_ns", totals->filtered_ns);
	add_number(out, "dropped_ns", totals->dropped_ns);
	add_number(out, "lost_ns", totals->lost_ns);
	add_number(out, "waits", totals->waits);
	buffer_add_text(out, "}\n");
}

static void json_end(struct view *view, const struct profile_end *end)
{
	struct buffer *out = &view->out;

	open_line(out, "summary");
	add_number(out, "duration_ns", end->duration_ns);
	add_number(out, "records", end->records);
	add_number(out, "lost", end->lost);
	add_number(out, "lost_ns", end->lost_ns);
	add_number(out, "threshold_ns", end->threshold_ns);
	add_number(out, "max_threshold_ns", end->max_threshold_ns);
	add_number(out, "untracked_threads", end->untracked_threads);
	buffer_add_text(out, "}\n");
}

const struct view_type json_view = {
	.name = "json",
	.extension = ".jsonl",
	.help = "one object a line, streamed",
	.streamed = true,
	.size = sizeof(struct view),
	.start = json_start,
	.event = json_event,
	.thread = json_thread,
	.end = json_end,
};
