// SPDX-License-Identifier: GPL-2.0
/* Asks the kernel for each address once, and drops the frames that all waits share. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "name/kernel.h"

/* The capture's own frames, and those of an interrupt that ran it, are no more than this. */
#define MAX_CAPTURE_FRAMES 32

static void parse_symbol(struct frame *frame, char *text)
{
	char *offset = strchr(text, '+'), *module = strchr(text, '[');

	if (!offset)
		return;
	frame->name = intern_n(text, offset - text);
	frame->offset = strtoull(offset + 1, NULL, 16) + 1;
	frame->has_symbol = true;
	if (module)
		frame->dso = intern(module);
}

static struct frame kernel_frame(struct kernel_names *names, uint64_t address)
{
	/* A call can be the last instruction of its function. */
	struct offcpu_symbol symbol = { .address = address - 1 };
	struct frame *frame;
	bool added;

	frame = map_get(&names->frames, &address, sizeof(address), sizeof(*frame), &added);
	if (added) {
		frame->address = address;
		frame->name = intern(DSO_UNKNOWN);
		frame->dso = intern(DSO_KERNEL);
		if (names->look_up(names->context, &symbol))
			parse_symbol(frame, symbol.text);
	}
	return *frame;
}

/* How many frames lie inside the switch itself. */
static size_t count_switch_frames(const struct frame *frames, size_t count)
{
	size_t i;

	for (i = 0; i < count && i < MAX_CAPTURE_FRAMES; i++) {
		if (!strcmp(frames[i].name, "__schedule"))
			return i + 1;
		if (!strcmp(frames[i].name, "schedule_tail"))
			return i;
	}
	return 0;
}

struct stack *kernel_stack(struct kernel_names *names, const struct calls *calls)
{
	size_t count = min_u64(calls->count, OFFCPU_MAX_KERNEL_FRAMES), skip, i;
	struct frame frames[OFFCPU_MAX_KERNEL_FRAMES];
	struct stack **stack;

	if (!count)
		return &empty_stack;
	stack = map_get(&names->stacks, calls->addresses, count * sizeof(uint64_t), sizeof(void *),
			NULL);
	if (*stack)
		return *stack;
	for (i = 0; i < count; i++)
		frames[i] = kernel_frame(names, calls->addresses[i]);
	skip = count_switch_frames(frames, count);
	*stack = stack_create(frames + skip, count - skip, calls->end ? CUT_DEPTH : CUT_NONE);
	return *stack;
}

void kernel_names_forget(struct kernel_names *names)
{
	struct stack **stack;
	size_t position = 0;

	while ((stack = map_next(&names->stacks, &position)))
		free(*stack);
	map_clear(&names->stacks);
	map_clear(&names->frames);
}
