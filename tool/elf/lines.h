/* SPDX-License-Identifier: GPL-2.0 */
/* Source files, lines and inlined functions. */
#ifndef ELF_LINES_H
#define ELF_LINES_H

#include "util/util.h"

struct image_source;
struct lines;

/* The texts last as long as their struct lines. */
struct source_place {
	const char *function; /* NULL for the one that was not inlined */
	const char *file; /* NULL if unknown */
	uint32_t line;
};

/* Reads the DWARF in @fd. NULL if it has none, or the reader was built without libdw. */
struct lines *lines_create(const struct image_source *source, int fd);
void lines_destroy(struct lines *lines);

/* Gives the places of an address, innermost first, and returns how many. Takes NULL. */
size_t lines_find(struct lines *lines, uint64_t address, struct source_place *places, size_t max);

#endif
