/* SPDX-License-Identifier: GPL-2.0 */
/* A call tree: lines of names that share their beginnings. */
#ifndef VIEW_TREE_H
#define VIEW_TREE_H

#include "util/map.h"

struct node {
	struct node *parent;
	struct node *child; /* the first */
	struct node *sibling; /* the next */
	const char *name;
	bool in_kernel;
	size_t number; /* the root has 0, and every other one more than its parent */
	uint64_t weight; /* the user's to keep */
};

/* A zeroed one is empty. Clearing the map ends it. */
struct tree {
	struct node root;
	struct map nodes;
};

/* The child is added if need be. Names are told apart by their address. */
struct node *tree_child(struct tree *tree, struct node *parent, const char *name, bool in_kernel);

#endif
