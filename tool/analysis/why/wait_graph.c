// SPDX-License-Identifier: GPL-2.0
/*
 * A knot is a set of nodes that all reach one another and nothing else, so it can be one node that waits
 * for nobody. Its waiting cannot get shorter unless something inside it does. As in wPerf, a knot that is
 * too large to read loses its lightest edges until it falls into simple ones.
 */
#include <stdlib.h>

#include "analysis/why/wait_graph.h"

/* An edge is left out below this part of all waiting. */
#define LEAST_PART 20
/* A knot keeps an edge of this part of the profile's length. */
#define HEAVY_PART 5
#define MAX_SIMPLE_NODES 3
#define UNKNOWN_NODE "[unknown]"

struct edge_key {
	const char *from, *to;
	uint64_t to_thread;
};

const char *wait_graph_resource(const struct link *root)
{
	const struct event *event = root->share.event;
	const char *cause = root->share.cause;

	if (root->share.part == PART_ON_CPU)
		return NULL;
	if (root->share.part != PART_SLEEP)
		return on_host(event,
			       intern(root->share.part == PART_RUNQ ? "[CPU]" : "[CPU quota]"));
	if (event->state == OFFCPU_STATE_IO || cause_has(cause, TRAIT_DISK))
		return on_host(event, event->object.device ?
					      intern_printf("[disk %s]", event->object.device) :
					      intern("[disk]"));
	if (event->network && event->object.name &&
	    network_parts[network_part_find(event->network)].side == SIDE_NETWORK)
		return intern_name_printf("[network to %s]", event->object.name);
	if (!strcmp(cause, "network") && event->object.name)
		return intern_name_printf("[%s]", event->object.name);
	return !strcmp(cause, CAUSE_SLEEP) ? intern("[timer]") : intern_printf("[%s]", cause);
}

static void add_weight(struct map *weights, const void *key, size_t size, uint64_t ns)
{
	*(uint64_t *)map_get(weights, key, size, sizeof(ns), NULL) += ns;
}

static void add_chain(struct map *edges, struct map *running, const struct chain *chain)
{
	size_t root = chain_root(chain), i;
	const char *from = link_name(chain->links[0]);
	const struct link *next;
	struct edge_key key;

	for (i = 1; i <= root; i++, from = key.to) {
		next = chain->links[i];
		key = (struct edge_key){ from,
					 next->unknown ? intern(UNKNOWN_NODE) : link_name(next),
					 !next->unknown };
		/* The middle of a long chain is unknown too, and no edge leads out of that. */
		if (!chain->links[i - 1]->unknown)
			add_weight(edges, &key, sizeof(key), chain->weight_ns);
	}
	if (chain->links[root]->unknown)
		return;
	key = (struct edge_key){ from, wait_graph_resource(chain->links[root]) };
	if (key.to)
		add_weight(edges, &key, sizeof(key), chain->weight_ns);
	else
		add_weight(running, &from, sizeof(from), chain->weight_ns);
}

static size_t node_of(struct wait_graph *graph, const struct map *running, const char *name,
		      bool is_thread)
{
	const uint64_t *running_ns = is_thread ? map_find(running, &name, sizeof(name)) : NULL;
	size_t i = 0;

	while (i < graph->nr_nodes &&
	       (graph->nodes[i].name != name || graph->nodes[i].is_thread != is_thread))
		i++;
	if (i == graph->nr_nodes)
		graph->nodes[graph->nr_nodes++] =
			(struct graph_node){ name, is_thread, running_ns ? *running_ns : 0 };
	return i;
}

/* @used has a bit for each edge that counts. */
static void mark_knots(struct wait_graph *graph, uint64_t used)
{
	uint64_t reach[MAX_GRAPH_NODES];
	size_t i, via;

	for (i = 0; i < graph->nr_nodes; i++)
		reach[i] = 1ULL << i;
	for (i = 0; i < graph->nr_edges; i++)
		reach[graph->edges[i].from] |= (used >> i & 1) << graph->edges[i].to;
	for (via = 0; via < graph->nr_nodes; via++)
		for (i = 0; i < graph->nr_nodes; i++)
			reach[i] |= reach[i] >> via & 1 ? reach[via] : 0;
	for (i = 0; i < graph->nr_nodes; i++) {
		/* What could not be followed may well wait for something else. */
		bool is_unknown = !graph->nodes[i].is_thread &&
				  !strcmp(graph->nodes[i].name, UNKNOWN_NODE);

		graph->nodes[i].knot = is_unknown ? 0 : reach[i];
		for (via = 0; via < graph->nr_nodes; via++)
			if (reach[i] >> via & 1 && reach[via] != reach[i])
				graph->nodes[i].knot = 0;
	}
}

/* Whether the knot has few nodes, or is one cycle. */
static bool is_simple(const struct wait_graph *graph, uint64_t used, uint64_t knot)
{
	size_t nodes = __builtin_popcountll(knot), edges = 0, i;

	for (i = 0; i < graph->nr_edges; i++)
		edges += (used >> i) & (knot >> graph->edges[i].from) & 1;
	return nodes <= MAX_SIMPLE_NODES || edges == nodes;
}

static void find_knots(struct wait_graph *graph, uint64_t duration_ns)
{
	uint64_t used = UINT64_MAX, knot;
	size_t i = graph->nr_edges;

	mark_knots(graph, used);
	while (i-- && graph->edges[i].weight_ns < duration_ns / HEAVY_PART) {
		knot = graph->nodes[graph->edges[i].from].knot;
		if (!knot || is_simple(graph, used, knot))
			continue;
		used &= ~(1ULL << i);
		mark_knots(graph, used);
	}
}

static int by_weight(const void *left, const void *right)
{
	const uint64_t *a = *(void *const *)left, *b = *(void *const *)right;
	const struct edge_key *one = map_key(a), *other = map_key(b);

	return compare_u64(*b, *a) ?: strcmp(one->from, other->from) ?: strcmp(one->to, other->to);
}

void wait_graph_init(struct wait_graph *graph, const struct explanation *explanation,
		     uint64_t duration_ns)
{
	struct map edges = { 0 }, running = { 0 };
	const struct edge_key *key;
	struct graph_edge *edge;
	uint64_t **sorted;
	size_t i;

	*graph = (struct wait_graph){ .nr_nodes = 0 };
	for (i = 0; i < explanation->chains.count; i++)
		add_chain(&edges, &running, explanation->by_id[i]);
	sorted = map_sorted(&edges, by_weight);
	for (i = 0; i < min_u64(edges.count, MAX_GRAPH_EDGES) &&
		    *sorted[i] > explanation->weight_ns / LEAST_PART;
	     i++) {
		key = map_key(sorted[i]);
		edge = &graph->edges[graph->nr_edges++];
		edge->from = node_of(graph, &running, key->from, true);
		edge->to = node_of(graph, &running, key->to, key->to_thread);
		edge->weight_ns = *sorted[i];
	}
	find_knots(graph, duration_ns);
	free(sorted);
	map_clear(&edges);
	map_clear(&running);
}
