// SPDX-License-Identifier: GPL-2.0
/* A flame graph as a picture. It has no script, so that a ticket system shows it as it is. */
#include <stdlib.h>

#include "model/chain.h"
#include "util/text.h"
#include "view/folded_key.h"
#include "view/report/layout.h"
#include "view/tree.h"

#define WIDTH 1200
#define MARGIN 10
#define ROW 17
#define LETTER 7.3
#define LEAST_BOX 0.5
#define LEAST_LETTERS 3

struct svg {
	struct view view;
	struct sums leaves;
	struct tree tree;
	struct node *node; /* where a walk has got to */
	const struct sum *leaf; /* the one that is being walked */
	size_t link; /* of its chain, that the walk has got to */
	struct map causes; /* the weight of each cause in each node */
	struct box *boxes; /* by a node's number */
	size_t nr_boxes;
	struct buffer body;
	unsigned int y;
};

struct box {
	const struct node *node;
	const char *cause; /* the heaviest */
	uint64_t cause_weight;
	uint64_t left; /* the weight to its left */
	uint64_t used; /* by the children that have been placed */
	unsigned int depth;
};

static void add_event(struct view *view, const struct event *event)
{
	struct svg *svg = (struct svg *)view;
	struct share shares[2];
	size_t count = event_shares(event, svg->leaves.weight, shares), i;

	if (event->is_dormant)
		shares[0].cause = intern(CAUSE_DORMANT);
	for (i = 0; i < count; i++)
		sums_add(&svg->leaves, &shares[i]);
}

static void svg_start(struct view *view, const struct profile_start *start)
{
	struct svg *svg = (struct svg *)view;

	folded_sums_init(&svg->leaves, view);
	SUMS_ADD_KEYS(&svg->leaves, ATTRIBUTE_CAUSE);
}

static void svg_event(struct view *view, const struct event *event)
{
	if (!view->start.has_chains)
		add_event(view, event);
}

/* XML has no way to write U+FFFE and U+FFFF, so they become U+FFFD. */
static void add_xml(struct buffer *out, const char *text, size_t columns)
{
	struct buffer plain = { 0 };
	size_t size, i;

	add_plain(&plain, text, "");
	size = text_fit(buffer_string(&plain), &(size_t){ columns });
	if (size < plain.size)
		size = text_fit(plain.data, &(size_t){ columns - 1 });
	for (i = 0; i < size; i++) {
		if (starts_with(plain.data + i, "\xef\xbf\xbe") ||
		    starts_with(plain.data + i, "\xef\xbf\xbf"))
			plain.data[i + 2] = '\xbd';
		if (strchr("<>&", plain.data[i]))
			buffer_printf(out, "&#%d;", plain.data[i]);
		else
			buffer_add(out, plain.data + i, 1);
	}
	buffer_add_string(out, size < plain.size ? "…" : "");
	buffer_deinit(&plain);
}

static void weigh_node(struct svg *svg)
{
	const struct chain *chain = folded_sum_chain(&svg->view, &svg->leaves, svg->leaf);
	const char *cause = svg->link ? chain->links[svg->link]->share.cause :
					sum_string(&svg->leaves, svg->leaf, ATTRIBUTE_CAUSE);
	const void *key[] = { svg->node, cause };
	uint64_t *weight = map_get(&svg->causes, key, sizeof(key), sizeof(*weight), NULL);
	struct box *box;

	if (svg->node->number == svg->nr_boxes)
		*APPEND(svg->boxes, svg->nr_boxes) = (struct box){ svg->node };
	box = &svg->boxes[svg->node->number];
	svg->node->weight += svg->leaf->weight;
	*weight += svg->leaf->weight;
	if (*weight >= box->cause_weight) {
		box->cause = cause;
		box->cause_weight = *weight;
	}
}

static void descend(void *context, const char *name, bool in_kernel)
{
	struct svg *svg = context;

	svg->link += name == waits_for_frame;
	svg->node = tree_child(&svg->tree, svg->node, name, in_kernel);
	weigh_node(svg);
}

