// SPDX-License-Identifier: GPL-2.0
/*
 * Most shares go to the same rows of each list as an earlier one did. Those are added up once, and their
 * sum is added to the rows later.
 */
#include "model/place.h"
#include "analysis/digest/digest.h"

#define MAX_GROUPS 32768
#define MAX_EXAMPLES 32768

struct group {
	struct sum *rows[NR_GROUPED_LISTS]; /* NULL for a list that does not take them */
	const char *place;
	struct event **example; /* of its row of LIST_DETAILS, or NULL */
	struct sum later; /* all but the first share */
};

/* Whether its value follows from those of the keys that every group has. */
static bool is_derived(enum attribute_id id)
{
	return id == ATTRIBUTE_PLACE || id == ATTRIBUTE_USER || id == ATTRIBUTE_KERNEL ||
	       id == ATTRIBUTE_POOL || id == ATTRIBUTE_PROCESS || id == ATTRIBUTE_WAKER_PROGRAM;
}

void digest_init_groups(struct digest *digest)
{
	struct sums *keys = &digest->group_keys;
	const struct sums *list;
	size_t i;

	sums_init(keys, digest->step.profile, digest->config->weight);
	keys->has_lengths = true;
	SUMS_ADD_KEYS(keys, ATTRIBUTE_THREAD, ATTRIBUTE_PROGRAM, ATTRIBUTE_USER_FRAMES,
		      ATTRIBUTE_KERNEL_FRAMES, ATTRIBUTE_WAKER_PROCESS);
	for (list = digest->lists; list < digest->lists + NR_GROUPED_LISTS; list++)
		for (i = 0; i < list->nr_keys; i++)
			sums_add_keys(keys, &list->keys[i], !is_derived(list->keys[i]));
}

void digest_flush_groups(struct digest *digest)
{
	struct group *group;
	size_t position = 0, i;

	while ((group = map_next(&digest->groups, &position))) {
		for (i = 0; i < NR_GROUPED_LISTS; i++)
			if (group->rows[i])
				sum_add_sum(&digest->lists[i], group->rows[i], &group->later);
		histogram_deinit(&group->later.lengths);
	}
	map_clear(&digest->groups);
}

static struct event **example_of(struct digest *digest, const struct sum *detail)
{
	return digest->examples.count < MAX_EXAMPLES ?
		       map_get(&digest->examples, &detail, sizeof(void *), sizeof(void *), NULL) :
		       map_find(&digest->examples, &detail, sizeof(void *));
}

const struct event *digest_example(const struct digest *digest, const struct sum *detail)
{
	struct event *const *example = map_find(&digest->examples, &detail, sizeof(void *));

	return example ? *example : NULL;
}

const char *digest_add_to_group(struct digest *digest, const struct share *share)
{
	const struct sums *keys = &digest->group_keys;
	struct value values[MAX_SUM_KEYS];
	struct group *group;
	bool added;
	size_t i;

	if (digest->groups.count == MAX_GROUPS)
		digest_flush_groups(digest);
	sums_get_values(keys, share, values);
	group = map_get(&digest->groups, values, keys->nr_keys * sizeof(*values), sizeof(*group),
			&added);
	if (added) {
		group->place = place_of(keys->profile, share->event->user, share->event->kernel);
		for (i = 0; i < NR_GROUPED_LISTS; i++)
			if (i != LIST_WAKERS ||
			    attribute_get(ATTRIBUTE_WAKER_PROCESS, keys->profile, share).string)
				group->rows[i] = sums_add(&digest->lists[i], share);
		group->example = example_of(digest, group->rows[LIST_DETAILS]);
	} else {
		sum_add_share(keys, &group->later, share);
	}
	if (group->example &&
	    (!*group->example || share->event->duration_ns > (*group->example)->duration_ns)) {
		event_destroy(*group->example);
		*group->example = event_copy(share->event);
	}
	for (i = 0; i < NR_GROUPED_LISTS; i++)
		digest->list_ns[i] += group->rows[i] ? share->weights[WEIGHT_TOTAL] : 0;
	return group->place;
}
