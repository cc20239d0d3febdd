// SPDX-License-Identifier: GPL-2.0
/* The sections that only the report of a reduced profile has. */
#include <stdlib.h>

#include "model/chain_words.h"
#include "model/result.h"
#include "view/report/layout.h"
#include "view/report/table.h"

#define CHAIN_INDENT 10

struct slow_request {
	const struct explained_request *request;
	const struct service *service;
};

struct cause_row {
	uint64_t ns;
	const struct cause_total *heaviest;
};

void report_print_reduction(struct report *report, const struct profile_end *end)
{
	struct span window = profile_window(&report->view.start, end);

	layout_line(
		&report->view, STYLE_PLAIN, 0,
		"This is from reduced copies, of %s to %s. They keep findings, percentiles, totals, and the slowest requests and longest waits of each interval.",
		human_timestamp(profile_realtime(&report->view.start, window.begin_ns), "%F %T",
				false)
			.text,
		human_timestamp(profile_realtime(&report->view.start, window.end_ns), "%F %T",
				false)
			.text);
}

static int slowest_first(const void *left, const void *right)
{
	const struct explained_request *a = ((const struct slow_request *)left)->request;
	const struct explained_request *b = ((const struct slow_request *)right)->request;

	return compare_u64(explained_request_active_ns(b), explained_request_active_ns(a)) ?:
		       compare_u64(a->end_ns, b->end_ns);
}

static void print_request(struct report *report, const struct slow_request *slow,
			  const struct profile_end *end)
{
	const struct explained_request *request = slow->request;
	const struct request_part *part = request->parts;
	struct buffer text = { 0 };

	while (part->stage == STAGE_PARKED && part + 1 < request->parts + request->nr_parts)
		part++;
	add_service(&text, slow->service);
	buffer_add_string(&text, request->outcome == REQUEST_ANSWERED ? "" : "; it got no answer");
	report_print_timed_row(report, end, request->duration_ns,
			       request->end_ns - request->duration_ns, buffer_string(&text));
	report_print_chain(report, part->chain, 0, "", CHAIN_INDENT);
	if (part->ns < request->duration_ns / 10 * 9)
		layout_line(&report->view, STYLE_FAINT, CHAIN_INDENT, "%*sThat was %s of it.",
			    CHAIN_INDENT, "", percent(part->ns, request->duration_ns).text);
	buffer_deinit(&text);
}

/* One stall makes many requests slow, and takes one row. */
static bool overlaps_earlier(const struct slow_request *all, size_t count,
			     const struct slow_request *slow)
{
	const struct explained_request *one = slow->request, *other;

	while (count--) {
		other = all[count].request;
		if (all[count].service == slow->service &&
		    max_u64(one->end_ns, other->end_ns) - min_u64(one->end_ns, other->end_ns) <
			    one->duration_ns / 2)
			return true;
	}
	return false;
}

void report_print_slowest(struct report *report, const struct profile_end *end)
{
	const struct explanation *explanation = report->view.profile->explanation;
	size_t count = 0, shown = 0, i, j;
	struct slow_request *all = NULL;
	const struct service *service;

	for (i = 0; i < explanation->nr_services; i++) {
		service = explanation->services[i];
		for (j = 0; j < service->slowest.count && service_is_request_and_answer(service);
		     j++)
			*APPEND(all, count) = (struct slow_request){ &service->slowest.items[j],
								     service };
	}
	if (!all)
		return;
	qsort(all, count, sizeof(*all), slowest_first);
	report_print_timed_heading(report, end, "SLOWEST REQUESTS");
	for (i = 0; i < count && shown < report->view.options->top; i++) {
		if (overlaps_earlier(all, shown, &all[i]))
			continue;
		all[shown] = all[i];
		print_request(report, &all[shown++], end);
	}
	free(all);
}

static int heaviest_first(const void *left, const void *right)
{
	const struct cause_row *a = *(void *const *)left, *b = *(void *const *)right;

	return compare_u64(b->ns, a->ns) ?: strcmp(a->heaviest->cause, b->heaviest->cause);
}

static void print_total(struct report *report, uint64_t ns, const char *what)
{
	if (ns)
		layout_line(&report->view, STYLE_FAINT, CHAIN_INDENT, "%8s  %s",
			    human_time(ns).text, what);
}

/* Every nanosecond of waiting has a line here. */
void report_print_cause_totals(struct report *report, const struct profile_end *end)
{
	const struct profile *profile = report->view.profile;
	uint64_t unlisted_ns = report->digest->totals.filtered_ns, dormant_ns = 0;
	const struct cause_total *total;
	struct cause_row *row, **rows;
	struct map by_cause = { 0 };
	size_t i;

	for (i = 0; i < profile->nr_totals; i++) {
		total = profile->totals[i];
		unlisted_ns -= min_u64(total->ns, unlisted_ns);
		dormant_ns += total->is_dormant ? total->ns : 0;
		if (total->is_dormant)
			continue;
		row = map_get(&by_cause, &total->cause, sizeof(void *), sizeof(*row), NULL);
		row->ns += total->ns;
		row->heaviest = row->heaviest ?: total;
	}
	rows = map_sorted(&by_cause, heaviest_first);
	layout_line(&report->view, STYLE_HEADING, CHAIN_INDENT, "%8s  CAUSE", "total");
	for (i = 0; i < by_cause.count; i++)
		layout_line(&report->view, STYLE_PLAIN, CHAIN_INDENT, "%8s  %s; %s of it is %s",
			    human_time(rows[i]->ns).text, rows[i]->heaviest->cause,
			    percent(rows[i]->heaviest->ns, rows[i]->ns).text,
			    rows[i]->heaviest->program);
	print_total(report, dormant_ns, "dormant: asleep through a whole interval");
	print_total(report, unlisted_ns, "not recorded, as by default the idle kernel workers");
	print_total(report, end->lost_ns, "lost");
	free(rows);
	map_clear(&by_cause);
}
