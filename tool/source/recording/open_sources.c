// SPDX-License-Identifier: GPL-2.0
#include "source/recording/open_sources.h"

/* At equal times, the file that began first finishes what it has. */
static bool is_earlier(const struct source *one, const struct source *other)
{
	return source_next_ns(one) < source_next_ns(other) ||
	       (source_next_ns(one) == source_next_ns(other) && one < other);
}

void open_sources_add(struct open_sources *open, struct source *source)
{
	size_t i = open->count;

	open->items = grow_array(open->items, open->count++, sizeof(void *));
	for (; i && is_earlier(source, open->items[(i - 1) / 2]); i = (i - 1) / 2)
		open->items[i] = open->items[(i - 1) / 2];
	open->items[i] = source;
}

void open_sources_update(struct open_sources *open)
{
	struct source *moved = open->items[0]->input ? open->items[0] : open->items[--open->count];
	size_t i = 0, child;

	for (; (child = 2 * i + 1) < open->count; i = child) {
		child += child + 1 < open->count &&
			 is_earlier(open->items[child + 1], open->items[child]);
		if (!is_earlier(open->items[child], moved))
			break;
		open->items[i] = open->items[child];
	}
	open->items[i] = moved;
}
