// SPDX-License-Identifier: GPL-2.0
/* With chains: the root causes, each with its chain. */
#include <stdlib.h>

#include "model/chain_words.h"
#include "view/report/layout.h"
#include "view/report/table.h"
#include "model/words.h"

/* A share that rests on fewer instants can be off by a fifth of itself. */
#define FEW_INSTANTS 100
#define SMALL_PART 100
#define MAX_LINKS_SHOWN 6

void report_print_chain(struct report *report, const struct chain *chain, size_t first,
			const char *start, int indent)
{
	size_t root = chain_root(chain), skipped = root - min_u64(root, MAX_LINKS_SHOWN - 1), i;
	struct buffer text = { 0 };

	for (i = first; i <= root; i++) {
		text.size = 0;
		if (i == MAX_LINKS_SHOWN / 2 && skipped) {
			buffer_printf(&text, "%s%zu more threads",
				      root > MAX_LINKS / 2 && chain->links[MAX_LINKS / 2]->unknown ?
					      "over " :
					      "",
				      skipped + 1);
			i += skipped;
		} else {
			add_link(&text, chain->links[i], i || !root);
		}
		layout_line(&report->view, STYLE_PLAIN, indent + 3, "%*s%s%s", indent,
			    i == first ? start : "", i ? "-> " : "", buffer_string(&text));
	}
	/* A kernel thread at the end is shown only if it runs or lacks a CPU. */
	if (root + 1 < chain->count && chain->links[chain->count - 1]->share.part != PART_SLEEP) {
		text.size = 0;
		add_link(&text, chain->links[chain->count - 1], true);
		layout_line(&report->view, STYLE_FAINT, indent + 3, "%*s-> %s", indent, "",
			    buffer_string(&text));
	}
	buffer_deinit(&text);
}

static void print_root(struct report *report, const struct chain_group *root, uint64_t total_ns)
{
	char *start = xasprintf("%8s %5s  ", human_time(root->weight_ns).text,
				percent(root->weight_ns, total_ns).text);
	struct buffer note = { 0 };

	report_print_chain(report, root->chain, 0, start, TABLE_INDENT);
	if (root->part_ns < root->weight_ns / 10 * 9)
		buffer_printf(&note, "%s of it came this way, the rest by %zu other chain%s. ",
			      percent(root->part_ns, root->weight_ns).text, root->nr_parts - 1,
			      plural(root->nr_parts - 1, "s"));
	if (root->has_unproven_sum)
		buffer_add_string(&note, "Some of it " UNPROVEN_WORDS " ");
	if (root->instants && root->instants < FEW_INSTANTS)
		buffer_printf(&note, "It rests on only %s instant%s.",
			      human_count(root->instants).text, plural(root->instants, "s"));
	if (note.size)
		layout_line(&report->view, STYLE_FAINT, TABLE_INDENT, "%*s%s", TABLE_INDENT, "",
			    buffer_string(&note));
	buffer_deinit(&note);
	free(start);
}

void report_print_roots(struct report *report)
{
	const struct explanation *explanation = report->view.profile->explanation;
	size_t count = explanation ? explanation->nr_roots : 0, shown = 0, i;
	uint64_t total_ns, rest_ns = 0, unknown_ns = 0, planned_ns = 0;
	const struct chain_group *roots;

	if (!count)
		return;
	roots = explanation->roots;
	total_ns = explanation->weight_ns;
	layout_line(&report->view, STYLE_HEADING, TABLE_INDENT,
		    "%8s %5s  ROOT CAUSE, where -> leads to what holds the line above up", "total",
		    "share");
	for (i = 0; i < count; i++) {
		if (shown < report->view.options->top &&
		    roots[i].weight_ns >= roots[0].weight_ns / SMALL_PART) {
			print_root(report, &roots[i], total_ns);
			shown++;
			continue;
		}
		rest_ns += roots[i].weight_ns;
		planned_ns += roots[i].is_planned ? roots[i].weight_ns : 0;
		if (roots[i].chain->links[chain_root(roots[i].chain)]->unknown)
			unknown_ns += roots[i].weight_ns;
	}
	if (shown < count)
		layout_line(&report->view, STYLE_FAINT, TABLE_INDENT, "%8s %5s  in %s more%s%s%s",
			    human_time(rest_ns).text, percent(rest_ns, total_ns).text,
			    human_count(count - shown).text,
			    planned_ns > rest_ns / 2 ? PLANNED_WORDS : "",
			    unknown_ns ? ", of which unknown: " : "",
			    unknown_ns ? human_time(unknown_ns).text : "");
}
