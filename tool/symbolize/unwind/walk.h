/* SPDX-License-Identifier: GPL-2.0 */
/* How far the walk of one stack has come. */
#ifndef SYMBOLIZE_UNWIND_WALK_H
#define SYMBOLIZE_UNWIND_WALK_H

#include "model/stack.h"
#include "symbolize/maps/process.h"
#include "symbolize/unwind/snapshot.h"

/* _start is no longer than this. */
#define ENTRY_SIZE 64

struct walk {
	struct binaries *binaries;
	const struct process *process;
	struct snapshot *snapshot;
	struct runtime *jit_runtime; /* or NULL */
	struct frame_state frame;
	enum truncation truncation; /* set by a step that fails, if it knows why */
	bool exact; /* frame.pc is not a return address */
	bool use_tables;
	bool had_table; /* in the last step */
	bool in_trampoline; /* the last step, without a table, was out of a signal's frame */
	bool lost_sp; /* frame.sp is only a lower bound, so no table can be applied as it is */
};

/* The image that holds @pc, or NULL, and the address that it has there. */
const struct image *walk_find_image(struct walk *walk, uint64_t pc, uint64_t *address);
/* Whether @pc can be a return address. Generated code cannot be checked, and passes. */
bool walk_follows_call(struct walk *walk, uint64_t pc);

#endif
