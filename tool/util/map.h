/* SPDX-License-Identifier: GPL-2.0 */
/* A hash map from bytes to zeroed values that never move. A zeroed map is empty. */
#ifndef UTIL_MAP_H
#define UTIL_MAP_H

#include "util/util.h"

struct map {
	struct map_slot *slots;
	size_t size; /* a power of two, or 0 */
	size_t count;
};

/* The value for a key, or NULL. */
void *map_find(const struct map *map, const void *key, size_t key_size);
/* The value for a key, which is added if need be. @added may be NULL. */
void *map_get(struct map *map, const void *key, size_t key_size, size_t value_size, bool *added);
/* A value's copy of its key. It is aligned for any field, and followed by a NUL. */
const void *map_key(const void *value);
size_t map_key_size(const void *value);
void map_remove(struct map *map, void *value);
/* Leaves the map empty, and usable. */
void map_clear(struct map *map);
/* Empties the map, and hands each old value to @add, which may put others in. They take the old ones' memory. */
void map_rebuild(struct map *map, void (*add)(void *context, const void *value), void *context);

/* The next value from *@position on, which starts at 0. The map must not change meanwhile. */
void *map_next(const struct map *map, size_t *position);
/* All values, in an array to free. @compare gets pointers to its elements, and may be NULL. */
void *map_sorted(const struct map *map, int (*compare)(const void *, const void *));
/* Orders for that: by keys that are strings, and by values that start with a uint64_t. */
int map_by_string(const void *left, const void *right);
int map_by_first_u64(const void *left, const void *right);

/* The one lasting copy of a string, so that equal strings have equal addresses. One thread only. */
const char *intern(const char *text);
const char *intern_n(const char *text, size_t size);
/* Faster, for a string that never changes and is never freed. */
const char *intern_constant(const char *text);
const char *intern_printf(const char *format, ...) PRINTF(1, 2);

/*
 * The same for names that come from traced programs, of which a server can meet new ones for ever. They
 * last until a sweep, unless they were given to names_keep() since the one before.
 */
const char *intern_name(const char *text);
const char *intern_name_n(const char *text, size_t size);
const char *intern_name_printf(const char *format, ...) PRINTF(1, 2);
bool names_want_sweep(void);
/* Takes any string, or NULL. */
void names_keep(const char *text);
void names_sweep(void);
/* A cache of names is stale once this has moved. */
extern unsigned int names_sweeps;

#endif
