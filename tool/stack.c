// SPDX-License-Identifier: GPL-2.0
/* Makes stacks, and keeps one copy of each path and shape. */
#include <stdlib.h>
#include <string.h>

#include "stack.h"
#include "util/map.h"

struct stack empty_stack = { .holders = 1 };

/* Each for whole stacks, and for truncated ones. */
static struct map paths[2], shapes[2];
static uint64_t generation;

bool frame_is_system(const struct frame *frame)
{
	static const char *const files[] = {
		"libc.so",   "libc-2", "libpthread", "librt",  "ld-",
		"libstdc++", "libc++", "libgcc",     "libaio", "[vdso]",
	};
	static const char *const names[] = { "std::",	 "core::",  "runtime.",
					     "syscall.", "__libc_", "__GI_" };
	const char *file = base_name(frame->dso);
	size_t i;

	for (i = 0; i < ARRAY_SIZE(files); i++)
		if (starts_with(file, files[i]))
			return true;
	for (i = 0; i < ARRAY_SIZE(names); i++)
		if (starts_with(frame->name, names[i]))
			return true;
	return false;
}

struct stack *stack_create(const struct frame *frames, size_t count, enum cut cut)
{
	struct stack *stack = xzalloc(sizeof(*stack) + count * sizeof(*frames));
	static uint64_t serial;

	stack->serial = ++serial;
	stack->holders = 1;
	stack->cut = cut;
	stack->count = count;
	if (count)
		memcpy(stack->frames, frames, count * sizeof(*frames));
	while (stack->first_unnamed < count && frames[stack->first_unnamed].has_symbol)
		stack->first_unnamed++;
	return stack;
}

struct stack *stack_hold(struct stack *stack)
{
	stack->holders++;
	return stack;
}

void stack_release(struct stack *stack)
{
	if (stack && !--stack->holders)
		free(stack);
}

static void catch_up(struct stack *stack)
{
	if (stack->generation == generation)
		return;
	stack->generation = generation;
	stack->path = NULL;
	stack->shape = NULL;
}

const struct path *stack_path(struct stack *stack)
{
	bool truncated = stack->cut != CUT_NONE;
	const char **names;
	struct path *path;
	size_t i;

	catch_up(stack);
	if (stack->path)
		return stack->path;
	names = xzalloc(stack->count * sizeof(*names));
	for (i = 0; i < stack->count; i++)
		names[i] = stack->frames[i].name;
	path = map_get(&paths[truncated], names, stack->count * sizeof(*names), sizeof(*path),
		       NULL);
	free(names);
	*path = (struct path){ stack->count, map_key(path), truncated };
	stack->path = path;
	return path;
}

/* Member by member, because the padding is part of a key. */
static void copy_without_address(struct frame *to, const struct frame *from)
{
	to->offset = from->offset;
	to->name = from->name;
	to->dso = from->dso;
	to->build_id = from->build_id;
	to->file = from->file;
	to->line = from->line;
	to->has_symbol = from->has_symbol;
	to->inlined = from->inlined;
}

const struct shape *stack_shape(struct stack *stack)
{
	bool truncated = stack->cut != CUT_NONE;
	struct frame *frames;
	struct shape *shape;
	size_t i;

	catch_up(stack);
	if (stack->shape)
		return stack->shape;
	frames = xzalloc(stack->count * sizeof(*frames));
	for (i = 0; i < stack->count; i++)
		copy_without_address(&frames[i], &stack->frames[i]);
	shape = map_get(&shapes[truncated], frames, stack->count * sizeof(*frames), sizeof(*shape),
			NULL);
	free(frames);
	*shape = (struct shape){ stack->count, map_key(shape), truncated };
	stack->shape = shape;
	return shape;
}

void stacks_forget(void)
{
	size_t i;

	for (i = 0; i < ARRAY_SIZE(paths); i++) {
		map_clear(&paths[i]);
		map_clear(&shapes[i]);
	}
	generation++;
}
