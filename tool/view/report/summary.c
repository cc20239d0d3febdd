// SPDX-License-Identifier: GPL-2.0
/* What follows the findings: that there is none, what was examined, and what may matter more. */
#include <stdlib.h>

#include "analysis/findings/findings.h"
#include "view/report/layout.h"
#include "view/report/report.h"
#include "model/service.h"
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
		buffer_add_string(out, "Nothing stands out: no thread woke during the trace. ");
		add_sleeper(out, &report->digest->lists[LIST_DORMANT], dormant, "waits");
	} else if (!report->digest->weight) {
		buffer_add_string(out, "There is no wait to list.");
	} else {
		buffer_printf(out,
			      "Nothing stands out: the waits that are not idle took %s in all.",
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

static size_t count_services(const struct explanation *explanation)
{
	size_t count = 0, i;

	for (i = 0; explanation && i < explanation->nr_services; i++)
		count += !explanation->services[i]->endpoint.is_peer &&
			 explanation->services[i]->counts.answered;
	return count;
}

static void add_all_is_well(struct buffer *out, const struct report *report, uint64_t duration_ns)
{
	const struct explanation *explanation = report->view.profile->explanation;
	size_t threads = report->digest->threads.count, services = count_services(explanation);

	buffer_printf(out, "Nothing stands out in %s of %s thread%s", human_time(duration_ns).text,
		      human_count(threads).text, plural(threads, "s"));
	if (services)
		buffer_printf(out, " and %zu service%s.", services, plural(services, "s"));
	else
		buffer_add_string(out, explanation ? ". No service answered a request." :
						     ". Requests and chains were not followed.");
}

static void add_absence(struct buffer *out, const struct report *report, uint64_t duration_ns)
{
	const struct explanation *explanation = report->view.profile->explanation;

	if (explanation && explanation->is_only_of_services)
		buffer_add_string(out, explanation->nr_services ?
					       "Nothing stands out in these requests." :
					       "No request came to that listener.");
	else if (!duration_ns && (report->view.start.from_ns || report->view.start.to_ns))
		buffer_add_string(out, "That time was not recorded.");
	else if (report->view.start.has_incidents)
		buffer_printf(out, "Nothing stands out in any interval of these %s.",
			      human_time(duration_ns).text);
	else if (report->digest->is_narrow)
		add_no_finding(out, report);
	else
		add_all_is_well(out, report, duration_ns);
	if (report->digest->unproven_idle_ns)
		buffer_printf(out, " %s of the idle time " UNPROVEN_WORDS,
			      human_time(report->digest->unproven_idle_ns).text);
}

static void add_machines_doubts(struct buffer *out, const struct report *report,
				const struct profile_end *end)
{
	if (report->digest->doubt)
		buffer_printf(
			out,
			" Could not be judged, as nothing shows whether anyone waits for it: %s",
			report->digest->doubt);
	if (end->lost_ns)
		buffer_printf(out, " The records of %s of waiting were lost.",
			      human_time(end->lost_ns).text);
}

void report_print_summary(struct report *report, const struct profile_end *end)
{
	uint64_t duration_ns = profile_recorded_ns(report->view.profile, end);
	const struct profile *profile = report->view.profile;
	struct buffer text = { 0 };

	if (!profile->nr_findings)
		add_absence(&text, report, duration_ns);
	if (!report->digest->is_narrow || profile->start.has_incidents) {
		add_machines_doubts(&text, report, end);
	} else if (!profile->explanation || !profile->explanation->is_only_of_services) {
		add_time_on_no_cpu(&text, report, duration_ns);
		add_doubts(&text, report, profile->nr_findings ? profile->findings->lost_ns : 0,
			   duration_ns);
	}
	if (text.size)
		layout_line(&report->view, profile->nr_findings ? STYLE_PLAIN : STYLE_HEADING, 0,
			    "%s", buffer_string(&text) + (*text.data == ' '));
	buffer_deinit(&text);
}
