// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>

#include "symbolize/name/call_cache.h"
#include "symbolize/name/user.h"

#define MAX_HELD (64U << 20)
#define UNWIND_NODE_SIZE 112
#define ID_ENTRY_SIZE 64
/* With fewer, a churn of short programs would fill the module's table. */
#define FIRST_OFFER_COPIES 16
#define COPIES_FACTOR 4

static void empty_cache(struct call_cache *cache)
{
	struct named_calls *named;
	size_t position = 0;

	while ((named = map_next(&cache->by_calls, &position)))
		stack_put(named->stack);
	map_clear(&cache->by_calls);
	map_clear(&cache->by_id);
	unwind_cache_clear(&cache->unwinds);
	cache->owner->held -= cache->held;
	cache->held = 0;
}

void call_cache_drop(void *data)
{
	struct call_cache *cache = data;

	empty_cache(cache);
	perfmap_clear(&cache->perfmap);
	process_runtimes_deinit(&cache->runtimes, &cache->owner->runtimes);
	free(cache);
}

static void count_held(struct call_cache *cache, size_t size)
{
	cache->held += size;
	cache->owner->held += size;
}

static void empty_all(struct user_stacks *stacks)
{
	struct process *process;
	size_t position = 0;

	while ((process = map_next(&stacks->processes->by_pid, &position)))
		if (process->cache)
			empty_cache(process->cache);
}

struct call_cache *call_cache_get(struct user_stacks *stacks, struct process *process)
{
	struct call_cache *cache = process->cache ?: xzalloc(sizeof(*cache));

	process->cache = cache;
	cache->owner = stacks;
	if (stacks->held > MAX_HELD)
		empty_all(stacks);
	if (process_runtimes_update(&cache->runtimes, &stacks->runtimes, process) ||
	    cache->process_changes != process->changes)
		empty_cache(cache);
	cache->process_changes = process->changes;
	return cache;
}

static struct named_calls *find_call_list(struct user_stacks *stacks, struct process *process)
{
	struct call_cache *cache = process->cache;
	const struct call_list *list = &stacks->list;
	struct named_calls *named;
	bool added;

	named = map_get(&cache->by_calls, list, call_list_size(list), sizeof(*named), &added);
	if (added) {
		named->generated = call_list_has_jit_code(list, &stacks->processes->binaries,
							  process);
		count_held(cache, call_list_size(list) + (list->count + 2) * sizeof(struct frame));
	}
	return named;
}

/* Generated code can be freed, and other code put in its place. That empties the cache. */
static bool is_current(struct call_cache *cache, const struct call_list *list)
{
	if (jit_is_current(cache->runtimes.jit_runtime, list))
		return true;
	empty_cache(cache);
	return false;
}

static void unwind(struct user_stacks *stacks, struct process *process, struct snapshot *snapshot)
{
	const struct call_cache *cache = process->cache;

	stacks->unwinds++;
	free(snapshot->log);
	*snapshot = (struct snapshot){ snapshot->regs, snapshot->copy, snapshot->word_size };
	unwind_snapshot(&stacks->list, &stacks->processes->binaries, process, snapshot,
			stacks->use_tables, cache->runtimes.jit_runtime);
}

static bool is_relocatable(const struct user_stacks *stacks, const struct process *process,
			   const struct snapshot *snapshot)
{
	return stacks->use_tables && !stacks->list.truncation &&
	       !process_mapping(process, snapshot->copy.address);
}

/*
 * A stack that keeps coming as a copy is offered to the module. Threads can have it at different places
 * in a page, so it is offered again, ever more rarely. A stack with JIT code is not offered:
 * the same address can later hold another method.
 */
static void count_copy(struct user_stacks *stacks, struct process *process,
		       struct named_calls *named, const struct decoded *record)
{
	struct snapshot snapshot = { record->regs, record->copy, sizeof(uint64_t) };
	const struct call_list *list = map_key(named);
	const struct call_cache *cache = process->cache;

	if (!stacks->known.sink.give || list->truncation || cache->runtimes.jit_runtime ||
	    record->sample || record->running || record->regs->flags & OFFCPU_REGS_32BIT)
		return;
	if (!named->offer_at || named->generation != stacks->known.generation) {
		named->generation = stacks->known.generation;
		named->copies = 0;
		named->offer_at = FIRST_OFFER_COPIES;
	}
	if (++named->copies < named->offer_at)
		return;
	named->offer_at *= COPIES_FACTOR;
	unwind(stacks, process, &snapshot);
	if (is_relocatable(stacks, process, &snapshot))
		known_stacks_offer(&stacks->known, &snapshot, record->header->time_ns);
	free(snapshot.log);
}

