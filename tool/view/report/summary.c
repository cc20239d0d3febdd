// SPDX-License-Identifier: GPL-2.0
/* The report's first paragraph: the finding or its absence, and what may matter more. */
#include <stdlib.h>

#include "analysis/findings/findings.h"
#include "view/report/layout.h"
#include "view/report/report.h"
#include "model/words.h"

/* "nginx for work on tcp :80, in ngx_epoll_process_events" */
static void add_sleeper(struct buffer *out, const struct sums *sums, const struct sum *sum,
			const char *verb)
{
	value_describe(out, sum_value(sums, sum, ATTRIBUTE_PROGRAM));
	buffer_printf(out, " %s ", verb);
	add_reason(out, sum_string(sums, sum, ATTRIBUTE_CAUSE),
		   sum_string(sums, sum, ATTRIBUTE_OBJECT),
		   sum_string(sums, sum, ATTRIBUTE_DEVICE));
	buffer_printf(out, ", in %s.", sum_string(sums, sum, ATTRIBUTE_PLACE));
}

static void add_no_finding(struct buffer *out, const struct report *report)
{
	const struct sums *idle = &report->digest->lists[LIST_IDLE];
	const struct sum *dormant = report_first_dormant(report);
	struct sum **sorted = sums_heaviest_first(idle);

	if (!report->digest->weight && dormant) {
		buffer_add_string(out, "No thread woke during the trace. ");
		add_sleeper(out, &report->digest->lists[LIST_DORMANT], dormant, "waits");
	} else if (!report->digest->weight) {
		buffer_add_string(out, "There is no wait to list.");
	} else {
		buffer_printf(out, "No wait stands out: those that are not idle took %s in all.",
			      human_time(report->digest->list_ns[LIST_DETAILS]).text);
		if (idle->rows.count &&
		    report->digest->list_ns[LIST_IDLE] > report->digest->list_ns[LIST_UNCLEAR]) {
			buffer_add_string(out, " ");
			add_sleeper(out, idle, sorted[0], "mostly waited");
		}
	}
	free(sorted);
}

/* What may matter more than the finding. */
static void add_doubts(struct buffer *out, const struct report *report, uint64_t found_ns,
		       uint64_t duration_ns)
{
	uint64_t least_ns = max_u64(2 * found_ns, duration_ns / LEAST_PART);
	const struct profile_start *start = &report->view.start;

	if (report->digest->list_ns[LIST_UNCLEAR] > least_ns)
		buffer_printf(out,
			      " Another %s is unclear: it may be idle, or a wait for an answer.",
			      human_time(report->digest->list_ns[LIST_UNCLEAR]).text);
	if (report->digest->totals.oncpu_ns > max_u64(least_ns, duration_ns / 2) &&
	    !start->period_ns && !start->from_ns && !start->to_ns)
		buffer_printf(out, " The threads ran for %s: --wall shows where.",
			      human_time(report->digest->totals.oncpu_ns).text);
}

/* By latency waits weigh nothing, so the samples add up to the time for which the job ran at all. */
static void add_time_on_no_cpu(struct buffer *out, const struct report *report,
			       uint64_t duration_ns)
{
	const struct view *view = &report->view;

	if (view->options->weight == WEIGHT_LATENCY && !view->start.system_wide &&
	    !view->options->filters_samples)
		buffer_printf(
			out,
			" For %s of its %s the job ran on no CPU: --why shows what it waited for.",
			human_time(duration_ns - min_u64(duration_ns, report->digest->weight)).text,
			human_time(duration_ns).text);
}

const struct finding *report_print_summary(struct report *report, const struct profile_end *end)
{
	uint64_t duration_ns = profile_recorded_ns(report->view.profile, end);
	const struct profile *profile = report->view.profile;
	const struct finding *finding = NULL;
	struct buffer text = { 0 };
	size_t i;

	if (profile->explanation && profile->explanation->is_only_of_services)
		return NULL;
	for (i = 0; i < profile->nr_findings; i++) {
		if (profile->findings[i].is_of_job)
			buffer_printf(&text, "%s ", profile->findings[i].text);
		else if (!strcmp(profile->findings[i].kind, FINDING_WAIT))
			finding = &profile->findings[i];
	}
	if (finding) {
		buffer_printf(&text, "%s%s",
			      report_leads_with_services(report) ? "By threads' time: " : "",
			      finding->text);
	} else if (!duration_ns && (report->view.start.from_ns || report->view.start.to_ns)) {
		buffer_add_string(&text, "That time was not recorded.");
	} else {
		add_no_finding(&text, report);
		if (report->digest->unproven_idle_ns)
			buffer_printf(&text, " %s of the idle time " UNPROVEN_WORDS,
				      human_time(report->digest->unproven_idle_ns).text);
	}
	add_time_on_no_cpu(&text, report, duration_ns);
	add_doubts(&text, report, finding ? finding->lost_ns : 0, duration_ns);
	layout_line(&report->view, STYLE_HEADING, 0, "%s", buffer_string(&text));
	buffer_deinit(&text);
	return finding;
}
