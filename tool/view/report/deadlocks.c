// SPDX-License-Identifier: GPL-2.0
/* Each deadlock: its threads in the order of the cycle, with their locks and stacks. */
#include "model/attribute.h"
#include "model/place.h"
#include "view/report/layout.h"
#include "view/report/report.h"
#include "model/words.h"

#define MAX_MEMBERS_SHOWN 8
#define MAX_FRAMES_SHOWN 5

static void add_task(struct buffer *out, const struct task *task)
{
	value_describe(out, (struct value){ task->comm, (uint64_t)task->pid << 32 | task->tid });
}

/* The program's own innermost frames, and the call into the library. */
static void add_stack(struct buffer *out, struct profile *profile, const struct event *wait)
{
	const struct stack *user = wait->user;
	const char *names[MAX_FRAMES_SHOWN];
	size_t first = 0, count = 0, i;

	while (first + 1 < user->count && frame_is_system(&user->frames[first + 1]))
		first++;
	for (i = first; i < user->count && count < MAX_FRAMES_SHOWN; i++)
		if (i == first || (!frame_is_system(&user->frames[i]) &&
				   strcmp(user->frames[i].name, "_start") != 0))
			names[count++] = user->frames[i].name;
	if (count < 2) {
		buffer_add_string(out, place_of(profile, wait->user, wait->kernel));
		return;
	}
	buffer_add_string(out, i < user->count ? "... > " : "");
	while (count--)
		buffer_printf(out, "%s%s", short_function_name(names[count]), count ? " > " : "");
}

static void print_member(struct view *view, const struct event *wait)
{
	struct buffer text = { 0 };

	add_task(&text, &wait->task);
	if (wait->object.name && strcmp(wait->object.kind ?: "", "child") != 0) {
		buffer_add_string(&text, " waits for ");
		add_object(&text, wait->object.name, NULL);
		buffer_add_string(&text, ", held by ");
	} else {
		buffer_add_string(&text, " waits for the end of ");
	}
	add_task(&text, &wait->holder);
	layout_line(view, STYLE_PLAIN, 4, "  %s", buffer_string(&text));
	text.size = 0;
	add_stack(&text, view->profile, wait);
	layout_line(view, STYLE_FAINT, 7, "    in %s", buffer_string(&text));
	buffer_deinit(&text);
}

void report_print_deadlock(struct report *report, const struct deadlock *deadlock)
{
	size_t i;

	for (i = 0; i < deadlock->count && i < MAX_MEMBERS_SHOWN; i++)
		print_member(&report->view, deadlock->waits[i]);
	if (i < deadlock->count)
		layout_line(&report->view, STYLE_FAINT, 2,
			    "  and %zu more, which --format json lists", deadlock->count - i);
}
