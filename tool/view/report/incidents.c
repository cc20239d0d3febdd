// SPDX-License-Identifier: GPL-2.0
/* Lists the incidents of a span, each with its time and its root. */
#include <stdlib.h>

#include "view/report/layout.h"
#include "view/report/report.h"

/* Unless --top asks for more. */
#define MAX_INCIDENTS_SHOWN 50
#define TEXT_INDENT 3

static struct short_string time_text(const struct report *report, uint64_t time_ns,
				     const char *format)
{
	return human_timestamp(profile_realtime(&report->view.start, time_ns), format, false);
}

/* Both ends can be given to --from and --to as they are. */
static void add_span(struct buffer *out, const struct report *report, struct span span)
{
	bool is_one_day = !strcmp(time_text(report, span.begin_ns, "%F").text,
				  time_text(report, span.end_ns, "%F").text);

	buffer_printf(out, "%s to %s", time_text(report, span.begin_ns, "%F %T").text,
		      time_text(report, span.end_ns, is_one_day ? "%T" : "%F %T").text);
}

static void print_incident(struct report *report, const struct finding *incident, size_t number,
			   bool is_whole)
{
	struct buffer text = { 0 };

	add_span(&text, report, incident->span);
	if (incident->victim && incident->victim->host)
		buffer_printf(&text, " on %s", incident->victim->host);
	buffer_printf(&text, ", %s lost", human_time(incident->lost_ns).text);
	if (incident->nr_recordings > 1)
		buffer_printf(&text, " in %s intervals; the worst, from %s",
			      human_count(incident->nr_recordings).text,
			      time_text(report, incident->worst.begin_ns,
					incident->span.end_ns - incident->span.begin_ns >
							LONG_TRACE_NS ?
						"%F %T" :
						"%T")
				      .text);
	layout_line(&report->view, incident->rank == RANK_DEADLOCK ? STYLE_URGENT : STYLE_STRONG,
		    TEXT_INDENT, "%zu. %s:", number, buffer_string(&text));
	text.size = 0;
	report_add_finding(&text, incident, is_whole);
	layout_line(&report->view, STYLE_PLAIN, TEXT_INDENT, "%*s%s", TEXT_INDENT, "",
		    buffer_string(&text));
	buffer_deinit(&text);
}

/* Those of one time keep the order of their rank. */
static int by_time(const void *left, const void *right)
{
	const struct finding *a = *(void *const *)left, *b = *(void *const *)right;

	return compare_u64(a->span.begin_ns, b->span.begin_ns) ?: (a > b) - (a < b);
}

void report_print_incidents(struct report *report)
{
	const struct profile *profile = report->view.profile;
	size_t all = profile->nr_findings, i;
	size_t count = min_u64(all, max_u64(report->view.options->top, MAX_INCIDENTS_SHOWN));
	const struct finding **shown = xzalloc(count * sizeof(void *));

	for (i = 0; i < count; i++)
		shown[i] = &profile->findings[i];
	qsort(shown, count, sizeof(void *), by_time);
	if (count)
		layout_line(&report->view, STYLE_HEADING, 0, "%s INCIDENT%s", human_count(all).text,
			    plural(all, "S"));
	for (i = 0; i < count; i++)
		print_incident(report, shown[i], i + 1, count <= MAX_FINDINGS_SHOWN);
	if (count < all)
		layout_line(&report->view, STYLE_FAINT, 0,
			    "These are the %zu that rank highest; --top %zu lists all.", count,
			    all);
	if (count)
		layout_line(
			&report->view, STYLE_FAINT, 0,
			"Each interval was judged by itself. For more on one, give its times to --from and --to.");
	free(shown);
}
