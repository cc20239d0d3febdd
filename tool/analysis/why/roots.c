// SPDX-License-Identifier: GPL-2.0
/* Threads of one pool count as one, and so do their chains. */
#include <stdlib.h>

#include "analysis/why/roots.h"

/* An unclear sleep may be idle, so it counts for only this part of its weight in the order. */
#define UNCLEAR_PART 10

struct link_key {
	const char *name, *cause, *detail, *network;
};

static struct link_key key_of(const struct link *link)
{
	const struct event *event = link->share.event;
	const char *detail = link->share.part == PART_SLEEP ? event->object.name :
							      event->preemptor.comm;

	/* A sleep under a lock is not the harmless one of the same program. */
	if (!detail && !strcmp(link->share.cause, CAUSE_SLEEP))
		detail = link->place;
	return (struct link_key){ link_name(link), link->share.cause, link->unknown ?: detail,
				  link->share.part == PART_SLEEP ? event->network : NULL };
}

static void add_part(struct map *groups, const void *key, size_t size,
		     const struct chain_group *part)
{
	struct chain_group *group = map_get(groups, key, size, sizeof(*group), NULL);

	group->weight_ns += part->weight_ns;
	group->instants += part->instants;
	group->is_planned = part->is_planned && (group->is_planned || !group->nr_parts);
	group->has_unproven_sum |= part->has_unproven_sum;
	group->nr_parts++;
	if (part->weight_ns > group->part_ns ||
	    (part->weight_ns == group->part_ns && part->chain->id < group->chain->id)) {
		group->part_ns = part->weight_ns;
		group->chain = part->chain;
	}
}

/* The key of a group is the links up to the root, and then the root's place. */
static void add_to_places(struct map *places, const struct chain *chain)
{
	struct link_key key[MAX_LINKS + 1];
	size_t root = chain_root(chain), i;
	const char *cause = chain->links[0]->share.cause;

	for (i = 0; i <= root; i++)
		key[i] = key_of(chain->links[i]);
	key[i] = (struct link_key){ chain->links[root]->place };
	add_part(places, key, (root + 2) * sizeof(*key),
		 &(struct chain_group){ chain->weight_ns, chain->instants, chain,
					.has_unproven_sum = chain->has_unproven_sum,
					.is_planned = cause_has(cause, TRAIT_PLANNED) &&
						      (!root || chain->links[root]->unknown) });
}

static bool is_unclear(const struct chain *chain)
{
	return !strcmp(chain->links[0]->share.cause, CAUSE_IDLE);
}

static uint64_t interest_of(const struct chain_group *group)
{
	return group->weight_ns / (is_unclear(group->chain) ? UNCLEAR_PART : 1);
}

static int by_interest(const void *left, const void *right)
{
	const struct chain_group *a = *(void *const *)left, *b = *(void *const *)right;

	return compare_u64(a->is_planned, b->is_planned)	   ?:
		       compare_u64(interest_of(b), interest_of(a)) ?:
		       compare_u64(a->chain->id, b->chain->id);
}

/* An unknown root is told apart by the last link that is known. */
static void group_by_root(struct map *roots, const struct explanation *explanation,
			  link_filter *filter, const void *context)
{
	struct map places = { 0 }, ways = { 0 };
	struct link_key root_key[3];
	const struct link_key *key;
	const struct chain_group *part;
	size_t i, root, first;

	for (i = 0; i < explanation->chains.count; i++)
		if (explanation->by_id[i]->weight_ns &&
		    (!filter || filter(explanation->by_id[i]->links[0], context)))
			add_to_places(&places, explanation->by_id[i]);
	for (i = 0; (part = map_next(&places, &i));)
		add_part(&ways, map_key(part), map_key_size(part) - sizeof(*key), part);
	for (i = 0; (part = map_next(&ways, &i));) {
		key = map_key(part);
		root = chain_root(part->chain);
		first = root - (root && part->chain->links[root]->unknown);
		/* An unclear sleep must not stand in for a real stall that has the same root. */
		root_key[0] = (struct link_key){ .cause = is_unclear(part->chain) ? key->cause :
										    NULL };
		memcpy(root_key + 1, key + first, (root + 1 - first) * sizeof(*key));
		add_part(roots, root_key, (root + 2 - first) * sizeof(*key), part);
	}
	map_clear(&places);
	map_clear(&ways);
}

struct chain_group roots_heaviest(const struct explanation *explanation, link_filter *filter,
				  const void *context)
{
	struct chain_group heaviest = { 0 };
	const struct chain_group *root;
	struct map roots = { 0 };
	size_t position = 0;

	group_by_root(&roots, explanation, filter, context);
	while ((root = map_next(&roots, &position)))
		if (!heaviest.chain || root->weight_ns > heaviest.weight_ns ||
		    (root->weight_ns == heaviest.weight_ns && root->chain->id < heaviest.chain->id))
			heaviest = *root;
	map_clear(&roots);
	return heaviest;
}

void roots_find(struct explanation *explanation)
{
	struct chain_group **sorted;
	struct map roots = { 0 };
	size_t i;

	group_by_root(&roots, explanation, NULL, NULL);
	sorted = map_sorted(&roots, by_interest);
	for (i = 0; i < roots.count; i++)
		*APPEND(explanation->roots, explanation->nr_roots) = *sorted[i];
	free(sorted);
	map_clear(&roots);
}
