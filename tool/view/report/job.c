// SPDX-License-Identifier: GPL-2.0
/* With chains and a COMMAND: its critical path. Short steps in a row share one line. */
#include <stdlib.h>

#include "analysis/why/path.h"
#include "model/chain_words.h"
#include "view/report/layout.h"
#include "view/report/report.h"
#include "model/words.h"

/* A step, or a run of short steps, gets a line if it takes at least this part of the job. */
#define ROW_PART 50
#define KINDS_IN_ROW 2
#define INDENT 25

static void print_row(struct report *report, const struct path_step *given, size_t count)
{
	const struct explanation *explanation = report->view.profile->explanation;
	struct path_step *steps = xcopy(given, count * sizeof(*given));
	uint64_t ns = steps_span_ns(given, count);
	size_t kinds = steps_add_up(steps, count), i;
	struct buffer text = { 0 };

	if (count > 1)
		buffer_printf(&text, "%s short steps", human_count(count).text);
	else
		add_step(&text, steps, true);
	layout_line(&report->view, STYLE_PLAIN, INDENT, "%8s %8s %5s  %s",
		    human_time(steps_span_ns(explanation->steps, given - explanation->steps + 1) -
			       given->duration_ns)
			    .text,
		    human_time(ns).text,
		    percent(ns, steps_span_ns(explanation->steps, explanation->nr_steps)).text,
		    buffer_string(&text));
	for (i = 0; count > 1 && i < min_u64(kinds, KINDS_IN_ROW); i++) {
		text.size = 0;
		add_step(&text, &steps[i], false);
		layout_line(&report->view, STYLE_PLAIN, INDENT + 2, "%*s%s in %s", INDENT, "",
			    percent(steps[i].duration_ns, ns).text, buffer_string(&text));
	}
	buffer_deinit(&text);
	free(steps);
}

void report_print_job(struct report *report)
{
	const struct explanation *explanation = report->view.profile->explanation;
	size_t count = explanation ? explanation->nr_steps : 0, nr_hidden = 0, first, end;
	uint64_t least_ns, total_ns, hidden_ns = 0;
	const struct path_step *steps;

	if (!count)
		return;
	steps = explanation->steps;
	total_ns = steps_span_ns(steps, count);
	least_ns = total_ns / ROW_PART;
	layout_line(&report->view, STYLE_HEADING, INDENT,
		    "%8s %8s %5s  CRITICAL PATH, in time order", "from", "length", "share");
	for (first = 0; first < count; first = end) {
		/* A long run of short steps is cut, so that its phases show. */
		for (end = first + 1; steps[first].duration_ns < least_ns && end < count &&
				      steps[end].duration_ns < least_ns &&
				      steps_span_ns(steps + first, end - first) < total_ns / 4;)
			end++;
		if (steps_span_ns(steps + first, end - first) >= least_ns) {
			print_row(report, steps + first, end - first);
		} else {
			hidden_ns += steps_span_ns(steps + first, end - first);
			nr_hidden += end - first;
		}
	}
	if (nr_hidden)
		layout_line(&report->view, STYLE_FAINT, INDENT,
			    "%8s %8s %5s  in %s short step%s between these", "",
			    human_time(hidden_ns).text, percent(hidden_ns, total_ns).text,
			    human_count(nr_hidden).text, plural(nr_hidden, "s"));
}
