/* SPDX-License-Identifier: GPL-2.0 */
/* The sections of the report. Each only prints what the analysis has found. */
#ifndef VIEW_REPORT_REPORT_H
#define VIEW_REPORT_REPORT_H

#include "analysis/digest/digest.h"
#include "model/finding.h"
#include "view/view.h"

/* In a span that is longer, a time of day needs its date. */
#define LONG_TRACE_NS (23ULL * 3600 * NS_PER_S)

struct report {
	struct view view;
	struct digest *digest;
	size_t nr_whole; /* the first so many findings are printed whole; the others only in brief */
};

void report_print_deadlock(struct report *report, const struct deadlock *deadlock);
void report_print_comparison(struct report *report);
void report_print_findings(struct report *report);
/* In place of those, if the profile has incidents. */
void report_print_incidents(struct report *report);
/* Its text or its brief, and how sure it is. */
void report_add_finding(struct buffer *out, const struct finding *finding, bool is_whole);
/* What the findings leave out: that there is none, and what could not be judged. */
void report_print_summary(struct report *report, const struct profile_end *end);
/* The chain and the figures behind the finding with this index. */
void report_print_evidence(struct report *report, size_t index);
/* How many findings the report lists. */
size_t report_count_findings(const struct report *report);
/* Whether @program is a victim or a link of one of those. */
bool report_findings_name(const struct report *report, const char *program);
void report_print_longest(struct report *report, const struct profile_end *end);
/* For a table like that one, whose rows each have a length and a time. */
void report_print_timed_heading(struct report *report, const struct profile_end *end,
				const char *heading);
void report_print_timed_row(struct report *report, const struct profile_end *end, uint64_t ns,
			    uint64_t begin_ns, const char *text);
void report_print_over_time(struct report *report, const struct profile_end *end);
void report_print_dormant(struct report *report);
void report_print_tree(struct report *report);

/* These print only with chains. */
void report_compare_services(struct report *report);
void report_print_clocks(struct report *report);
void report_print_services(struct report *report);
void report_print_tasks(struct report *report, uint64_t duration_ns, bool only_of_findings);
void report_print_upstreams(struct report *report);
/* Where the time of its requests goes: of all, or only of those that @finding is about. That may be NULL. */
void report_print_breakdown(struct report *report, const struct service *service,
			    const struct finding *finding);
/* The same for each service that the user has asked about. */
void report_print_breakdowns(struct report *report);
void report_print_job(struct report *report);
void report_print_roots(struct report *report);
void report_print_graph(struct report *report, const struct profile_end *end);
/* A line for each link from @first on. @start comes before the first, within @indent columns. */
void report_print_chain(struct report *report, const struct chain *chain, size_t first,
			const char *start, int indent);

/* These are only for a reduced profile. */
void report_print_reduction(struct report *report, const struct profile_end *end);
void report_print_slowest(struct report *report, const struct profile_end *end);
void report_print_cause_totals(struct report *report, const struct profile_end *end);

/* The group of dormant threads that is most likely to matter, or NULL. */
const struct sum *report_first_dormant(const struct report *report);

#endif
