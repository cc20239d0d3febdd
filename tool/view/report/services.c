// SPDX-License-Identifier: GPL-2.0
/* Each service's percentiles, where its requests' time went, and its upstreams. */
#include <stdlib.h>

#include "analysis/comparison.h"
#include "model/chain_words.h"
#include "model/service.h"
#include "view/report/layout.h"
#include "view/report/table.h"

#define MAX_CAUSES_SHOWN 3
#define SMALL_PART 20
/* "requests", three percentiles and "queued". */
#define NAME_COLUMN 46

static void print_note(struct report *report, uint64_t count, const char *text)
{
	if (count)
		layout_line(&report->view, STYLE_FAINT, 10, "%8s  %s", human_count(count).text,
			    text);
}

static void print_sides(struct report *report, const struct service *calls)
{
	static const char *const names[NR_NETWORK_SIDES] = { "the network's", "the peer's",
							     "unclear" };
	struct buffer text = { 0 };
	size_t side;

	for (side = 0; side < NR_NETWORK_SIDES; side++)
		if (calls->network.by_side[side] > calls->counts.total_ns / 100)
			buffer_printf(
				&text, "%s%s %s", text.size ? ", " : "",
				percent(calls->network.by_side[side], calls->counts.total_ns).text,
				names[side]);
	if (text.size)
		layout_line(&report->view, STYLE_FAINT, 10, "%10sTheir time is %s.", "",
			    buffer_string(&text));
	buffer_deinit(&text);
}

static void print_row(struct report *report, const struct service *service)
{
	const struct traffic_counts *counts = &service->counts;
	struct buffer name = { 0 };

	add_service(&name, service);
	if (!service_is_request_and_answer(service)) {
		layout_line(
			&report->view, STYLE_PLAIN, 10,
			"%8s  %s: its traffic is not request and answer, so it has no percentiles",
			"-", buffer_string(&name));
	} else if (!counts->answered) {
		layout_line(&report->view, STYLE_PLAIN, 10, "%8s  %s", "0", buffer_string(&name));
	} else {
		layout_line(&report->view, STYLE_PLAIN, NAME_COLUMN, "%8s  %8s %8s %8s %6s  %s",
			    human_count(counts->answered).text,
			    human_time(service_percentile(service, 50)).text,
			    human_time(service_percentile(service, 99)).text,
			    human_time(service->max_ns).text,
			    service->endpoint.is_peer ?
				    "" :
			    service->endpoint.hides_queue ?
				    "?" :
				    percent(counts->queued_ns, counts->total_ns).text,
			    buffer_string(&name));
		if (service->endpoint.hides_queue)
			layout_line(
				&report->view, STYLE_FAINT, 10,
				"%10sThese count from the read: before Linux 6.3, a Unix socket does not show its queue.",
				"");
	}
	buffer_deinit(&name);
	if (!service_is_request_and_answer(service))
		return;
	print_sides(report, service);
	print_note(report, counts->overflows, "attempts to connect met a full accept queue");
	print_note(report, counts->open, "more had no answer yet at the end");
	print_note(report, counts->abandoned, "more were closed without an answer");
	print_note(report, counts->irregular, "overlapped, or went on after a long pause");
	print_note(report, counts->missed, "more could not be timed");
	print_note(report, counts->opening > counts->answered / 10 ? counts->opening : 0,
		   "of them opened a connection, and may be handshakes");
}

static void print_cause(struct report *report, const struct breakdown *group,
			const struct cause_of_delay *cause)
{
	char *start = xasprintf("%8s %5s  ", human_time(cause->ns / group->count).text,
				percent(cause->ns, group->total_ns).text);

	report_print_chain(report, cause->chain, 0, start, TABLE_INDENT);
	if (queueing_ns(cause->by_stage) >= cause->ns / 2)
		layout_line(&report->view, STYLE_FAINT, TABLE_INDENT,
			    "%*s%s of it is queueing, while the thread does this for others.",
			    TABLE_INDENT, "",
			    percent(queueing_ns(cause->by_stage), cause->ns).text);
	if (inferred_ns(cause->by_stage) >= cause->ns / 2)
		layout_line(&report->view, STYLE_FAINT, TABLE_INDENT,
			    "%*sThat this was for the request is inferred from their times.",
			    TABLE_INDENT, "");
	free(start);
}

static void print_group(struct report *report, const struct service *service,
			enum request_group index)
{
	static const char *const names[NR_GROUPS] = { "TYPICAL", "SLOW", "UNANSWERED" };
	const struct breakdown *group = &service->groups[index];
	uint64_t parked_ns = group->by_stage[STAGE_PARKED], left_ns;
	size_t i;

