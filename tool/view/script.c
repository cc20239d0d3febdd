// SPDX-License-Identifier: GPL-2.0
/* The text of `perf script`, within what the parsers of that text can take. */
#include <stdlib.h>
#include <string.h>

#include "util/text.h"
#include "view/stack_cache.h"

/* Parsers read "#" as a comment, and need a name of two characters. */
static void add_comm(struct buffer *out, const char *comm)
{
	size_t first = out->size;

	add_plain(out, comm, " ;");
	while (out->size < first + 2)
		buffer_add_string(out, "_");
	if (out->data[first] == '#')
		out->data[first] = '_';
}

/* Parsers drop a symbol that starts with "(", and cut one in two at "->". */
static void add_symbol(struct buffer *out, const char *name)
{
	char *copy, *part, *next;

	if (*name != '(' && !strstr(name, "->")) {
		add_plain(out, name, "");
		return;
	}
	copy = xstrdup(name);
	next = strchr(copy, ')');
	if (*copy == '(') {
		*copy = '{';
		if (next)
			*next = '}';
	}
	for (part = copy; (next = strstr(part, "->")); part = next + 2) {
		*next = '\0';
		add_plain(out, part, "");
		buffer_add_string(out, "→");
	}
	add_plain(out, part, "");
	free(copy);
}

/* It stands where the binary does, because not every parser takes a line of its own for it. */
static void add_source(struct buffer *out, const struct frame *frame)
{
	buffer_add_string(out, " (");
	add_plain(out, frame->file && *frame->file ? frame->file : frame->dso, " ");
	if (frame->line) {
		buffer_add_string(out, ":");
		add_decimal(out, frame->line);
	}
	buffer_add_string(out, ")\n");
}

static void add_frame(struct buffer *out, const struct frame *frame)
{
	buffer_add_string(out, "\t");
	add_hex(out, frame->address);
	buffer_add_string(out, " ");
	add_symbol(out, frame->name);
	if (frame->language) {
		add_source(out, frame);
		return;
	}
	if (frame->has_symbol && !frame->inlined) {
		buffer_add_string(out, "+0x");
		add_hex(out, frame->offset);
	}
	buffer_add_string(out, " (");
	add_plain(out, frame->dso, " ");
	buffer_add_string(out, ")\n");
	if (frame->file) {
		buffer_add_string(out, "  ");
		add_plain(out, frame->file, " ");
		buffer_printf(out, ":%u\n", frame->line);
	}
}

static void add_mark(struct buffer *out, const char *mark)
{
	buffer_add_string(out, "\t0 [");
	buffer_add_string(out, mark);
	buffer_add_string(out, "] ([offcpu])\n");
}

static void add_stack(struct buffer *out, const struct stack *stack)
{
	size_t i;

	for (i = 0; i < stack->count; i++)
		add_frame(out, &stack->frames[i]);
	if (stack->truncation)
		add_mark(out, "truncated");
}

static inline void add_after(struct buffer *out, const char *text, uint64_t value, size_t width)
{
	buffer_add_string(out, text);
	add_padded(out, value, width);
}

static void script_event(struct view *view, const struct event *event)
{
	struct buffer *out = &view->out;
	size_t frames_start;

	add_comm(out, on_host(event, event->task.comm));
	add_after(out, " ", event->task.pid, 1);
	add_after(out, "/", event->task.tid, 1);
	add_after(out, " [", event->cpu, 3);
	add_after(out, "] ", event->time_ns / NS_PER_S, 1);
	add_after(out, ".", event->time_ns % NS_PER_S / NS_PER_US, 6);
	add_after(out, ": ", event->weight_ns, 1);
	buffer_add_string(out, view->start.period_ns ? " wall-time:\n" : " offcpu-time:\n");
	frames_start = out->size;
	if (event->sampled || event_is_open(event))
		add_mark(out, event->sampled ? "sampled" : "open");
	add_rendered(view, event->kernel, add_stack);
	add_rendered(view, event->user, add_stack);
	/* A record without a frame would be dropped. */
	if (out->size == frames_start)
		add_mark(out, "no-stack");
	buffer_add_string(out, "\n");
}

const struct view_type script_view = {
	.name = "script",
	.extension = ".txt",
	.help = "the text of `perf script`, streamed",
	.streamed = true,
	.size = sizeof(struct rendering_view),
	.event = script_event,
	.deinit = rendering_view_deinit,
};
