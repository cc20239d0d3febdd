// SPDX-License-Identifier: GPL-2.0
/* Makes stacks, and counts their references. */
#include <stdlib.h>
#include <string.h>

#include "model/stack.h"
#include "util/map.h"

struct stack empty_stack = { .references = 1 };
static struct stack *all_stacks;

const char *language_name(enum language language)
{
	static const char *const names[NR_LANGUAGES] = { NULL, "python", "java", "php" };

	return names[language];
}

bool frame_is_package(const struct frame *frame)
{
	if (frame->language == LANGUAGE_PHP)
		return frame->file && strstr(frame->file, "/vendor/");
	return frame->language == LANGUAGE_PYTHON && frame->file &&
	       (strstr(frame->file, "/site-packages/") || strstr(frame->file, "/dist-packages/"));
}

static bool is_standard_python(const struct frame *frame)
{
	const char *file = frame->file ?: "";

	return starts_with(file, "<frozen ") ||
	       ((strstr(file, "/lib/python") || strstr(file, "/lib64/python")) &&
		!frame_is_package(frame));
}

static bool is_standard_java(const struct frame *frame)
{
	static const char *const packages[] = { "java.", "javax.", "jdk.", "sun.", "com.sun." };
	size_t i;

	for (i = 0; i < ARRAY_SIZE(packages); i++)
		if (starts_with(frame->name, packages[i]))
			return true;
	return false;
}

/* A Go function's name starts with its package's path. No other language's has a dot there but a clone's. */
static bool is_standard_go(const char *name)
{
	static const char *const packages[] = { "bufio",    "bytes",	"compress", "context",
						"crypto",   "database", "encoding", "fmt",
						"internal", "io",	"log",	    "net",
						"os",	    "runtime",	"sync",	    "syscall",
						"time",	    "vendor" };
	size_t size = strcspn(name, "./"), i;

	for (i = 0; name[size] && i < ARRAY_SIZE(packages); i++)
		if (!strncmp(name, packages[i], size) && !packages[i][size])
			return true;
	return false;
}

bool frame_is_system(const struct frame *frame)
{
	static const char *const files[] = {
		"libc.so",   "libc-2", "libpthread", "librt",  "ld-",
		"libstdc++", "libc++", "libgcc",     "libaio", "[vdso]",
	};
	static const char *const names[] = { "std::",	"<std::",  "core::", "<core::",
					     "alloc::", "__libc_", "__GI_" };
	const char *file = base_name(frame->dso);
	size_t i;

	if (frame->language == LANGUAGE_PHP)
		return !frame->file;
	if (frame->language)
		return frame->language == LANGUAGE_JAVA ? is_standard_java(frame) :
							  is_standard_python(frame);
	for (i = 0; i < ARRAY_SIZE(files); i++)
		if (starts_with(file, files[i]))
			return true;
	for (i = 0; i < ARRAY_SIZE(names); i++)
		if (starts_with(frame->name, names[i]))
			return true;
	return is_standard_go(frame->name);
}

struct stack *stack_create(const struct frame *frames, size_t count, enum truncation truncation)
{
	struct stack *stack = xzalloc(sizeof(*stack) + count * sizeof(*frames));
	static uint64_t serial;

	stack->serial = ++serial;
	stack->next = all_stacks;
	stack->link_to_it = &all_stacks;
	if (all_stacks)
		all_stacks->link_to_it = &stack->next;
	all_stacks = stack;
	stack->references = 1;
	stack->truncation = truncation;
	stack->count = count;
	if (count)
		memcpy(stack->frames, frames, count * sizeof(*frames));
	while (stack->first_unnamed < count && frames[stack->first_unnamed].has_symbol)
		stack->first_unnamed++;
	return stack;
}

static bool frame_equals(const struct frame *one, const struct frame *other)
{
	return one->address == other->address && one->name == other->name &&
	       one->dso == other->dso && one->line == other->line;
}

bool stack_equals(const struct stack *one, const struct stack *other)
{
	size_t i = one == other ? one->count : 0;

	if (one->count != other->count || one->truncation != other->truncation)
		return false;
	while (i < one->count && frame_equals(&one->frames[i], &other->frames[i]))
		i++;
	return i == one->count;
}

struct stack *stack_get(struct stack *stack)
{
	stack->references++;
	return stack;
}

void stack_put(struct stack *stack)
{
	if (!stack || --stack->references)
		return;
	*stack->link_to_it = stack->next;
	if (stack->next)
		stack->next->link_to_it = stack->link_to_it;
	free(stack);
}

void stacks_keep_names(void)
{
	const struct stack *stack;
	const struct frame *frame;

	for (stack = all_stacks; stack; stack = stack->next) {
		for (frame = stack->frames; frame < stack->frames + stack->count; frame++) {
			names_keep(frame->name);
			names_keep(frame->dso);
			names_keep(frame->build_id);
			names_keep(frame->file);
		}
	}
}

bool stack_has_frame(const struct stack *stack, const char *prefix)
{
	size_t i;

	for (i = 0; i < stack->count; i++)
		if (starts_with(stack->frames[i].name, prefix))
			return true;
	return false;
}

bool stack_has_frame_like(const struct stack *stack, const char *const *globs)
{
	size_t i;

	for (i = 0; i < stack->count; i++)
		if (matches_any(stack->frames[i].name, globs))
			return true;
	return false;
}
