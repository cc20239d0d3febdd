// SPDX-License-Identifier: GPL-2.0
/* Makes the stacks and paths of a profile. */
#include <stdlib.h>
#include <string.h>

#include "profile.h"
#include "util/map.h"

struct stack empty_stack;

struct stack *stack_create(const struct frame *frames, size_t count, enum cut cut)
{
	struct stack *stack = xzalloc(sizeof(*stack) + count * sizeof(*frames));

	stack->cut = cut;
	stack->count = count;
	if (count)
		memcpy(stack->frames, frames, count * sizeof(*frames));
	return stack;
}

const struct path *stack_path(struct stack *stack)
{
	static struct map paths[2];
	bool truncated = stack->cut != CUT_NONE;
	const char **names;
	struct path *path;
	size_t i;

	if (stack->path)
		return stack->path;
	names = xzalloc(stack->count * sizeof(*names));
	for (i = 0; i < stack->count; i++)
		names[i] = stack->frames[i].name;
	path = map_get(&paths[truncated], names, stack->count * sizeof(*names), sizeof(*path),
		       NULL);
	free(names);
	path->count = stack->count;
	path->names = map_key(path);
	path->truncated = truncated;
	stack->path = path;
	return path;
}

void task_from_record(struct task *task, const struct offcpu_task *raw)
{
	task->pid = raw->pid;
	task->tid = raw->tid;
	task->comm = intern_n(raw->comm, strnlen(raw->comm, sizeof(raw->comm)));
}

const char *state_name(enum offcpu_state state)
{
	static const char *const names[OFFCPU_NR_STATES] = { "R", "S", "D", "IO", "T", "I" };

	return names[state];
}

const char *waker_kind_name(enum offcpu_waker_kind kind)
{
	static const char *const names[] = { "unknown", "task", "softirq", "hardirq" };

	return names[kind];
}

void totals_add(struct offcpu_totals *sum, const struct offcpu_totals *more)
{
	sum->traced_ns += more->traced_ns;
	sum->oncpu_ns += more->oncpu_ns;
	sum->sleep_ns += more->sleep_ns;
	sum->runq_ns += more->runq_ns;
	sum->filtered_ns += more->filtered_ns;
	sum->dropped_ns += more->dropped_ns;
	sum->lost_ns += more->lost_ns;
	sum->waits += more->waits;
}
