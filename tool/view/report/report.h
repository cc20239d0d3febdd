/* SPDX-License-Identifier: GPL-2.0 */
/* The sections of the report. Each only prints what the analysis has found. */
#ifndef VIEW_REPORT_REPORT_H
#define VIEW_REPORT_REPORT_H

#include "analysis/digest/digest.h"
#include "model/finding.h"
#include "view/view.h"

struct report {
	struct view view;
	struct digest *digest;
};

void report_print_deadlock(struct report *report, const struct deadlock *deadlock);
void report_print_comparison(struct report *report);
/* The first paragraph. Returns its finding about the heaviest wait, or NULL. */
const struct finding *report_print_summary(struct report *report, const struct profile_end *end);
void report_print_longest(struct report *report, const struct profile_end *end);
void report_print_over_time(struct report *report, const struct profile_end *end);
void report_print_dormant(struct report *report);
void report_print_tree(struct report *report);

/* These print only with chains. */
bool report_leads_with_services(const struct report *report);
void report_print_service_findings(struct report *report);
void report_compare_services(struct report *report);
void report_print_services(struct report *report);
void report_print_job(struct report *report);
void report_print_roots(struct report *report);
void report_print_graph(struct report *report, const struct profile_end *end);
/* A line for each link from @first on. @start comes before the first, within @indent columns. */
void report_print_chain(struct report *report, const struct chain *chain, size_t first,
			const char *start, int indent);

/* The group of dormant threads that is most likely to matter, or NULL. */
const struct sum *report_first_dormant(const struct report *report);

#endif
