// SPDX-License-Identifier: GPL-2.0
/* The call tree. A run of frames without a branch worth showing is one line. */
#include <stdlib.h>

#include "model/place.h"
#include "view/report/layout.h"
#include "view/report/report.h"
#include "view/tree.h"

#define NUMBERS_WIDTH 16
#define MAX_INDENT 24
/* Of a longer run, only the ends are shown. */
#define RUN_HEAD 3
#define RUN_TAIL 7

struct printer {
	struct report *report;
	uint64_t least; /* the weight of a branch that is shown */
	void **pending; /* nodes */
	size_t nr_pending;
};

static struct node *add_stack(struct tree *tree, struct node *node, const struct name_stack *stack,
			      bool in_kernel)
{
	size_t i;

	if (stack->truncated)
		node = tree_child(tree, node, "[truncated]", false);
	for (i = stack->count; i--;)
		if (!in_kernel || !is_kernel_boilerplate(stack->names[i]))
			node = tree_child(tree, node, stack->names[i], in_kernel);
	return node;
}

static void build(struct tree *tree, const struct sums *stacks)
{
	struct sum **sorted = sums_heaviest_first(stacks);
	struct node *node;
	char *cause;
	size_t i;

	for (i = 0; i < stacks->rows.count; i++) {
		cause = xasprintf("[%s]", sum_string(stacks, sorted[i], ATTRIBUTE_CAUSE));
		node = add_stack(tree,
				 tree_child(tree, &tree->root,
					    sum_string(stacks, sorted[i], ATTRIBUTE_PROGRAM),
					    false),
				 sum_names(stacks, sorted[i], ATTRIBUTE_USER), false);
		node = tree_child(tree,
				  add_stack(tree, node,
					    sum_names(stacks, sorted[i], ATTRIBUTE_KERNEL), true),
				  intern(cause), false);
		for (; node; node = node->parent)
			node->weight += sorted[i]->weight;
		free(cause);
	}
	free(sorted);
}

/* The child that has all but a little of @start's weight, or NULL. */
static struct node *main_child(const struct printer *printer, const struct node *node,
			       const struct node *start)
{
	struct node *child = node->child;

	while (child &&
	       (child->weight < printer->least || start->weight - child->weight >= printer->least))
		child = child->sibling;
	return child;
}

static int by_weight_rising(const void *left, const void *right)
{
	const struct node *a = *(void *const *)left, *b = *(void *const *)right;

	return compare_u64(a->weight, b->weight) ?: compare_u64(b->number, a->number);
}

/* Their number is not needed any more, and holds their depth from here on. */
static void push_children(struct printer *printer, const struct node *node, size_t depth)
{
	size_t first = printer->nr_pending, i;
	struct node *child;

	for (child = node->child; child; child = child->sibling)
		if (child->weight >= printer->least)
			*APPEND(printer->pending, printer->nr_pending) = child;
	if (printer->nr_pending > first)
		qsort(printer->pending + first, printer->nr_pending - first, sizeof(void *),
		      by_weight_rising);
	for (i = first; i < printer->nr_pending; i++)
		((struct node *)printer->pending[i])->number = depth;
}

static void print_run(struct printer *printer, const struct node *start)
{
	struct report *report = printer->report;
	size_t indent = min_u64(2 * start->number, MAX_INDENT), length = 0, i;
	const struct node *node, *last = start;
	struct buffer text = { 0 };

	for (node = start; node; node = main_child(printer, node, start))
		length++;
	for (node = start, i = 0; node; last = node, node = main_child(printer, node, start), i++) {
		if (i < RUN_HEAD || i + RUN_TAIL >= length || length <= RUN_HEAD + RUN_TAIL + 1)
			buffer_printf(&text, "%s%s", i ? " > " : "",
				      short_function_name(node->name));
		else if (i == RUN_HEAD)
			buffer_printf(&text, " > (%zu frames)", length - RUN_HEAD - RUN_TAIL);
	}
	layout_line(&report->view, STYLE_PLAIN, NUMBERS_WIDTH + indent + 2, "%8s %5s  %*s%s",
		    (report->view.options->weight == WEIGHT_COUNT ?
			     human_count(start->weight / WEIGHT_OF_ONE) :
			     human_time(start->weight))
			    .text,
		    percent(start->weight, report->digest->weight).text, (int)indent, "",
		    buffer_string(&text));
	buffer_deinit(&text);
	push_children(printer, last, start->number + 1);
}

void report_print_tree(struct report *report)
{
	unsigned int parts = 10 * report->view.options->top;
	struct printer printer = { report, 0 };
	struct tree tree = { { 0 } };

	if (!report->digest->lists[LIST_STACKS].rows.count)
		return;
	build(&tree, &report->digest->lists[LIST_STACKS]);
	printer.least = tree.root.weight / parts + 1;
	layout_line(&report->view, STYLE_HEADING, NUMBERS_WIDTH,
		    "%8s %5s  CALL TREE; a branch under %s of it counts in its caller", "total",
		    "share", percent(1, parts).text);
	push_children(&printer, &tree.root, 0);
	while (printer.nr_pending)
		print_run(&printer, printer.pending[--printer.nr_pending]);
	free(printer.pending);
	map_clear(&tree.nodes);
}
