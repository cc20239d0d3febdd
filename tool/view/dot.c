// SPDX-License-Identifier: GPL-2.0
/* The wait-for graph, as text for Graphviz. */
#include "analysis/why/wait_graph.h"
#include "util/text.h"
#include "view/view.h"

/* In a label a backslash starts an escape, and "&" an entity. */
static void add_label_text(struct buffer *out, const char *text)
{
	struct buffer plain = { 0 };
	const char *next;

	add_plain(&plain, text, "");
	for (next = buffer_string(&plain); *next; next++) {
		buffer_add_string(out, *next == '"' || *next == '\\' ? "\\" : "");
		buffer_add(out, next, 1);
		buffer_add_string(out, *next == '&' ? "amp;" : "");
	}
	buffer_deinit(&plain);
}

static void add_node(struct buffer *out, const struct graph_node *node, size_t number)
{
	buffer_printf(out, "\tn%zu [label=\"", number);
	add_label_text(out, node->name);
	if (node->running_ns)
		buffer_printf(out, "\\non a CPU for %s of it", human_time(node->running_ns).text);
	buffer_printf(out, "%s\", shape=%s%s];\n", node->knot ? "\\n(knot)" : "",
		      node->is_thread ? "box" : "ellipse",
		      node->knot ? ", style=\"filled,bold\", fillcolor=\"#ffd9a0\"" : "");
}

static void dot_end(struct view *view, const struct profile_end *end)
{
	const struct explanation *explanation = view->profile->explanation;
	struct buffer *out = &view->out, title = { 0 };
	struct wait_graph graph = { .nr_nodes = 0 };
	const struct graph_edge *edge;
	size_t i;

	if (explanation)
		wait_graph_init(&graph, explanation, profile_recorded_ns(view->profile, end));
	add_title(&title, view, end);
	buffer_add_string(out, "digraph offcpu {\n\trankdir=LR;\n\tlabel=\"Who waits for whom on ");
	add_label_text(out, buffer_string(&title));
	buffer_add_string(out, "\";\n");
	for (i = 0; i < graph.nr_nodes; i++)
		add_node(out, &graph.nodes[i], i);
	for (edge = graph.edges; edge < graph.edges + graph.nr_edges; edge++)
		buffer_printf(out, "\tn%zu -> n%zu [label=\"%s\", penwidth=%u];\n", edge->from,
			      edge->to, human_time(edge->weight_ns).text,
			      1 + (unsigned int)scale(4, edge->weight_ns,
						      graph.edges[0].weight_ns));
	buffer_add_string(out, "}\n");
	buffer_deinit(&title);
}

const struct view_type dot_view = {
	.name = "dot",
	.extension = ".dot",
	.help = "under --why, who waits for whom, for Graphviz",
	.size = sizeof(struct view),
	.end = dot_end,
};
