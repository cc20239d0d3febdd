// SPDX-License-Identifier: GPL-2.0
/* The first screen, which has the findings, and the evidence for each. */
#include "model/chain_words.h"
#include "view/report/layout.h"
#include "view/report/table.h"

#define SCREEN_LINES 24

size_t report_count_findings(const struct report *report)
{
	const struct view_options *options = report->view.options;

	return min_u64(report->view.profile->nr_findings,
		       options->shows_all_tables ? max_u64(options->top, MAX_FINDINGS_SHOWN) :
						   MAX_FINDINGS_SHOWN);
}

bool report_findings_name(const struct report *report, const char *program)
{
	const struct finding *finding = report->view.profile->findings;
	size_t left = report_count_findings(report), i;

	for (; left--; finding++) {
		if (finding->victim && event_program(finding->victim) == program)
			return true;
		for (i = 0; finding->chain && i < finding->chain->count; i++)
			if (event_program(finding->chain->links[i]->share.event) == program)
				return true;
	}
	return false;
}

void report_add_finding(struct buffer *out, const struct finding *finding, bool is_whole)
{
	static const char *const doubts[NR_CERTAINTIES] = { "", " [likely]", " [a guess]" };

	if (is_whole)
		buffer_add_string(out, finding->text);
	else
		add_brief_finding(out, finding);
	buffer_add_string(out, doubts[finding->certainty]);
}

static void print_finding(struct report *report, size_t index, bool is_whole, bool is_spaced)
{
	const struct finding *finding = &report->view.profile->findings[index];
	struct buffer text = { 0 };

	report_add_finding(&text, finding, is_whole);
	buffer_add_string(&report->view.out, is_spaced && index ? "\n" : "");
	layout_line(&report->view, finding->hang ? STYLE_URGENT : STYLE_STRONG, 3, "%zu. %s",
		    index + 1, buffer_string(&text));
	buffer_deinit(&text);
}

/* To fit the first screen, the empty lines go first, and then the details of the last findings. */
void report_print_findings(struct report *report)
{
	size_t count = report_count_findings(report), start = report->view.out.size, tries, i;
	size_t last_line = layout_count_lines(&report->view) + SCREEN_LINES;
	size_t more = report->view.profile->nr_findings - count;

	for (tries = 0; tries <= count; tries++) {
		report->view.out.size = start;
		report->nr_whole = tries ? count + 1 - tries : count;
		for (i = 0; i < count; i++)
			print_finding(report, i, i < report->nr_whole, !tries);
		if (layout_count_lines(&report->view) <= last_line || count > MAX_FINDINGS_SHOWN)
			break;
	}
	if (more)
		layout_line(&report->view, STYLE_FAINT, 0,
			    "There %s %zu more; --top %zu lists all.", more == 1 ? "is" : "are",
			    more, count + more);
}

void report_print_evidence(struct report *report, size_t index)
{
	const struct finding *finding = &report->view.profile->findings[index];

	if (index >= report->nr_whole)
		layout_line(&report->view, STYLE_HEADING, 3, "%zu. In full: %s", index + 1,
			    finding->text);
	if (finding->deadlock) {
		layout_line(&report->view, STYLE_HEADING, 0, "THE CYCLE of %zu", index + 1);
		report_print_deadlock(report, finding->deadlock);
	} else if (finding->service) {
		report_print_breakdown(report, finding->service, finding);
	} else if (finding->chain && chain_root(finding->chain) && !report->digest->is_narrow) {
		layout_line(&report->view, STYLE_HEADING, 0, "THE CHAIN of %zu", index + 1);
		report_print_chain(report, finding->chain, 0, "", 2);
	}
}
