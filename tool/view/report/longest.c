// SPDX-License-Identifier: GPL-2.0
/* Prints the longest waits. */
#include "view/report/layout.h"
#include "view/report/report.h"
#include "model/words.h"

#define CHAIN_INDENT 10

static void describe(struct buffer *out, const struct long_wait *wait)
{
	value_describe(out, wait->thread);
	buffer_add_string(out, wait->has_others ? " and others, " : ", ");
	add_cause_and_object(out, wait->cause, wait->object, wait->device);
	buffer_printf(out, ", in %s", wait->place);
	if (wait->open_start)
		buffer_printf(out, "; it began %s%searlier",
			      wait->age_ns ? human_time(wait->age_ns).text : "",
			      wait->age_ns ? " " : "");
	if (wait->open_end)
		buffer_add_string(out, "; it had not ended");
}

static void print_main_chain(struct report *report, const struct long_wait *wait)
{
	const struct chain *chain = wait->main.chain;

	if (!chain || !chain_root(chain))
		return;
	report_print_chain(report, chain, 1, "", CHAIN_INDENT);
	if (wait->main.weight_ns < wait->ns / 10 * 9)
		layout_line(&report->view, STYLE_FAINT, CHAIN_INDENT, "%*sThat was %s of it.",
			    CHAIN_INDENT, "", percent(wait->main.weight_ns, wait->ns).text);
}

static int time_width(const struct profile_end *end)
{
	return end->duration_ns > LONG_TRACE_NS ? 18 : 12;
}

void report_print_timed_heading(struct report *report, const struct profile_end *end,
				const char *heading)
{
	layout_line(&report->view, STYLE_HEADING, 2, "%8s  %-*s  %s", "length", time_width(end),
		    "began", heading);
}

void report_print_timed_row(struct report *report, const struct profile_end *end, uint64_t ns,
			    uint64_t begin_ns, const char *text)
{
	const char *format = end->duration_ns > LONG_TRACE_NS ? "%m-%d %T" : "%T";

	layout_line(
		&report->view, STYLE_PLAIN, 12 + time_width(end), "%8s  %s  %s",
		human_time(ns).text,
		human_timestamp(profile_realtime(&report->view.start, begin_ns), format, true).text,
		text);
}

/* Of a whole machine, most long waits are of no interest. */
static bool is_shown(const struct report *report, const struct long_wait *wait)
{
	if (report->digest->is_narrow || report->view.options->shows_all_tables)
		return true;
	return !cause_has(wait->cause, TRAIT_PLANNED) &&
	       (report->view.start.is_reduced || report_findings_name(report, wait->program));
}

void report_print_longest(struct report *report, const struct profile_end *end)
{
	const struct long_wait *wait;
	struct buffer text = { 0 };
	size_t shown = 0, i;

	for (i = 0; i < report->digest->nr_longest; i++) {
		wait = &report->digest->longest[i];
		if (!is_shown(report, wait))
			continue;
		if (!shown++)
			report_print_timed_heading(report, end, "LONGEST WAITS");
		text.size = 0;
		describe(&text, wait);
		report_print_timed_row(report, end, wait->ns, wait->begin_ns, buffer_string(&text));
		print_main_chain(report, wait);
	}
	buffer_deinit(&text);
}
