/* SPDX-License-Identifier: GPL-2.0 */
/* One step from a frame to its caller, by its unwind table. */
#ifndef SYMBOLIZE_UNWIND_DWARF_H
#define SYMBOLIZE_UNWIND_DWARF_H

#include "symbolize/elf/cfi.h"
#include "symbolize/unwind/snapshot.h"

/*
 * Sets frame->pc to 0 if the table says that there is no caller. @address lies in @fde.
 * Without a @snapshot every location holds sp, which shows where the rules look.
 */
bool dwarf_step(struct snapshot *snapshot, struct frame_state *frame, const struct fde *fde,
		uint64_t address);

/* What most rules of x86-64 come to. Its slots are offsets from the caller's stack pointer. */
struct simple_step {
	int32_t offset; /* of the caller's stack pointer, from the value of @base */
	uint8_t base; /* a register */
	bool is_outermost;
	int16_t pc_slot;
	uint32_t saved, lost; /* a bit for each register; the others stay where they are */
	int16_t slots[USER_PC];
};

/* Whether the rules of 64-bit code at @address are that simple. */
bool dwarf_simplify(struct simple_step *simple, const struct fde *fde, uint64_t address);
/* Reads and does what dwarf_step() would, in a hundredth of the time. */
bool dwarf_step_simply(struct snapshot *snapshot, struct frame_state *frame,
		       const struct simple_step *simple);

#endif