static bool is_hidden(const struct svg *svg, const char *cause)
{
	return !strcmp(cause, CAUSE_DORMANT) ||
	       (!strcmp(cause, CAUSE_IDLE) && svg->view.start.system_wide &&
		!svg->view.options->wants_idle);
}

static void build_tree(struct svg *svg, bool hides)
{
	struct sum **leaves = sums_heaviest_first(&svg->leaves);
	size_t i;

	for (i = 0; i < svg->leaves.rows.count; i++) {
		if (hides && is_hidden(svg, sum_string(&svg->leaves, leaves[i], ATTRIBUTE_CAUSE)))
			continue;
		svg->leaf = leaves[i];
		svg->link = 0;
		svg->node = &svg->tree.root;
		weigh_node(svg);
		folded_sum_visit(&svg->view, &svg->leaves, leaves[i],
				 &(struct frame_visitor){ descend, svg,
							  svg->view.options->delimited });
	}
	free(leaves);
}

static struct short_string amount(const struct svg *svg, uint64_t weight)
{
	return svg->leaves.weight == WEIGHT_COUNT ?
		       human_count((weight + WEIGHT_OF_ONE / 2) / WEIGHT_OF_ONE) :
		       human_time(weight);
}

static void draw_box(struct svg *svg, const struct box *box, double x, double width)
{
	const struct node *node = box->node;
	const char *name = node->parent ? node->name : "all";
	size_t letters = (size_t)((width - 4 > 0 ? width - 4 : 0) / LETTER);
	unsigned int y = svg->y + box->depth * ROW;
	struct buffer *out = &svg->body;

	buffer_printf(out, "<g data-weight=\"%llu\"%s><title>", (unsigned long long)node->weight,
		      node->in_kernel ? " class=\"kernel\"" : "");
	add_xml(out, name, SIZE_MAX);
	buffer_printf(out, " (%s, %s)</title>", amount(svg, node->weight).text,
		      percent(node->weight, svg->tree.root.weight).text);
	buffer_printf(out,
		      "<rect x=\"%.1f\" y=\"%u\" width=\"%.1f\" height=\"%d\" fill=\"#%06x\"/>", x,
		      y, width > 2 ? width - 0.7 : width, ROW - 1, cause_colour(box->cause));
	if (letters >= LEAST_LETTERS) {
		buffer_printf(out, "<text x=\"%.1f\" y=\"%u\">", x + 3, y + ROW - 5);
		add_xml(out, name, letters);
		buffer_add_string(out, "</text>");
	}
	buffer_add_string(out, "</g>\n");
}

/* A parent has a lower number than its children, so it has its place before they need it. */
static void draw_boxes(struct svg *svg)
{
	double scale_x = (WIDTH - 2.0 * MARGIN) / (double)(svg->tree.root.weight ?: 1);
	struct box *box, *parent;
	unsigned int depth = 0;
	size_t i;

	for (i = 0; i < svg->nr_boxes; i++) {
		box = &svg->boxes[i];
		if (box->node->parent) {
			parent = &svg->boxes[box->node->parent->number];
			box->depth = parent->depth + 1;
			box->left = parent->left + parent->used;
			parent->used += box->node->weight;
		}
		if ((double)box->node->weight * scale_x < LEAST_BOX)
			continue;
		draw_box(svg, box, MARGIN + (double)box->left * scale_x,
			 (double)box->node->weight * scale_x);
		depth = max_u64(depth, box->depth);
	}
	svg->y += (depth + 1) * ROW;
}

/* The later links of chains have colours too, but no part in the total. */
static void add_causes_of_boxes(const struct svg *svg, struct sums *causes)
{
	const struct event none = { 0 };
	size_t i;

	for (i = 0; i < svg->nr_boxes; i++)
		sums_add(causes, &(struct share){ &none, .cause = svg->boxes[i].cause });
}

