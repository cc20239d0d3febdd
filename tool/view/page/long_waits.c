// SPDX-License-Identifier: GPL-2.0
/* A wait is on two short lists at most, and is copied only when it gets onto one. */
#include <stdlib.h>

#include "view/page/long_waits.h"

#define BINS_IN_SLOT 10
#define MOST_IN_SLOT 3
#define MOST_OF_PROGRAM 12
/* Each copy of a wait holds on to its stacks, and a machine can run new programs for ever. */
#define MOST_PROGRAM_LISTS 2000

struct list {
	struct kept_wait *items[MOST_OF_PROGRAM]; /* the longest first */
	size_t count;
};

static void wait_put(struct kept_wait *wait)
{
	if (--wait->references)
		return;
	event_destroy((struct event *)wait->share.event);
	free(wait);
}

static bool has_room(const struct list *list, size_t most, uint64_t ns)
{
	return list && (list->count < most || ns > list->items[most - 1]->ns);
}

static void insert(struct list *list, size_t most, struct kept_wait *wait)
{
	size_t i;

	if (!has_room(list, most, wait->ns))
		return;
	if (list->count == most)
		wait_put(list->items[--list->count]);
	for (i = list->count++; i && list->items[i - 1]->ns < wait->ns; i--)
		list->items[i] = list->items[i - 1];
	list->items[i] = wait;
	wait->references++;
}

static void clear_lists(struct map *lists)
{
	size_t position = 0;
	struct list *list;

	while ((list = map_next(lists, &position)))
		while (list->count)
			wait_put(list->items[--list->count]);
	map_clear(lists);
}

static struct list *slot_of(struct long_waits *waits, const struct share *share)
{
	const uint64_t key[] = { (uintptr_t)share->cause,
				 share_span(share).end_ns / waits->slot_ns };

	return map_get(&waits->by_slot, key, sizeof(key), sizeof(struct list), NULL);
}

static struct list *program_of(struct long_waits *waits, const struct share *share)
{
	const void *key[] = { share->cause, event_program(share->event) };

	if (waits->by_program.count >= MOST_PROGRAM_LISTS)
		return map_find(&waits->by_program, key, sizeof(key));
	return map_get(&waits->by_program, key, sizeof(key), sizeof(struct list), NULL);
}

static int in_order(const void *left, const void *right)
{
	const struct kept_wait *a = *(void *const *)left, *b = *(void *const *)right;

	return !strcmp(a->share.cause, CAUSE_IDLE) - !strcmp(b->share.cause, CAUSE_IDLE) ?:
		       compare_u64(b->ns, a->ns)					 ?:
		       compare_u64(a->serial, b->serial);
}

struct kept_wait **long_waits_sorted(const struct long_waits *waits, size_t *count)
{
	const struct map *maps[] = { &waits->by_slot, &waits->by_program };
	size_t nr_all = 0, position, map, i;
	struct kept_wait **all = NULL;
	const struct list *list;

	for (map = 0; map < ARRAY_SIZE(maps); map++)
		for (position = 0; (list = map_next(maps[map], &position));)
			for (i = 0; i < list->count; i++)
				*APPEND(all, nr_all) = list->items[i];
	if (nr_all)
		qsort(all, nr_all, sizeof(void *), in_order);
	for (*count = 0, i = 0; i < nr_all; i++)
		if (!*count || all[*count - 1] != all[i])
			all[(*count)++] = all[i];
	return all;
}

static void widen_slots(struct long_waits *waits, uint64_t slot_ns)
{
	struct map old = waits->by_slot;
	size_t count, i;
	struct kept_wait **all = long_waits_sorted(waits, &count);

	waits->slot_ns = slot_ns;
	waits->by_slot = (struct map){ 0 };
	for (i = 0; i < count; i++)
		insert(slot_of(waits, &all[i]->share), MOST_IN_SLOT, all[i]);
	clear_lists(&old);
	free(all);
}

static void add_share(struct long_waits *waits, const struct share *share)
{
	struct list *slot = slot_of(waits, share), *program = program_of(waits, share);
	uint64_t ns = share->weights[WEIGHT_TOTAL];
	struct kept_wait *wait;
	struct event *copy;

	waits->offered++;
	if (!has_room(slot, MOST_IN_SLOT, ns) && !has_room(program, MOST_OF_PROGRAM, ns))
		return;
	wait = xcopy(&(struct kept_wait){ ns, waits->offered, 1, *share }, sizeof(*wait));
	copy = event_copy(share->event);
	/* The chain explains the sleep alone. */
	copy->chain = share->part == PART_SLEEP ? copy->chain : NULL;
	wait->share.event = copy;
	insert(slot, MOST_IN_SLOT, wait);
	insert(program, MOST_OF_PROGRAM, wait);
	wait_put(wait);
}

void long_waits_add(struct long_waits *waits, const struct event *event, uint64_t bin_ns)
{
	struct share shares[2], longest;
	struct event wait;
	size_t count, i;

	if (event->is_dormant)
		return;
	if (waits->slot_ns != bin_ns * BINS_IN_SLOT)
		widen_slots(waits, bin_ns * BINS_IN_SLOT);
	count = event_shares(event, WEIGHT_TOTAL, shares);
	for (i = 0; i < count; i++)
		if (share_longest(&shares[i], &longest, &wait))
			add_share(waits, &longest);
}

void long_waits_deinit(struct long_waits *waits)
{
	clear_lists(&waits->by_slot);
	clear_lists(&waits->by_program);
}
