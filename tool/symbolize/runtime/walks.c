// SPDX-License-Identifier: GPL-2.0
#include "symbolize/runtime/walks.h"

#define MAX_HELD (32U << 20)
/* A merged stack has about this many native frames. */
#define NATIVE_FRAMES 32

void walks_add_program(struct walks *walks, struct offcpu_walk *walk)
{
	walk->slot = walks->nr_programs++;
	if (walks->sink.set)
		walks->sink.set(walks->sink.context, walk);
}

/* The oldest walk makes room. If its process still runs, that one's next record brings it back. */
void walks_give(struct walks *walks, struct offcpu_walk *walk, const struct process *process)
{
	uint32_t nr_for_processes = OFFCPU_MAX_WALKS - walks->nr_programs;

	walk->image = process_exec_id(process);
	if (!walk->image || !nr_for_processes || !walks->sink.set)
		return;
	for (walk->slot = walks->nr_programs; walk->slot < OFFCPU_MAX_WALKS; walk->slot++)
		if (walks->images[walk->slot] == walk->image)
			break;
	if (walk->slot == OFFCPU_MAX_WALKS)
		walk->slot = walks->nr_programs + walks->nr_given++ % nr_for_processes;
	walks->images[walk->slot] = walk->image;
	walks->sink.set(walks->sink.context, walk);
}

struct stack **walks_stack(struct walks *walks, const struct buffer *key)
{
	struct stack **stack;
	bool is_new;

	/* A key holds names by their addresses, and the stacks of programs that are gone keep names alive. */
	if (walks->held > MAX_HELD || walks->sweeps != names_sweeps)
		walks_deinit(walks);
	walks->sweeps = names_sweeps;
	stack = map_get(&walks->stacks, key->data, key->size, sizeof(void *), &is_new);
	/* A frame of the stack is three times as large as one of the key. */
	walks->held += is_new ? 4 * key->size + NATIVE_FRAMES * sizeof(struct frame) : 0;
	return stack;
}

void walks_deinit(struct walks *walks)
{
	struct stack **stack;
	size_t position = 0;

	while ((stack = map_next(&walks->stacks, &position)))
		stack_put(*stack);
	map_clear(&walks->stacks);
	walks->held = 0;
}
