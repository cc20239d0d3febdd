// SPDX-License-Identifier: GPL-2.0
/* Where goroutines and asyncio's tasks wait. */
#include "model/place.h"
#include "model/process_words.h"
#include "model/words.h"
#include "view/report/layout.h"
#include "view/report/report.h"

#define INDENT 19

static void print_row(struct report *report, const struct task_place *place, uint64_t duration_ns)
{
	const struct event *event = place->event;
	struct buffer text = { 0 };

	add_cause_and_object(&text, place->cause, event->object.name, NULL);
	layout_line(&report->view, STYLE_PLAIN, INDENT, "%8s %8.1f  %s (%s): %s, in %s",
		    human_time(place->weight_ns).text,
		    (double)place->weight_ns / (double)duration_ns, buffer_string(&text),
		    event->note ?: "no reason", program_name(event),
		    place_of(report->view.profile, event->user, event->kernel));
	buffer_deinit(&text);
}

static void print_rest(struct report *report, uint64_t ns, uint64_t duration_ns, const char *what)
{
	if (ns)
		layout_line(&report->view, STYLE_FAINT, INDENT, "%8s %8.1f  %s",
			    human_time(ns).text, (double)ns / (double)duration_ns, what);
}

void report_print_tasks(struct report *report, uint64_t duration_ns, bool only_of_findings)
{
	const struct explanation *explanation = report->view.profile->explanation;
	uint64_t idle_ns = 0, raced_ns = 0, more_ns = 0;
	const struct task_place *place;
	size_t shown = 0, count = 0, i;

	for (i = 0; explanation && duration_ns && i < explanation->nr_task_places; i++) {
		place = &explanation->task_places[i];
		if (only_of_findings && !report_findings_name(report, event_program(place->event)))
			continue;
		if (!count++)
			layout_line(&report->view, STYLE_HEADING, INDENT,
				    "%8s %8s  TASKS, sampled; no part of the threads' time",
				    "total", "tasks");
		if (!strcmp(place->cause, CAUSE_UNKNOWN))
			raced_ns += place->weight_ns;
		else if (!strcmp(place->cause, CAUSE_IDLE) && !report->view.options->wants_idle)
			idle_ns += place->weight_ns;
		else if (shown++ < report->view.options->top)
			print_row(report, place, duration_ns);
		else
			more_ns += place->weight_ns;
	}
	print_rest(report, more_ns, duration_ns, "in other places");
	print_rest(report, idle_ns, duration_ns, "idle");
	print_rest(report, raced_ns, duration_ns, "moved on while they were read");
}
