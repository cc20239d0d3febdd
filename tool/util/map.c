// SPDX-License-Identifier: GPL-2.0
/* The hash map: open addressing over entries that hold their own keys. */
#include <stdlib.h>
#include <string.h>

#include "util/map.h"

#define GOLDEN 0x9e3779b97f4a7c15ULL
#define ALWAYS_INLINE inline __attribute__((always_inline))
#define NOINLINE __attribute__((noinline))

/* Followed by the value, and then the key. */
struct entry {
	uint32_t key_size;
	uint32_t value_size;
};

struct map_slot {
	uint64_t hash;
	struct entry *entry;
};

static uint64_t mix(uint64_t a, uint64_t b)
{
	__uint128_t product = (__uint128_t)a * b;

	return (uint64_t)product ^ (uint64_t)(product >> 64);
}

static inline uint64_t load(const char *bytes, size_t size)
{
	uint64_t word = 0;

	memcpy(&word, bytes, size);
	return word;
}

/* The seed depends on address randomisation, so that nobody can prepare keys that collide. */
static ALWAYS_INLINE uint64_t hash_bytes(const char *bytes, size_t size)
{
	uint64_t seed = (uintptr_t)&mix * GOLDEN, hash = seed + size, first = 0, last = 0;
	const char *end = size ? bytes + size : bytes;

	if (size == 4 || size == 8)
		return mix((size == 4 ? load(bytes, 4) : load(bytes, 8)) ^ seed, GOLDEN);
	for (; end - bytes > 16; bytes += 16)
		hash = mix(load(bytes, 8) ^ seed, load(bytes + 8, 8) ^ hash);
	/* The last bytes are taken in two parts, which may overlap. */
	if (size >= 8) {
		first = load(end - bytes > 8 ? bytes : end - 8, 8);
		last = load(end - 8, 8);
	} else if (size >= 4) {
		first = load(bytes, 4);
		last = load(end - 4, 4);
	} else if (size) {
		first = load(bytes, 1) << 8 | load(bytes + size / 2, 1);
		last = load(end - 1, 1);
	}
	return mix(mix(first ^ seed, last ^ hash), GOLDEN);
}

const void *map_key(const void *value)
{
	return (const char *)value + ((const struct entry *)value - 1)->value_size;
}

size_t map_key_size(const void *value)
{
	return ((const struct entry *)value - 1)->key_size;
}

/* Most keys are an ID or an address, which a call of memcmp() would take far longer to compare. */
static inline bool are_equal(const char *one, const char *other, size_t size)
{
	if (size == 4)
		return load(one, 4) == load(other, 4);
	if (size == 8)
		return load(one, 8) == load(other, 8);
	return !size || !memcmp(one, other, size);
}

/* The key's slot, or the empty one where it belongs. */
static ALWAYS_INLINE struct map_slot *probe(const struct map *map, uint64_t hash, const void *key,
					    size_t size)
{
	struct map_slot *slot;
	size_t i;

	for (i = hash;; i++) {
		slot = &map->slots[i & (map->size - 1)];
		if (!slot->entry || (slot->hash == hash && slot->entry->key_size == size &&
				     are_equal(map_key(slot->entry + 1), key, size)))
			return slot;
	}
}

static ALWAYS_INLINE void *find(const struct map *map, const void *key, size_t key_size)
{
	struct entry *entry = probe(map, hash_bytes(key, key_size), key, key_size)->entry;

	return entry ? entry + 1 : NULL;
}

static NOINLINE void *find_any(const struct map *map, const void *key, size_t key_size)
{
	return find(map, key, key_size);
}

/* An ID and an address each get their own copy of the code, which makes no call. */
void *map_find(const struct map *map, const void *key, size_t key_size)
{
	if (!map->count)
		return NULL;
	if (key_size == 8)
		return find(map, key, 8);
	return key_size == 4 ? find(map, key, 4) : find_any(map, key, key_size);
}

