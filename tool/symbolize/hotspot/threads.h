/* SPDX-License-Identifier: GPL-2.0 */
/* The names of Java threads, of which the kernel has 15 bytes, or on JDK 8 nothing. */
#ifndef SYMBOLIZE_HOTSPOT_THREADS_H
#define SYMBOLIZE_HOTSPOT_THREADS_H

#include "symbolize/hotspot/heap.h"

/* A zeroed one knows none. */
struct java_threads {
	struct java_heap heap;
	struct map by_tid;
	unsigned int sweeps; /* names_sweeps, when by_tid was last used */
	struct map listed; /* each JavaThread, by its ID in the JVM's own namespace */
	uint64_t listed_round;
};

/* The whole name of @task, or NULL. It is interned. */
const char *java_thread_name(struct java_threads *threads, const struct jvm *jvm,
			     const struct task *task);
/* The member listed, as of this round. */
const struct map *java_threads_list(struct java_threads *threads, const struct jvm *jvm);
/* The ID of a JavaThread, in the JVM's own namespace. */
uint32_t java_thread_id(const struct jvm *jvm, uint64_t thread);
void java_threads_deinit(struct java_threads *threads);

#endif
