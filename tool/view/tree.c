// SPDX-License-Identifier: GPL-2.0
/* All nodes lie in one map, by parent and name. */
#include "view/tree.h"

struct node *tree_child(struct tree *tree, struct node *parent, const char *name, bool in_kernel)
{
	const uintptr_t key[] = { (uintptr_t)parent, (uintptr_t)name, in_kernel };
	struct node *node;
	bool added;

	node = map_get(&tree->nodes, key, sizeof(key), sizeof(*node), &added);
	if (added) {
		*node = (struct node){ parent, NULL,	  parent->child,
				       name,   in_kernel, tree->nodes.count,
				       0 };
		parent->child = node;
	}
	return node;
}
