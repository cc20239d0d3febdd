/* SPDX-License-Identifier: GPL-2.0 */
/* Reads a thread's name and its lock from the Java heap, in which the collector may be moving them. */
#ifndef SYMBOLIZE_HOTSPOT_HEAP_H
#define SYMBOLIZE_HOTSPOT_HEAP_H

#include "symbolize/hotspot/structs.h"

/* A zeroed one is filled in when it is first used. */
struct java_heap {
	bool has_narrow_oops;
	bool has_narrow_classes;
	bool has_compact_headers;
	/* Offsets of fields, or 0. */
	uint32_t thread_name, park_blocker, native_thread, string_value, string_coder;
};

/* The name of a JavaThread, interned, or NULL. */
const char *java_heap_thread_name(struct java_heap *heap, const struct jvm *jvm, uint64_t thread);
/* The JavaThread that owns the lock of java.util.concurrent on which @thread is parked, or 0. The caller checks it. */
uint64_t java_heap_park_owner(struct java_heap *heap, const struct jvm *jvm, uint64_t thread);

#endif
