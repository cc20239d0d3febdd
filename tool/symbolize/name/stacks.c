// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>

#include "symbolize/maps/copied_code.h"
#include "symbolize/name/call_cache.h"
#include "symbolize/name/user.h"

/* Returns NULL for an index that has no runtime. */
static struct runtime *get_runtime(const struct call_cache *cache, size_t index)
{
	struct runtime *runtime = cache ? cache->runtimes.items[index] : NULL;

	if (runtime)
		remote_set_round(&runtime->remote, cache->owner->round);
	return runtime;
}

static struct stack *get_stack(struct user_stacks *stacks, struct process *process,
			       struct named_calls *named)
{
	const struct call_list *list = map_key(named);
	struct call_cache *cache = process->cache;

	stacks->last_may_change = named->generated || list->truncation;
	if (named->generated && cache->perfmap_round != stacks->round) {
		cache->perfmap_round = stacks->round;
		cache->perfmap_changes += perfmap_update(&cache->perfmap, process);
	}
	if (!named->stack ||
	    (named->generated && named->perfmap_changes != cache->perfmap_changes)) {
		stack_put(named->stack);
		named->stack = name_calls(list, &stacks->processes->binaries, process,
					  &cache->perfmap, cache->runtimes.jit_runtime);
		named->perfmap_changes = cache->perfmap_changes;
	}
	return named->stack;
}

/* Returns whether a call in anonymous memory has turned out to be in a copy of a file's code. */
static bool find_copied_code(struct user_stacks *stacks, struct process *process,
			     struct named_calls *named)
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
	struct named_calls *named = call_cache_find(stacks, process, record);

	while (find_copied_code(stacks, process, named))
		named = call_cache_find(stacks, process, record);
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
	struct named_calls *named;

	if (!parent || !mappings_are_shared(&parent->code, &process->code) ||
	    process_has_runtime(&call_cache_get(stacks, parent)->runtimes))
		return NULL;
	named = call_cache_find(stacks, parent, record);
	if (named->generated)
		return NULL;
	return get_stack(stacks, parent, named);
}

static struct stack *add_runtimes_frames(struct user_stacks *stacks, struct process *process,
					 const struct decoded *record, struct stack *stack)
{
	struct runtime *runtime;
	size_t i;

	for (i = 0; i < NR_RUNTIME_TYPES; i++) {
		runtime = get_runtime(process->cache, i);
		if (runtime && runtime->type->ops.add_frames)
			stack = runtime->type->ops.add_frames(runtime, record, stack);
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
	     processes_refresh(stacks->processes, process)) ||
	    nr_read != stacks->processes->binaries.nr_read)
		stack = find_stack(stacks, process, record);
	return stacks->runtimes.count ? add_runtimes_frames(stacks, process, record, stack) : stack;
}

static const struct call_cache *find_cache(struct user_stacks *stacks, uint32_t pid)
{
	const struct process *process = processes_find(stacks->processes, pid);

	return process ? process->cache : NULL;
}

const char *user_stacks_find_lock(struct user_stacks *stacks, struct event *event,
				  const struct decoded *record)
{
	const struct call_cache *cache = find_cache(stacks, event->task.pid);
	struct runtime *runtime;
	const char *name = NULL;
	size_t i;

	for (i = 0; i < NR_RUNTIME_TYPES && !name; i++) {
		runtime = get_runtime(cache, i);
		if (runtime && runtime->type->ops.find_lock)
			name = runtime->type->ops.find_lock(runtime, event, record);
	}
	return name;
}

void user_stacks_name_thread(struct user_stacks *stacks, struct task *task)
{
	const struct call_cache *cache = task->comm ? find_cache(stacks, task->pid) : NULL;
	struct runtime *runtime;
	size_t i;

	for (i = 0; i < NR_RUNTIME_TYPES; i++) {
		runtime = get_runtime(cache, i);
		if (runtime && runtime->type->ops.name_thread)
			runtime->type->ops.name_thread(runtime, task);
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
			call_cache_get(stacks, process);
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
	processes->drop_cache = call_cache_drop;
}
