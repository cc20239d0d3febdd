// SPDX-License-Identifier: GPL-2.0
/* With chains: the edges of the wait-for graph, and its knots. */
#include "analysis/why/wait_graph.h"
#include "view/report/layout.h"
#include "view/report/table.h"

static void print_knots(struct report *report, const struct wait_graph *graph)
{
	struct buffer text = { 0 };
	size_t i, member;
	uint64_t knot;

	for (i = 0; i < graph->nr_nodes; i++) {
		knot = graph->nodes[i].knot;
		if (!knot || (size_t)__builtin_ctzll(knot) != i)
			continue;
		buffer_add_string(&text, text.size ? "; " : "");
		for (member = i; member < graph->nr_nodes; member++)
			if (knot >> member & 1)
				buffer_printf(&text, "%s%s", member > i ? " and " : "",
					      graph->nodes[member].name);
	}
	if (text.size)
		layout_line(&report->view, STYLE_PLAIN, 2,
			    "Knots, which wait for nothing outside themselves: %s.",
			    buffer_string(&text));
	buffer_deinit(&text);
}

void report_print_graph(struct report *report, const struct profile_end *end)
{
	const struct explanation *explanation = report->view.profile->explanation;
	size_t most = 2UL * report->view.options->top, i;
	const struct graph_edge *edge;
	struct wait_graph graph;

	if (!explanation)
		return;
	wait_graph_init(&graph, explanation, profile_recorded_ns(report->view.profile, end));
	if (!graph.nr_edges)
		return;
	layout_line(&report->view, STYLE_HEADING, TABLE_INDENT, "%8s %5s  WHO WAITS FOR WHOM",
		    "total", "share");
	for (i = 0; i < graph.nr_edges && i < most; i++) {
		edge = &graph.edges[i];
		layout_line(&report->view, STYLE_PLAIN, TABLE_INDENT, "%8s %5s  %s -> %s",
			    human_time(edge->weight_ns).text,
			    percent(edge->weight_ns, explanation->weight_ns).text,
			    graph.nodes[edge->from].name, graph.nodes[edge->to].name);
	}
	if (i < graph.nr_edges)
		layout_line(&report->view, STYLE_FAINT, TABLE_INDENT,
			    "%*sand %zu more, which -o FILE.dot has", TABLE_INDENT, "",
			    graph.nr_edges - i);
	print_knots(report, &graph);
}
