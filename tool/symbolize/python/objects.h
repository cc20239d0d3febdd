/* SPDX-License-Identifier: GPL-2.0 */
/* Reads the objects of a running CPython, from 3.8 on. Any of them may be damaged or freed. */
#ifndef SYMBOLIZE_PYTHON_OBJECTS_H
#define SYMBOLIZE_PYTHON_OBJECTS_H

#include "symbolize/python/version.h"
#include "symbolize/runtime/remote.h"

struct python_heap {
	struct remote *remote;
	const struct python_version *version;
};

/* Whether the name of its type fits @glob. */
bool python_has_type(const struct python_heap *heap, uint64_t object, const char *glob);
/* The value for a key of ASCII, or 0. It is slow. */
uint64_t python_dict_find(const struct python_heap *heap, uint64_t dict, const char *key);
/* The first attribute of an instance whose type fits @glob, or 0. That needs none of its class's keys. */
uint64_t python_attribute_of_type(const struct python_heap *heap, uint64_t instance,
				  const char *glob);
/* What the weak references in a set refer to, in an array to free. */
uint64_t *python_weak_members(const struct python_heap *heap, uint64_t set, size_t *count);

#endif
