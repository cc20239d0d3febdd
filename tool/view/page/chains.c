// SPDX-License-Identifier: GPL-2.0
/* The words are the report's, and the nodes are those of its wait-for graph. */
#include "analysis/why/wait_graph.h"
#include "view/json_writer.h"
#include "view/page/chains.h"
#include "model/chain_words.h"

static void add_text(struct buffer *out, const char *key, const char *text)
{
	struct buffer plain = { 0 };

	if (!text)
		return;
	add_plain(&plain, text, "");
	add_string(out, key, buffer_string(&plain));
	buffer_deinit(&plain);
}

/* Adds @item to @list if it is new, and ends it. */
static size_t number_of(struct map *numbers, struct buffer *list, struct buffer *item)
{
	bool added;
	size_t *number = map_get(numbers, item->data, item->size, sizeof(*number), &added);

	if (added) {
		*number = numbers->count;
		buffer_printf(list, ",%s", buffer_string(item));
	}
	buffer_deinit(item);
	return *number;
}

static size_t number_of_link(struct page_chains *chains, const struct link *link)
{
	const struct event *event = link->share.event;
	struct buffer item = { 0 }, text = { 0 };

	add_link(&text, link, false);
	buffer_add_string(&item, "{");
	add_text(&item, "text", buffer_string(&text));
	add_text(&item, "cause", link->share.cause);
	if (!link->unknown) {
		add_text(&item, "thread", link_name(link));
		add_text(&item, "resource", wait_graph_resource(link));
	}
	if (event->user->count || event->kernel->count)
		add_text(&item, "place", link->place);
	close_object(&item);
	buffer_deinit(&text);
	return number_of(&chains->links, &chains->links_json, &item);
}

size_t page_chains_number(struct page_chains *chains, const struct chain *chain)
{
	size_t *number = map_get(&chains->known, &chain->id, sizeof(chain->id), sizeof(*number),
				 NULL);
	struct buffer item = { 0 };
	size_t i;

	if (*number)
		return *number;
	buffer_printf(&item, "[%zu", chain_root(chain));
	for (i = 0; i < chain->count; i++)
		buffer_printf(&item, ",%zu", number_of_link(chains, chain->links[i]));
	buffer_add_string(&item, "]");
	*number = number_of(&chains->chains, &chains->chains_json, &item);
	return *number;
}

void page_chains_write(struct page_chains *chains, struct buffer *out,
		       const struct explanation *explanation, uint64_t duration_ns)
{
	const struct graph_node *node;
	struct wait_graph graph;
	const char *comma = "";

	buffer_printf(out, ",\n\"links\":[null%s],\n\"chains\":[null%s],\n\"knots\":[",
		      buffer_string(&chains->links_json), buffer_string(&chains->chains_json));
	wait_graph_init(&graph, explanation, duration_ns);
	for (node = graph.nodes; node < graph.nodes + graph.nr_nodes; node++) {
		if (!node->knot)
			continue;
		buffer_printf(out, "%s{", comma);
		add_text(out, "name", node->name);
		add_bool(out, "isThread", node->is_thread);
		close_object(out);
		comma = ",";
	}
	buffer_add_string(out, "]");
}

void page_chains_deinit(struct page_chains *chains)
{
	map_clear(&chains->links);
	map_clear(&chains->chains);
	map_clear(&chains->known);
	buffer_deinit(&chains->links_json);
	buffer_deinit(&chains->chains_json);
}