static void draw_legend(struct svg *svg, const struct sums *causes, bool hides)
{
	struct sum **sorted = sums_heaviest_first(causes);
	double x = MARGIN, width;
	const char *cause;
	char *text;
	size_t i;

	for (i = 0; i < causes->rows.count; i++, x += width) {
		cause = sum_string(causes, sorted[i], ATTRIBUTE_CAUSE);
		text = xasprintf("%s %s%s", cause,
				 sorted[i]->weight ? amount(svg, sorted[i]->weight).text :
						     "(further on)",
				 hides && is_hidden(svg, cause) ? " (not drawn)" : "");
		width = (double)strlen(text) * LETTER + 30;
		if (x + width > WIDTH) {
			x = MARGIN;
			svg->y += ROW;
		}
		buffer_printf(
			&svg->body,
			"<rect x=\"%.1f\" y=\"%u\" width=\"11\" height=\"11\" fill=\"#%06x\"/>", x,
			svg->y, cause_colour(cause));
		buffer_printf(&svg->body,
			      "<text class=\"cause\" data-weight=\"%llu\" x=\"%.1f\" y=\"%u\">",
			      (unsigned long long)sorted[i]->weight, x + 15, svg->y + 10);
		add_xml(&svg->body, text, SIZE_MAX);
		buffer_add_string(&svg->body, "</text>\n");
		free(text);
	}
	svg->y += ROW + MARGIN / 2;
	free(sorted);
}

static void draw_title(struct svg *svg, const struct profile_end *end)
{
	struct buffer title = { 0 };

	buffer_add_string(&title, "Waits on ");
	add_title(&title, &svg->view, end);
	if (svg->view.start.from_ns || svg->view.start.to_ns)
		buffer_add_string(&title, ", only between --from and --to");
	if (svg->leaves.weight)
		buffer_printf(&title, ", by %s", weight_names[svg->leaves.weight]);
	if (end->lost_ns)
		buffer_printf(&title, "; %s was lost", human_time(end->lost_ns).text);
	buffer_printf(&svg->body, "<text class=\"title\" x=\"%d\" y=\"%d\">", MARGIN, MARGIN + 13);
	add_xml(&svg->body, buffer_string(&title), SIZE_MAX);
	buffer_add_string(&svg->body, "</text>\n");
	svg->y = 2 * MARGIN + ROW;
	buffer_deinit(&title);
}

static void svg_end(struct view *view, const struct profile_end *end)
{
	struct svg *svg = (struct svg *)view;
	const struct sum *sum;
	struct sums causes;
	size_t position = 0;
	bool hides = false;

	sums_limit_objects(&svg->leaves, MAX_OBJECTS_SHOWN);
	SUMS_REGROUP(&causes, &svg->leaves, ATTRIBUTE_CAUSE);
	/* The picture would be empty if all causes were hidden. */
	while ((sum = map_next(&causes.rows, &position)))
		hides |= !is_hidden(svg, sum_string(&causes, sum, ATTRIBUTE_CAUSE));
	build_tree(svg, hides);
	add_causes_of_boxes(svg, &causes);
	draw_title(svg, end);
	draw_legend(svg, &causes, hides);
	draw_boxes(svg);
	buffer_printf(
		&view->out,
		"<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n"
		"<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"%d\" height=\"%u\" viewBox=\"0 0 %d %u\"\n"
		" font-family=\"DejaVu Sans Mono, Menlo, Consolas, monospace\" font-size=\"12\">\n"
		"<style>.title { font: bold 15px sans-serif; } .kernel { font-style: italic; }\n"
		" .kernel rect { fill-opacity: .6; }</style>\n"
		"<rect width=\"100%%\" height=\"100%%\" fill=\"#fff\"/>\n%s</svg>\n",
		WIDTH, svg->y + MARGIN, WIDTH, svg->y + MARGIN, buffer_string(&svg->body));
	sums_deinit(&causes);
}

static void svg_deinit(struct view *view)
{
	struct svg *svg = (struct svg *)view;

	sums_deinit(&svg->leaves);
	map_clear(&svg->tree.nodes);
	map_clear(&svg->causes);
	free(svg->boxes);
	buffer_deinit(&svg->body);
}

const struct view_type svg_view = {
	.name = "svg",
	.extension = ".svg",
	.help = "a flame graph as one picture, for a ticket",
	.whole_file = true,
	.size = sizeof(struct svg),
	.start = svg_start,
	.event = svg_event,
	.piece = add_event,
	.end = svg_end,
	.deinit = svg_deinit,
};
