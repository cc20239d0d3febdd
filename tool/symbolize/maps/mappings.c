// SPDX-License-Identifier: GPL-2.0
/* A sorted array, in which a new mapping splits those that it covers in part. */
#include <stdlib.h>

#include "symbolize/maps/mappings.h"

/* The array grows by so many items, because a program that starts makes dozens of mappings. */
#define GROWTH 16

static size_t room_for(size_t count)
{
	return (count + GROWTH - 1) / GROWTH * GROWTH;
}

/* The index of the first mapping that ends after @address. */
static size_t first_after(const struct mappings *mappings, uint64_t address)
{
	size_t i = count_up_to(mappings->items, mappings->count, sizeof(struct mapping), address);

	return i && mappings->items[i - 1].end > address ? i - 1 : i;
}

const struct mapping *mappings_find(const struct mappings *mappings, uint64_t address)
{
	size_t i = first_after(mappings, address);

	return i < mappings->count && mappings->items[i].start <= address ? &mappings->items[i] :
									    NULL;
}

bool mappings_overlap(const struct mappings *mappings, uint64_t start, uint64_t end)
{
	size_t i = first_after(mappings, start);

	return i < mappings->count && mappings->items[i].start < end;
}

static struct mapping get_references(struct mapping mapping)
{
	if (mapping.binary)
		mapping.binary->users++;
	if (mapping.file)
		mapping.file->users++;
	return mapping;
}

static void put_references(const struct mapping *mapping, struct binaries *binaries)
{
	binaries_put(binaries, mapping->binary);
	binaries_put_file(binaries, mapping->file);
}

/* Returns whether other lists go on using the items. */
static bool stop_sharing(struct mappings *mappings)
{
	size_t *users = mappings->users;

	mappings->users = NULL;
	if (users && --*users)
		return true;
	free(users);
	return false;
}

/* Returns items that no other list has. */
static struct mapping *own_items(struct mappings *mappings)
{
	struct mapping *items;
	size_t i;

	if (!stop_sharing(mappings))
		return mappings->items;
	items = xrealloc(NULL, room_for(mappings->count) * sizeof(*items));
	for (i = 0; i < mappings->count; i++)
		items[i] = get_references(mappings->items[i]);
	return items;
}

struct mapping *mappings_find_own(struct mappings *mappings, uint64_t address)
{
	mappings->items = own_items(mappings);
	return (struct mapping *)mappings_find(mappings, address);
}

void mappings_insert(struct mappings *mappings, struct binaries *binaries, struct mapping mapping)
{
	size_t first = first_after(mappings, mapping.start), last = first, count = 0, total, i;
	struct mapping parts[3], *old = own_items(mappings);

	while (last < mappings->count && old[last].start < mapping.end)
		last++;
	if (last > first && old[first].start < mapping.start) {
		parts[count] = get_references(old[first]);
		parts[count++].end = mapping.start;
	}
	parts[count++] = mapping;
	if (last > first && old[last - 1].end > mapping.end) {
		parts[count] = get_references(old[last - 1]);
		parts[count].offset += mapping.end - parts[count].start;
		parts[count++].start = mapping.end;
	}
	for (i = first; i < last; i++)
		put_references(&old[i], binaries);
	total = mappings->count - (last - first) + count;
	if (total > room_for(mappings->count))
		old = xrealloc(old, room_for(total) * sizeof(*old));
	memmove(old + first + count, old + last, (mappings->count - last) * sizeof(*old));
	memcpy(old + first, parts, count * sizeof(*old));
	*mappings = (struct mappings){ old, total };
}

struct mappings mappings_share(struct mappings *mappings)
{
	if (!mappings->users)
		mappings->users = xcopy(&(size_t){ 1 }, sizeof(size_t));
	++*mappings->users;
	return *mappings;
}

void mappings_clear(struct mappings *mappings, struct binaries *binaries)
{
	if (!stop_sharing(mappings)) {
		while (mappings->count)
			put_references(&mappings->items[--mappings->count], binaries);
		free(mappings->items);
	}
	*mappings = (struct mappings){ NULL };
}
