// SPDX-License-Identifier: GPL-2.0
/* Each process has a cache of its stacks, which goes when its addresses change their meaning. */
#include <stdlib.h>

#include "symbolize/maps/copied_code.h"
#include "symbolize/name/stacks.h"
#include "symbolize/name/user.h"
#include "symbolize/unwind/cache.h"

#define MAX_HELD (64U << 20)
#define UNWIND_NODE_SIZE 112
#define ID_ENTRY_SIZE 64
/* With fewer, a churn of short programs would fill the module's table. */
#define FIRST_OFFER_COPIES 16
#define COPIES_FACTOR 4

struct named {
	struct stack *stack;
	bool generated; /* it has frames from the perf map */
	uint64_t perfmap_changes; /* when it was named */
	/* How often it has come as a copy, in that generation of known stacks. */
	uint64_t copies;
	uint64_t offer_at;
	uint32_t generation;
};

struct cache {
	struct user_stacks *owner;
	uint64_t process_changes;
	struct unwind_cache unwinds; /* snapshot to struct named */
	struct map by_calls;
	struct map by_id; /* of known stacks: pointers to struct named */
	size_t held;
	struct perfmap perfmap;
	uint64_t perfmap_round;
	uint64_t perfmap_changes;
	struct process_runtimes runtimes;
};

static void empty_cache(struct cache *cache)
{
	struct named *named;
	size_t position = 0;

	while ((named = map_next(&cache->by_calls, &position)))
		stack_put(named->stack);
	map_clear(&cache->by_calls);
	map_clear(&cache->by_id);
	unwind_cache_clear(&cache->unwinds);
	cache->owner->held -= cache->held;
	cache->held = 0;
}

static void drop_cache(void *data)
{
	struct cache *cache = data;

	empty_cache(cache);
	perfmap_clear(&cache->perfmap);
	process_runtimes_deinit(&cache->runtimes, &cache->owner->runtimes);
	free(cache);
}

static void count_held(struct cache *cache, size_t size)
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

static struct cache *get_cache(struct user_stacks *stacks, struct process *process)
{
	struct cache *cache = process->cache ?: xzalloc(sizeof(*cache));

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

static struct named *find_call_list(struct user_stacks *stacks, struct process *process)
{
	struct cache *cache = process->cache;
	const struct call_list *list = &stacks->list;
	struct named *named;
	bool added;

	named = map_get(&cache->by_calls, list, call_list_size(list), sizeof(*named), &added);
	if (added) {
		named->generated = call_list_has_jit_code(list, &stacks->processes->binaries,
							  process);
		count_held(cache, call_list_size(list) + (list->count + 2) * sizeof(struct frame));
	}
	return named;
}

/* Returns NULL for an index that has no runtime. */
static struct runtime *get_runtime(const struct cache *cache, size_t index)
{
	struct runtime *runtime = cache ? cache->runtimes.items[index] : NULL;

