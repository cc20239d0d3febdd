/* SPDX-License-Identifier: GPL-2.0 */
/* A list of one process's mappings. A zeroed one is empty. */
#ifndef SYMBOLIZE_MAPS_MAPPINGS_H
#define SYMBOLIZE_MAPS_MAPPINGS_H

#include "symbolize/maps/binary.h"

/* Both of its files are references, or NULL. Anonymous memory has neither. */
struct mapping {
	uint64_t start;
	uint64_t end;
	uint64_t offset;
	struct binary *binary; /* in a list of code */
	struct mapped_file *file; /* in a list of files */
	uint64_t realtime_ns; /* when this code came to lie here; 0 if that is not known */
	bool is_no_copy; /* anonymous code, in which no file's was found */
};

struct mappings {
	struct mapping *items; /* in order, and apart */
	size_t count;
	size_t *users; /* if it is not NULL, so many lists share the items and their references */
};

const struct mapping *mappings_find(const struct mappings *mappings, uint64_t address);
/* The same, for one that is to be changed. */
struct mapping *mappings_find_own(struct mappings *mappings, uint64_t address);
bool mappings_overlap(const struct mappings *mappings, uint64_t start, uint64_t end);
/* Unmapping is never reported, so a new mapping replaces whatever lay there. Takes its references. */
void mappings_insert(struct mappings *mappings, struct binaries *binaries, struct mapping mapping);
/* Most children exit or exec without a change, so the items are copied only at one. */
struct mappings mappings_share(struct mappings *mappings);

static inline bool mappings_are_shared(const struct mappings *one, const struct mappings *other)
{
	return one->users && one->users == other->users;
}

void mappings_clear(struct mappings *mappings, struct binaries *binaries);

#endif