static void enlarge(struct map *map)
{
	size_t size = map->size ? 2 * map->size : 8, i, j;
	struct map_slot *slots = xzalloc(size * sizeof(*slots));

	for (i = 0; i < map->size; i++) {
		if (!map->slots[i].entry)
			continue;
		for (j = map->slots[i].hash; slots[j & (size - 1)].entry;)
			j++;
		slots[j & (size - 1)] = map->slots[i];
	}
	free(map->slots);
	map->slots = slots;
	map->size = size;
}

/* Not by calloc(), which in glibc does not take the blocks that were freed last. */
static struct entry *create_entry(const void *key, size_t key_size, size_t value_size)
{
	struct entry *entry = xrealloc(NULL, sizeof(*entry) + value_size + key_size + 1);
	char *value = (char *)(entry + 1);

	*entry = (struct entry){ key_size, value_size };
	memset(value, 0, value_size);
	if (key_size)
		memcpy(value + value_size, key, key_size);
	value[value_size + key_size] = '\0';
	return entry;
}

static NOINLINE void *get_any(struct map *map, const void *key, size_t key_size, size_t value_size,
			      bool *added)
{
	uint64_t hash = hash_bytes(key, key_size);
	struct map_slot *slot;

	if (2 * map->count >= map->size)
		enlarge(map);
	slot = probe(map, hash, key, key_size);
	if (added)
		*added = !slot->entry;
	if (!slot->entry) {
		slot->hash = hash;
		slot->entry = create_entry(key, key_size, (value_size + 7) & ~7UL);
		map->count++;
	}
	return slot->entry + 1;
}

void *map_get(struct map *map, const void *key, size_t key_size, size_t value_size, bool *added)
{
	void *value = NULL;

	if (map->count && (key_size == 8 || key_size == 4))
		value = key_size == 8 ? find(map, key, 8) : find(map, key, 4);
	if (!value)
		return get_any(map, key, key_size, value_size, added);
	if (added)
		*added = false;
	return value;
}

void map_remove(struct map *map, void *value)
{
	size_t size = map_key_size(value), mask = map->size - 1, hole, i;
	const void *key = map_key(value);

	hole = probe(map, hash_bytes(key, size), key, size) - map->slots;
	free(map->slots[hole].entry);
	/* Entries that were displaced past the hole move back into it. */
	for (i = (hole + 1) & mask; map->slots[i].entry; i = (i + 1) & mask) {
		if (((i - map->slots[i].hash) & mask) >= ((i - hole) & mask)) {
			map->slots[hole] = map->slots[i];
			hole = i;
		}
	}
	map->slots[hole].entry = NULL;
	map->count--;
}

void map_clear(struct map *map)
{
	size_t i;

	for (i = 0; i < map->size; i++)
		free(map->slots[i].entry);
	free(map->slots);
	*map = (struct map){ 0 };
}

void map_rebuild(struct map *map, void (*add)(void *context, const void *value), void *context)
{
	struct map old = *map;
	size_t i;

	*map = (struct map){ xzalloc(old.size * sizeof(*old.slots)), old.size };
	for (i = 0; i < old.size; i++) {
		if (!old.slots[i].entry)
			continue;
		add(context, old.slots[i].entry + 1);
		free(old.slots[i].entry);
	}
	free(old.slots);
}

void *map_next(const struct map *map, size_t *position)
{
	struct entry *entry = NULL;

	while (!entry && *position < map->size)
		entry = map->slots[(*position)++].entry;
	return entry ? entry + 1 : NULL;
}

void *map_sorted(const struct map *map, int (*compare)(const void *, const void *))
{
	void **values = xzalloc(map->count * sizeof(void *));
	size_t position = 0, i;

	for (i = 0; i < map->count; i++)
		values[i] = map_next(map, &position);
	if (compare)
		qsort(values, map->count, sizeof(void *), compare);
	return values;
}

int map_by_string(const void *left, const void *right)
{
	return strcmp(map_key(*(void *const *)left), map_key(*(void *const *)right));
}

int map_by_first_u64(const void *left, const void *right)
{
	return by_first_u64(*(void *const *)left, *(void *const *)right);
}
