// SPDX-License-Identifier: GPL-2.0
/* One HTML file: the page, the profile as JSON, and the script that draws it. */
#include <stdlib.h>

#include "util/embed.h"
#include "view/object.h"
#include "view/trail.h"
#include "view/tree.h"

EMBED(flame_page, "tool/view/page/flame.html");
EMBED(flame_script, "tool/view/page/flame.js");

struct flame {
	struct view view;
	struct map leaves; /* by struct key */
	struct offcpu_totals totals;
	struct tree tree;
	struct node *node; /* where a walk has got to */
	struct map numbers; /* of the names and causes, by address */
	struct buffer names, nodes;
};

struct key {
	struct trail trail;
	const char *cause;
};

struct leaf {
	uint64_t order;
	uint64_t weight;
	uint64_t ns;
	double count;
};

static void flame_event(struct view *view, const struct event *event)
{
	struct map *leaves = &((struct flame *)view)->leaves;
	struct key key = { trail_of(view, event) };
	struct share shares[2];
	size_t count = event_shares(event, view->options->weight, shares), i;
	struct leaf *leaf;

	for (i = 0; i < count; i++) {
		key.cause = shares[i].cause;
		leaf = map_get(leaves, &key, sizeof(key), sizeof(*leaf), NULL);
		leaf->order = leaf->order ?: leaves->count;
		leaf->weight += shares[i].weight;
		leaf->ns += view->options->weight == WEIGHT_COUNT ? event->weight_ns :
								    shares[i].weight;
		leaf->count += i ? 0 : event_count(event);
	}
}

static void flame_thread(struct view *view, const struct thread_totals *thread)
{
	totals_add(&((struct flame *)view)->totals, &thread->totals);
}

static size_t number_of(struct flame *flame, const char *name)
{
	bool added;
	size_t *number = map_get(&flame->numbers, &name, sizeof(name), sizeof(*number), &added);
	struct buffer plain = { 0 };

	if (added) {
		*number = flame->numbers.count - 1;
		add_plain(&plain, name, "");
		buffer_add_text(&flame->names, *number ? "," : "");
		add_json(&flame->names, buffer_text(&plain));
		buffer_deinit(&plain);
	}
	return *number;
}

/* A node is its parent's number, and twice its name's, plus one in the kernel. */
static void descend(void *context, const char *name, bool in_kernel)
{
	struct flame *flame = context;
	size_t known = flame->tree.nodes.count, parent = flame->node->number;

	flame->node = tree_child(&flame->tree, flame->node, name, in_kernel);
	if (flame->node->number > known)
		buffer_printf(&flame->nodes, ",%zu,%zu", parent,
			      2 * number_of(flame, name) + in_kernel);
}

/* A leaf is its node, its cause, its weight, its nanoseconds and its count. */
static void add_leaves(struct flame *flame)
{
	struct leaf **leaves = map_sorted(&flame->leaves, map_by_first_u64);
	struct buffer *out = &flame->view.out;
	const struct key *key;
	size_t i;

	buffer_add_text(out, ",\"leaves\":[");
	for (i = 0; i < flame->leaves.count; i++) {
		key = map_key(leaves[i]);
		flame->node = &flame->tree.root;
		trail_walk(&key->trail, &(struct trail_walker){ descend, flame, false });
		buffer_printf(out, "%s%zu,%zu,%llu,%llu,%.7g", i ? "," : "", flame->node->number,
			      number_of(flame, key->cause), (unsigned long long)leaves[i]->weight,
			      (unsigned long long)leaves[i]->ns, leaves[i]->count);
	}
	buffer_printf(out, "],\n\"nodes\":[0,0%s],\n\"names\":[%s]", buffer_text(&flame->nodes),
		      buffer_text(&flame->names));
	free(leaves);
}

static void flame_end(struct view *view, const struct profile_end *end)
{
	struct flame *flame = (struct flame *)view;
	struct buffer *out = &view->out, title = { 0 };

	add_title(&title, &view->start, end);
	buffer_printf(out, "%s<script type=\"application/json\" id=\"profile\">{", flame_page);
	add_text(out, "title", buffer_text(&title));
	add_text(out, "weight", weight_names[view->options->weight]);
	add_number(out, "filtered", flame->totals.filtered_ns);
	add_number(out, "lost", end->lost_ns);
	add_bool(out, "hideIdle", view->start.system_wide && !view->options->wants_idle);
	add_leaves(flame);
	buffer_printf(out, "}</script>\n<script>\n%s</script>\n", flame_script);
	buffer_deinit(&title);
}

static void flame_deinit(struct view *view)
{
	struct flame *flame = (struct flame *)view;

	map_clear(&flame->leaves);
	map_clear(&flame->tree.nodes);
	map_clear(&flame->numbers);
	buffer_deinit(&flame->names);
	buffer_deinit(&flame->nodes);
}

const struct view_type flame_view = {
	.name = "flame",
	.extension = ".html",
	.help = "an interactive flame graph, in one offline page",
	.whole_file = true,
	.size = sizeof(struct flame),
	.event = flame_event,
	.thread = flame_thread,
	.end = flame_end,
	.deinit = flame_deinit,
};
