// SPDX-License-Identifier: GPL-2.0
/* The words are the report's, and the nodes are those of its wait-for graph. */
#include <stdlib.h>

#include "analysis/why/wait_graph.h"
#include "view/json_writer.h"
#include "view/page/chains.h"
#include "model/chain_words.h"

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

static const struct name_stack *names_in(struct stack_store *store, struct stack *stack)
{
	return stack_store_names(store, stack_store_names_id(store, stack));
}

/* The stack begins with the program's name, so that the threads of a pool share it. */
static size_t stack_number(struct page_chains *chains, const struct event *event)
{
	struct frame_visitor visitor = page_begin_stack(chains->names);
	struct stack_store *store = &chains->profile->stacks;

	folded_key_visit(&(struct folded_key){ event_program(event), names_in(store, event->user),
					       names_in(store, event->kernel) },
			 &visitor);
	return chains->names->node->number;
}

size_t page_link_number(struct page_chains *chains, const struct link *link)
{
	const struct event *event = link->share.event;
	struct buffer item = { 0 }, text = { 0 };

	add_link(&text, link, false);
	buffer_add_string(&item, "{");
	page_add_text(&item, "text", buffer_string(&text));
	page_add_text(&item, "cause", link->share.cause);
	if (!link->unknown) {
		page_add_text(&item, "thread", link_name(link));
		page_add_text(&item, "resource", wait_graph_resource(link));
	}
	if (event->user->count || event->kernel->count) {
		page_add_text(&item, "place", link->place);
		add_number(&item, "stack", stack_number(chains, event));
	}
	page_note_cause(chains->names, link->share.cause);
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
		buffer_printf(&item, ",%zu", page_link_number(chains, chain->links[i]));
	buffer_add_string(&item, "]");
	*number = number_of(&chains->chains, &chains->chains_json, &item);
	if (*number > chains->nr_instants)
		*APPEND(chains->instants, chains->nr_instants) = 0;
	chains->instants[*number - 1] += chain->instants;
	return *number;
}

void page_write_links(struct page_chains *chains, struct buffer *out)
{
	buffer_printf(out, ",\n\"links\":[null%s]", buffer_string(&chains->links_json));
}

void page_write_chains(struct page_chains *chains, struct buffer *out, uint64_t duration_ns)
{
	const struct graph_node *node;
	struct wait_graph graph;
	const char *comma = "";
	size_t i;

	buffer_printf(out, ",\n\"chains\":[null%s],\n\"instants\":[0",
		      buffer_string(&chains->chains_json));
	for (i = 0; i < chains->nr_instants; i++)
		buffer_printf(out, ",%llu", (unsigned long long)chains->instants[i]);
	buffer_add_string(out, "],\n\"knots\":[");
	wait_graph_init(&graph, chains->profile->explanation, duration_ns);
	for (node = graph.nodes; node < graph.nodes + graph.nr_nodes; node++) {
		if (!node->knot)
			continue;
		buffer_printf(out, "%s{", comma);
		page_add_text(out, "name", node->name);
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
	free(chains->instants);
	buffer_deinit(&chains->links_json);
	buffer_deinit(&chains->chains_json);
}
