/* SPDX-License-Identifier: GPL-2.0 */
/* Each process has a cache of its call lists, which goes when its addresses change their meaning. */
#ifndef SYMBOLIZE_NAME_CALL_CACHE_H
#define SYMBOLIZE_NAME_CALL_CACHE_H

#include "symbolize/name/perfmap.h"
#include "symbolize/name/stacks.h"
#include "symbolize/unwind/cache.h"

/* Its key in the cache is its struct call_list. */
struct named_calls {
	struct stack *stack;
	bool generated; /* it has frames from the perf map */
	uint64_t perfmap_changes; /* when it was named */
	/* How often it has come as a copy, in that generation of known stacks. */
	uint64_t copies;
	uint64_t offer_at;
	uint32_t generation;
};

struct call_cache {
	struct user_stacks *owner;
	uint64_t process_changes;
	struct unwind_cache unwinds; /* snapshot to struct named_calls */
	struct map by_calls;
	struct map by_id; /* of known stacks: pointers to struct named_calls */
	size_t held;
	struct perfmap perfmap;
	uint64_t perfmap_round;
	uint64_t perfmap_changes;
	struct process_runtimes runtimes;
};

/* Creates the cache, or empties it if it is out of date. */
struct call_cache *call_cache_get(struct user_stacks *stacks, struct process *process);
/* Unwinds the record's stack unless the cache has it. The result lasts until the cache is emptied. */
struct named_calls *call_cache_find(struct user_stacks *stacks, struct process *process,
				    const struct decoded *record);
void call_cache_drop(void *data);

#endif