	/* A busy service always has some requests under way. */
	if (!group->count || !group->instants ||
	    (index == GROUP_UNANSWERED && group->total_ns / group->count < service->slow_ns))
		return;
	layout_line(&report->view, STYLE_HEADING, TABLE_INDENT, "%8s %5s  %s %s REQUEST%s on %s",
		    "each", "share", human_count(group->count).text, names[index],
		    plural(group->count, "S"), service->endpoint.name);
	left_ns = group->total_ns - min_u64(parked_ns, group->total_ns);
	for (i = 0; i < min_u64(group->nr_causes, MAX_CAUSES_SHOWN) &&
		    group->causes[i].ns >= group->total_ns / SMALL_PART;
	     i++) {
		print_cause(report, group, &group->causes[i]);
		left_ns -= min_u64(group->causes[i].ns, left_ns);
	}
	if (parked_ns >= group->total_ns / SMALL_PART)
		layout_line(
			&report->view, STYLE_FAINT, TABLE_INDENT,
			"%8s %5s  parked: no thread or call is known to work on it, as in a long poll",
			human_time(parked_ns / group->count).text,
			percent(parked_ns, group->total_ns).text);
	if (left_ns >= group->total_ns / SMALL_PART)
		layout_line(&report->view, STYLE_FAINT, TABLE_INDENT, "%8s %5s  the rest",
			    human_time(left_ns / group->count).text,
			    percent(left_ns, group->total_ns).text);
}

static bool has_finding(const struct profile *profile, const struct service *service)
{
	size_t i;

	for (i = 0; i < profile->nr_findings; i++)
		if (profile->findings[i].service == service)
			return true;
	return false;
}

/* A logger's connections get no answers, and so are no service. */
static bool is_listed(const struct profile *profile, const struct service *service)
{
	return service->counts.answered || service->counts.missed || service->counts.overflows ||
	       (service->endpoint.is_peer ? starts_with(service->endpoint.name, "tcp") :
					    has_finding(profile, service));
}

static size_t count_rows(const struct report *report)
{
	return report->view.options->top *
	       (report->view.options->by_listener ? BY_ROWS_FACTOR : 1UL);
}

static void print_table(struct report *report, bool of_peers)
{
	const struct profile *profile = report->view.profile;
	size_t top = count_rows(report), count = 0, i;
	const struct service *service;

	for (i = 0; i < profile->explanation->nr_services; i++) {
		service = profile->explanation->services[i];
		if (service->endpoint.is_peer != of_peers || !is_listed(profile, service))
			continue;
		if (!count)
			layout_line(&report->view, STYLE_HEADING, 0, "%8s  %8s %8s %8s %6s  %s",
				    of_peers ? "calls" : "requests", "p50", "p99", "max",
				    of_peers ? "" : "queued", of_peers ? "UPSTREAM" : "SERVICE");
		if (count++ < top)
			print_row(report, service);
	}
	if (count > top)
		layout_line(&report->view, STYLE_FAINT, 10, "%10sand %zu more", "", count - top);
}

void report_print_services(struct report *report)
{
	if (report->view.profile->explanation)
		print_table(report, false);
}

void report_print_upstreams(struct report *report)
{
	if (report->view.profile->explanation)
		print_table(report, true);
}

static bool is_asked_about(const struct report *report)
{
	return report->view.profile->explanation->explains_all_services ||
	       report->view.options->by_listener;
}

static bool has_cause(const struct breakdown *group, const struct chain *chain)
{
	size_t i;

	for (i = 0; i < group->nr_causes; i++)
		if (group->causes[i].chain == chain)
			return true;
	return false;
}

void report_print_breakdown(struct report *report, const struct service *service,
			    const struct finding *finding)
{
	static const enum request_group order[] = { GROUP_SLOW, GROUP_UNANSWERED, GROUP_TYPICAL };
	size_t i;

	/* report_print_breakdowns() then prints all of it. */
	if (finding && is_asked_about(report))
		return;
	for (i = 0; i < ARRAY_SIZE(order); i++)
		if (!finding || has_cause(&service->groups[order[i]], finding->chain) ||
		    (order[i] == GROUP_TYPICAL && !strcmp(finding->kind, FINDING_TAIL)))
			print_group(report, service, order[i]);
}

void report_print_breakdowns(struct report *report)
{
	const struct explanation *explanation = report->view.profile->explanation;
	size_t i;

	for (i = 0; explanation && is_asked_about(report) &&
		    i < min_u64(explanation->nr_services, count_rows(report));
	     i++)
		report_print_breakdown(report, explanation->services[i], NULL);
}

static void print_figures(struct report *report, const struct side *side,
			  const struct service_figures *figures, const char *when)
{
	layout_line(&report->view, STYLE_PLAIN, NAME_COLUMN, "%8.1f  %8s %8s %8s %6s  %s on %s",
		    (double)figures->requests * NS_PER_S / (double)max_u64(side->traced_ns, 1),
		    human_time(figures->median_ns).text, human_time(figures->p99_ns).text,
		    human_time(figures->queued_ns).text, when, figures->program, figures->listener);
}

void report_compare_services(struct report *report)
{
	const struct side *sides = report->view.options->comparison->sides;
	const struct service_figures *before, *after;
	size_t shown = 0, i, j;

	for (i = 0; i < sides[AFTER].nr_services && shown < report->view.options->top; i++) {
		for (j = 0; j < sides[BEFORE].nr_services; j++) {
			after = &sides[AFTER].services[i];
			before = &sides[BEFORE].services[j];
			if (before->program != after->program ||
			    before->listener != after->listener)
				continue;
			if (!shown++)
				layout_line(&report->view, STYLE_HEADING, 0,
					    "%8s  %8s %8s %8s %6s  %s", "a second", "p50", "p99",
					    "queued", "", "REQUESTS");
			print_figures(report, &sides[BEFORE], before, "before");
			print_figures(report, &sides[AFTER], after, "after");
			break;
		}
	}
}