static struct named_calls *find_snapshot(struct user_stacks *stacks, struct process *process,
					 const struct decoded *record)
{
	struct snapshot snapshot = { .regs = record->regs, .copy = record->copy };
	struct call_cache *cache = process->cache;
	struct named_calls *named;
	size_t nodes;

	snapshot.word_size = record->regs->flags & OFFCPU_REGS_32BIT ? 4 : 8;
	jit_set_time(cache->runtimes.jit_runtime, stacks->round, record->header->time_ns);
	named = unwind_cache_find(&cache->unwinds, &snapshot);
	if (named && is_current(cache, map_key(named)))
		return named;
	unwind(stacks, process, &snapshot);
	/* The second time, all is read anew. */
	if (!is_current(cache, &stacks->list))
		unwind(stacks, process, &snapshot);
	named = find_call_list(stacks, process);
	nodes = cache->unwinds.nodes.count;
	/*
	 * What a runtime lacked now, it may have in the next round. Most stacks of a running thread
	 * never come again, so those are added at their second time, when they have a name.
	 */
	if (stacks->list.truncation != TRUNCATED_RUNTIME &&
	    (named->stack || !(record->running || record->sample)))
		unwind_cache_add(&cache->unwinds, &snapshot,
				 is_relocatable(stacks, process, &snapshot), named);
	count_held(cache, (cache->unwinds.nodes.count - nodes) * UNWIND_NODE_SIZE);
	free(snapshot.log);
	return named;
}

/* Unwinds it into stacks->list. Some steps guess when a word is absent. */
static bool lacks_a_word(struct user_stacks *stacks, struct process *process,
			 const struct decoded *rebuilt)
{
	struct snapshot snapshot = { rebuilt->regs, rebuilt->copy, sizeof(uint64_t) };
	bool lacks = false;
	size_t i;

	unwind(stacks, process, &snapshot);
	for (i = 0; i < snapshot.logged; i++)
		lacks |= read_has_failed(snapshot.log[i].value);
	free(snapshot.log);
	return lacks;
}

static struct named_calls *cut_short(struct user_stacks *stacks, struct process *process,
				     uint32_t count)
{
	stacks->list.truncation = stacks->list.truncation ?: TRUNCATED_MEMORY;
	stacks->list.count = min_u64(stacks->list.count, count);
	return find_call_list(stacks, process);
}

/* Other mappings can need words that the module has not compared. Then only the PC is sure. */
static struct named_calls *find_known(struct user_stacks *stacks, struct process *process,
				      const struct decoded *record)
{
	const uint32_t *id = &record->stack_id->id;
	struct call_cache *cache = process->cache;
	struct named_calls **kept = map_find(&cache->by_id, id, sizeof(*id)), *named;
	struct decoded rebuilt;

	if (kept)
		return *kept;
	rebuilt = *record;
	stacks->list.truncation = NOT_TRUNCATED;
	if (!known_stacks_rebuild(&stacks->known, &rebuilt))
		return cut_short(stacks, process, 0);
	named = find_snapshot(stacks, process, &rebuilt);
	if (lacks_a_word(stacks, process, &rebuilt)) {
		if (stacks->list.truncation != TRUNCATED_UNMAPPED)
			known_stacks_forget(&stacks->known, record->header->time_ns);
		return cut_short(stacks, process, 1);
	}
	if (!stacks->list.truncation && !cache->runtimes.jit_runtime) {
		*(struct named_calls **)map_get(&cache->by_id, id, sizeof(*id), sizeof(void *),
						NULL) = named;
		count_held(cache, ID_ENTRY_SIZE);
	}
	return named;
}

/* A call list that is in the cache has been checked against the mappings already. */
static struct named_calls *find_calls(struct user_stacks *stacks, struct process *process,
				      const struct calls *calls)
{
	struct call_cache *cache = process->cache;
	struct named_calls *named;

	call_list_from_record(&stacks->list, calls);
	named = map_find(&cache->by_calls, &stacks->list, call_list_size(&stacks->list));
	if (named)
		return named;
	call_list_keep_mapped(&stacks->list, process);
	return find_call_list(stacks, process);
}

struct named_calls *call_cache_find(struct user_stacks *stacks, struct process *process,
				    const struct decoded *record)
{
	struct named_calls *named;

	call_cache_get(stacks, process);
	if (record->stack_id)
		return find_known(stacks, process, record);
	if (!record->regs)
		return find_calls(stacks, process, &record->user);
	if (record->copy.bytes) {
		named = find_snapshot(stacks, process, record);
		count_copy(stacks, process, named, record);
		return named;
	}
	stacks->list.truncation = TRUNCATED_MOVED;
	stacks->list.count = 1;
	stacks->list.calls[0] = record->regs->reg[USER_PC] | CALL_EXACT;
	return find_call_list(stacks, process);
}
