// SPDX-License-Identifier: GPL-2.0
#include <fnmatch.h>
#include <stdlib.h>

#include "symbolize/python/objects.h"

#define TYPE_AT 8
#define TYPE_NAME_AT 24
#define TYPE_DICT_OFFSET_AT 288
#define DICT_KEYS_AT 32
#define DICT_VALUES_AT 40
#define SET_MASK_AT 32
#define SET_TABLE_AT 40
#define REFERENT_AT 16

#define MAX_ENTRIES 16384
#define MAX_SET_SLOTS (1U << 20)
#define MAX_ATTRIBUTES 32

/* Each ends in its key and its value. */
struct entries {
	uint64_t first_key, count, size;
};

bool python_has_type(const struct python_heap *heap, uint64_t object, const char *glob)
{
	struct remote *remote = heap->remote;
	uint64_t type = object > UINT16_MAX && !(object % 8) ?
				remote_word(remote, object + TYPE_AT) :
				0;
	char name[64];

	return type > UINT16_MAX && !(type % 8) &&
	       !fnmatch(glob,
			remote_string(remote, remote_word(remote, type + TYPE_NAME_AT), name,
				      sizeof(name)),
			0);
}

static struct entries entries_of(const struct python_heap *heap, uint64_t dict)
{
	struct remote *remote = heap->remote;
	uint64_t keys = remote_word(remote, dict + DICT_KEYS_AT), slots;
	bool has_hashes;

	if (heap->version->number < 311) {
		slots = remote_word(remote, keys + 8);
		return (struct entries){ keys + 48 +
						 slots * (slots <= 0xff	  ? 1 :
							  slots <= 0xffff ? 2 :
									    4),
					 min_u64(remote_word(remote, keys + 32), MAX_ENTRIES), 24 };
	}
	has_hashes = !remote_number(remote, keys + 10, 1);
	return (struct entries){ keys + 32 + (1ULL << (remote_number(remote, keys + 9, 1) & 31)) +
					 (has_hashes ? 8 : 0),
				 min_u64(remote_word(remote, keys + 24), MAX_ENTRIES),
				 has_hashes ? 24 : 16 };
}

uint64_t python_dict_find(const struct python_heap *heap, uint64_t dict, const char *key)
{
	const struct offcpu_walk_string *layout = &heap->version->walk.text;
	struct entries entries = entries_of(heap, dict);
	struct remote *remote = heap->remote;
	uint64_t entry, string, i;
	char text[32];

	for (i = 0; i < entries.count && !remote->is_lost; i++) {
		entry = entries.first_key + i * entries.size;
		string = remote_word(remote, entry);
		if (string && remote_word(remote, string + layout->length) == strlen(key) &&
		    !strcmp(remote_string(remote, string + layout->data, text, sizeof(text)), key))
			return remote_word(remote, entry + 8);
	}
	return 0;
}

/* An instance has a dict, or from 3.11 perhaps only an array of values. */
static struct entries values_of(const struct python_heap *heap, uint64_t instance)
{
	unsigned int number = heap->version->number, header = number >= 313 ? 8 : 0;
	struct remote *remote = heap->remote;
	uint64_t dict = remote_word(remote, instance - 24), values;
	struct entries entries;

	if (number < 311)
		dict = remote_word(remote,
				   instance + remote_word(remote,
							  remote_word(remote, instance + TYPE_AT) +
								  TYPE_DICT_OFFSET_AT));
	if (number == 312 && dict % 2)
		values = dict + 1;
	else if (dict)
		values = remote_word(remote, dict + DICT_VALUES_AT);
	else
		values = number == 311 ? remote_word(remote, instance - 32) : instance + 16;
	if (values)
		return (struct entries){ values + header - 8, MAX_ATTRIBUTES, 8 };
	entries = entries_of(heap, dict);
	entries.count = min_u64(entries.count, MAX_ATTRIBUTES);
	return entries;
}

uint64_t python_attribute_of_type(const struct python_heap *heap, uint64_t instance,
				  const char *glob)
{
	struct entries values = instance ? values_of(heap, instance) : (struct entries){ 0 };
	uint64_t value, i;

	for (i = 0; i < values.count; i++) {
		value = remote_word(heap->remote, values.first_key + i * values.size + 8);
		if (python_has_type(heap, value, glob))
			return value;
	}
	return 0;
}

/* A slot has a key and its hash, which is -1 once the key has been removed. */
uint64_t *python_weak_members(const struct python_heap *heap, uint64_t set, size_t *count)
{
	uint64_t mask = remote_word(heap->remote, set + SET_MASK_AT), slot[2], *members = NULL, i;
	uint64_t table = remote_word(heap->remote, set + SET_TABLE_AT);

	*count = 0;
	for (i = 0; mask < MAX_SET_SLOTS && i <= mask &&
		    remote_read(heap->remote, table + i * sizeof(slot), slot, sizeof(slot));
	     i++)
		if (slot[0] && slot[1] != UINT64_MAX)
			*APPEND(members, *count) = remote_word(heap->remote, slot[0] + REFERENT_AT);
	return members;
}
