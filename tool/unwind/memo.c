// SPDX-License-Identifier: GPL-2.0
/*
 * Which place an unwind reads next depends only on what it has read so far. So all
 * unwinds of a process form a tree: a node names a place, and has a child for each
 * value seen there. A snapshot that leads to a leaf has answered every question that
 * a fresh unwind would ask, and a remembered stack is never a wrong one.
 */
#include "unwind/memo.h"

struct node {
	uint64_t place;
	void *result; /* set in a leaf */
	/* The child taken last, which spares most look-ups. */
	uint64_t last_value;
	struct node *last_child;
};

struct edge {
	const struct node *parent;
	uint64_t value;
};

static struct edge root_edge(const struct snapshot *snapshot)
{
	return (struct edge){ NULL, snapshot->word_size | (uint64_t)snapshot->copy.end << 8 };
}

void *memo_find(struct memo *memo, const struct snapshot *snapshot)
{
	struct edge edge = root_edge(snapshot);
	struct node *node = map_find(&memo->nodes, &edge, sizeof(edge));

	while (node && !node->result) {
		edge = (struct edge){ node, snapshot_peek(snapshot, node->place) };
		if (!node->last_child || node->last_value != edge.value) {
			node->last_value = edge.value;
			node->last_child = map_find(&memo->nodes, &edge, sizeof(edge));
		}
		node = node->last_child;
	}
	return node ? node->result : NULL;
}

void memo_add(struct memo *memo, const struct snapshot *snapshot, void *result)
{
	struct edge edge = root_edge(snapshot);
	struct node *node;
	size_t i;

	for (i = 0;; i++) {
		node = map_get(&memo->nodes, &edge, sizeof(edge), sizeof(*node), NULL);
		if (i == snapshot->logged)
			break;
		node->place = snapshot->log[i].place;
		edge = (struct edge){ node, snapshot->log[i].value };
	}
	node->result = result;
}

void memo_clear(struct memo *memo)
{
	map_clear(&memo->nodes);
}