	if (runtime)
		remote_set_round(&runtime->remote, cache->owner->round);
	return runtime;
}

/* Generated code can be freed, and other code put in its place. That empties the cache. */
static bool is_current(struct cache *cache, const struct call_list *list)
{
	struct runtime *generator = cache->runtimes.generator;

	if (!generator || generator->type->is_current(generator, list))
		return true;
	empty_cache(cache);
	return false;
}

static void unwind(struct user_stacks *stacks, struct process *process, struct snapshot *snapshot)
{
	const struct cache *cache = process->cache;

	stacks->unwinds++;
	free(snapshot->log);
	*snapshot = (struct snapshot){ snapshot->regs, snapshot->copy, snapshot->word_size };
	unwind_snapshot(&stacks->list, &stacks->processes->binaries, process, snapshot,
			stacks->use_tables, cache->runtimes.generator);
}

static bool is_relocatable(const struct user_stacks *stacks, const struct process *process,
			   const struct snapshot *snapshot)
{
	return stacks->use_tables && !stacks->list.truncation &&
	       !process_mapping(process, snapshot->copy.address);
}

/*
 * A stack that keeps coming as a copy is offered to the module. Threads can have it at different places
 * in a page, so it is offered again, ever more rarely. What a generator's code is, no word shows.
 */
static void count_copy(struct user_stacks *stacks, struct process *process, struct named *named,
		       const struct decoded *record)
{
	struct snapshot snapshot = { record->regs, record->copy, sizeof(uint64_t) };
	const struct call_list *list = map_key(named);
	const struct cache *cache = process->cache;

	if (!stacks->known.sink.give || list->truncation || cache->runtimes.generator ||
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

static struct named *find_snapshot(struct user_stacks *stacks, struct process *process,
				   const struct decoded *record)
{
	struct snapshot snapshot = { .regs = record->regs, .copy = record->copy };
	struct cache *cache = process->cache;
	struct named *named;
	size_t nodes;

	snapshot.word_size = record->regs->flags & OFFCPU_REGS_32BIT ? 4 : 8;
	if (cache->runtimes.generator) {
		remote_set_round(&cache->runtimes.generator->remote, stacks->round);
		cache->runtimes.generator->time_ns = record->header->time_ns;
	}
	named = unwind_cache_find(&cache->unwinds, &snapshot);
	if (named && is_current(cache, map_key(named)))
		return named;
	unwind(stacks, process, &snapshot);
	/* The second time, all is read anew. */
	if (!is_current(cache, &stacks->list))
		unwind(stacks, process, &snapshot);
	named = find_call_list(stacks, process);
	nodes = cache->unwinds.nodes.count;
	/* What a runtime lacked now, it may have in the next round. */
	if (stacks->list.truncation != TRUNCATED_RUNTIME)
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

static struct named *cut_short(struct user_stacks *stacks, struct process *process, uint32_t count)
{
	stacks->list.truncation = stacks->list.truncation ?: TRUNCATED_MEMORY;
	stacks->list.count = min_u64(stacks->list.count, count);
	return find_call_list(stacks, process);
}

/* Other mappings can need words that the module has not compared. Then only the PC is sure. */
static struct named *find_known(struct user_stacks *stacks, struct process *process,
				const struct decoded *record)
{
	const uint32_t *id = &record->stack_id->id;
	struct cache *cache = process->cache;
	struct named **kept = map_find(&cache->by_id, id, sizeof(*id)), *named;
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
	if (!stacks->list.truncation && !cache->runtimes.generator) {
		*(struct named **)map_get(&cache->by_id, id, sizeof(*id), sizeof(void *),
					  NULL) = named;
		count_held(cache, ID_ENTRY_SIZE);
	}
	return named;
}

/* A call list that is in the cache has been checked against the mappings already. */
static struct named *find_calls(struct user_stacks *stacks, struct process *process,
				const struct calls *calls)
{
	struct cache *cache = process->cache;
	struct named *named;

	call_list_from_record(&stacks->list, calls);
	named = map_find(&cache->by_calls, &stacks->list, call_list_size(&stacks->list));
	if (named)
		return named;
	call_list_keep_mapped(&stacks->list, process);
	return find_call_list(stacks, process);
}

static struct named *find_named(struct user_stacks *stacks, struct process *process,
				const struct decoded *record)
{
	struct named *named;

	get_cache(stacks, process);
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

static struct stack *get_stack(struct user_stacks *stacks, struct process *process,
			       struct named *named)
{
	struct cache *cache = process->cache;

	if (named->generated && cache->perfmap_round != stacks->round) {
		cache->perfmap_round = stacks->round;
		cache->perfmap_changes += perfmap_update(&cache->perfmap, process);
	}
	if (!named->stack ||
	    (named->generated && named->perfmap_changes != cache->perfmap_changes)) {
		stack_put(named->stack);
		named->stack = name_calls(map_key(named), &stacks->processes->binaries, process,
					  &cache->perfmap, cache->runtimes.generator);
		named->perfmap_changes = cache->perfmap_changes;
	}
	return named->stack;
}

/* Returns whether a call in anonymous memory has turned out to be in a copy of a file's code. */
static bool find_copied_code(struct user_stacks *stacks, struct process *process,
			     struct named *named)
{
	const struct call_list *list = map_key(named);
	size_t i;

	if (!named->generated || named->stack)
		return false;
	for (i = 0; i < list->count; i++)
		if (process_find_copied_code(stacks->processes, process, call_site(list->calls[i])))
			return true;
	return false;
}

static struct stack *find_stack(struct user_stacks *stacks, struct process *process,
				const struct decoded *record)
{
	struct named *named = find_named(stacks, process, record);

	while (find_copied_code(stacks, process, named))
		named = find_named(stacks, process, record);
	stacks->last_may_change = named->generated ||
				  ((const struct call_list *)map_key(named))->truncation;
	return get_stack(stacks, process, named);
}

/*
 * A forked child has its parent's code until one of them maps more, so the parent's cache serves both.
 * Returns NULL for a stack that needs a runtime or a perf map, which each process has for itself.
 */
static struct stack *find_in_parent(struct user_stacks *stacks, const struct process *process,
				    const struct decoded *record)
{
	struct process *parent = processes_find(stacks->processes, process->parent_pid);
	struct named *named;

	if (!parent || !mappings_are_shared(&parent->code, &process->code) ||
	    process_has_runtime(&get_cache(stacks, parent)->runtimes))
		return NULL;
	named = find_named(stacks, parent, record);
	if (named->generated)
		return NULL;
	stacks->last_may_change = ((const struct call_list *)map_key(named))->truncation;
	return get_stack(stacks, parent, named);
}

static struct stack *add_runtimes_frames(struct user_stacks *stacks, struct process *process,
					 const struct decoded *record, struct stack *stack)
{
	struct runtime *runtime;
	size_t i;

	for (i = 0; i < NR_RUNTIME_TYPES; i++) {
		runtime = get_runtime(process->cache, i);
		if (runtime && runtime->type->add_frames)
			stack = runtime->type->add_frames(runtime, record, stack);
	}
	return stack;
}

struct stack *user_stack(struct user_stacks *stacks, const struct decoded *record)
{
	struct process *process;
	uint64_t nr_read = stacks->processes->binaries.nr_read;
	bool is_walked = !record->regs && !record->stack_id;
	struct stack *stack;

	if (record->walked.header)
		runtimes_take_record(&stacks->runtimes, record);
	if (is_walked && !record->user.count)
		return &empty_stack;
	process = processes_get(stacks->processes, record->header);
	stack = find_in_parent(stacks, process, record) ?: find_stack(stacks, process, record);
	/* A file that this stack has had read may be a runtime. */
	if (((stack->truncation == TRUNCATED_UNMAPPED || is_walked) &&
	     processes_refresh(stacks->processes, process, record->header->task.tid)) ||
	    nr_read != stacks->processes->binaries.nr_read)
		stack = find_stack(stacks, process, record);
	return stacks->runtimes.count ? add_runtimes_frames(stacks, process, record, stack) : stack;
}

static const struct cache *find_cache(struct user_stacks *stacks, uint32_t pid)
{
	const struct process *process = processes_find(stacks->processes, pid);

	return process ? process->cache : NULL;
}

const char *user_stacks_find_lock(struct user_stacks *stacks, struct event *event,
				  const struct decoded *record)
{
	const struct cache *cache = find_cache(stacks, event->task.pid);
	struct runtime *runtime;
	const char *name = NULL;
	size_t i;

	for (i = 0; i < NR_RUNTIME_TYPES && !name; i++) {
		runtime = get_runtime(cache, i);
		if (runtime && runtime->type->find_lock)
			name = runtime->type->find_lock(runtime, event, record);
	}
	return name;
}

void user_stacks_name_thread(struct user_stacks *stacks, struct task *task)
{
	const struct cache *cache = task->comm ? find_cache(stacks, task->pid) : NULL;
	struct runtime *runtime;
	size_t i;

	for (i = 0; i < NR_RUNTIME_TYPES; i++) {
		runtime = get_runtime(cache, i);
		if (runtime && runtime->type->name_thread)
			runtime->type->name_thread(runtime, task);
	}
}

static void on_code(void *context, const struct process *process, struct binary *binary)
{
	struct user_stacks *stacks = context;

	binary->is_likely_runtime = runtime_is_likely(binary->path);
	if (binary->is_likely_runtime)
		*APPEND(stacks->unprepared.items, stacks->unprepared.count) = process->pid;
}

void user_stacks_use_runtimes(struct user_stacks *stacks, struct walk_sink sink)
{
	runtimes_init(&stacks->runtimes, &stacks->processes->binaries, sink);
	stacks->processes->on_code = on_code;
	stacks->processes->context = stacks;
}

void user_stacks_prepare(struct user_stacks *stacks)
{
	struct process *process;
	size_t i;

	for (i = 0; i < stacks->unprepared.count; i++) {
		process = processes_find(stacks->processes, stacks->unprepared.items[i]);
		if (process && !process->exiting)
			get_cache(stacks, process);
	}
	free(stacks->unprepared.items);
	stacks->unprepared = (struct ids){ 0 };
	runtimes_poll(&stacks->runtimes, stacks->round);
}

void user_stacks_deinit(struct user_stacks *stacks)
{
	runtimes_deinit(&stacks->runtimes);
	known_stacks_deinit(&stacks->known);
	free(stacks->unprepared.items);
}

void user_stacks_init(struct user_stacks *stacks, struct processes *processes, bool use_tables)
{
	stacks->processes = processes;
	stacks->use_tables = use_tables;
	stacks->round = 1;
	processes->drop_cache = drop_cache;
}
