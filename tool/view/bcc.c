// SPDX-License-Identifier: GPL-2.0
/* The layout of BCC's offcputime: a paragraph for each stack of each thread, the largest last. */
#include <stdlib.h>

#include "util/map.h"
#include "view/text.h"
#include "view/view.h"

struct bcc {
	struct view view;
	struct map entries; /* by struct key */
};

struct key {
	const struct shape *kernel;
	const struct shape *user;
	const char *comm;
	uint64_t tid;
};

struct entry {
	uint64_t weight;
	uint64_t order;
};

static void bcc_event(struct view *view, const struct event *event)
{
	struct key key = { stack_shape(event->kernel), stack_shape(event->user), event->task.comm,
			   event->task.tid };
	struct map *entries = &((struct bcc *)view)->entries;
	struct entry *entry = map_get(entries, &key, sizeof(key), sizeof(*entry), NULL);

	entry->weight += event_weight(event, view->options->weight);
	entry->order = entry->order ?: entries->count;
}

static void add_shape(struct view *view, const struct shape *shape)
{
	const struct frame *frame;

	for (frame = shape->frames; frame < shape->frames + shape->count; frame++) {
		buffer_add_text(&view->out, "    ");
		add_plain(&view->out, frame->name, "");
		if (view->options->offsets && frame->has_symbol && !frame->inlined) {
			buffer_add_text(&view->out, "+0x");
			add_hex(&view->out, frame->offset);
		}
		buffer_add_text(&view->out, "\n");
	}
	if (shape->truncated)
		buffer_add_text(&view->out, "    [truncated]\n");
}

static void add_paragraph(struct view *view, const struct key *key, uint64_t number)
{
	add_shape(view, key->kernel);
	if (view->options->delimited && key->kernel->count && key->user->count)
		buffer_add_text(&view->out, "    --\n");
	add_shape(view, key->user);
	buffer_printf(&view->out, "    %-16s ", "-");
	add_plain(&view->out, key->comm, "");
	buffer_printf(&view->out, " (%u)\n        %llu\n\n", (unsigned int)key->tid,
		      (unsigned long long)number);
}

static int by_weight(const void *left, const void *right)
{
	const struct entry *a = *(void *const *)left, *b = *(void *const *)right;

	return compare_u64(a->weight, b->weight) ?: compare_u64(a->order, b->order);
}

static void bcc_end(struct view *view, const struct profile_end *end)
{
	struct map *entries = &((struct bcc *)view)->entries;
	struct entry **sorted = map_sorted(entries, NULL);
	struct rounder rounder = { view->options->weight == WEIGHT_COUNT ? WEIGHT_OF_ONE :
									   NS_PER_US };
	size_t i;

	/* Rounding can change the order, and must itself go in a fixed one. */
	qsort(sorted, entries->count, sizeof(void *), by_weight);
	for (i = 0; i < entries->count; i++)
		sorted[i]->weight = round_next(&rounder, sorted[i]->weight);
	qsort(sorted, entries->count, sizeof(void *), by_weight);
	for (i = 0; i < entries->count; i++)
		if (sorted[i]->weight)
			add_paragraph(view, map_key(sorted[i]), sorted[i]->weight);
	free(sorted);
}

static void bcc_deinit(struct view *view)
{
	map_clear(&((struct bcc *)view)->entries);
}

const struct view_type bcc_view = {
	.name = "bcc",
	.help = "the layout of BCC's offcputime",
	.size = sizeof(struct bcc),
	.event = bcc_event,
	.end = bcc_end,
	.deinit = bcc_deinit,
};
