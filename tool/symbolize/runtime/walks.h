/* SPDX-License-Identifier: GPL-2.0 */
/* Gives the module its walks, and keeps what they have made. */
#ifndef SYMBOLIZE_RUNTIME_WALKS_H
#define SYMBOLIZE_RUNTIME_WALKS_H

#include "model/stack.h"
#include "symbolize/maps/process.h"

/* Python's walks have its version as their tag. */
#define PHP_WALK_TAG 1

/* Tells the module how to follow an interpreter's frames. */
struct walk_sink {
	void (*set)(void *context, const struct offcpu_walk *walk);
	void *context;
	bool may_raise_stack_size; /* the user has not chosen one */
};

/* All runtimes of a trace share one. To set it up, zero it and set its sink. */
struct walks {
	struct walk_sink sink;
	uint32_t nr_programs; /* they have the first slots, and processes share the rest */
	uint32_t nr_given;
	uint32_t images[OFFCPU_MAX_WALKS];
	struct map
		stacks; /* by the serial of a native stack, and the frames that were merged into it */
	size_t held;
	unsigned int sweeps; /* names_sweeps, when the stacks were last used */
};

/* For any process whose program's name ends in walk->program. It comes before any walks_give(). */
void walks_add_program(struct walks *walks, struct offcpu_walk *walk);
/* For this process and its forks. */
void walks_give(struct walks *walks, struct offcpu_walk *walk, const struct process *process);
/* Where the merged stack for @key is kept, which is NULL at first. It lasts until the next call. */
struct stack **walks_stack(struct walks *walks, const struct buffer *key);
void walks_deinit(struct walks *walks);

#endif
