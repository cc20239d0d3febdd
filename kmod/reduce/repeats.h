/* SPDX-License-Identifier: GPL-2.0 */
/* Finds the waits that say nothing new. "Repeats" in offcpu.h says what a reader gets. */
#ifndef OFFCPU_REDUCE_REPEATS_H
#define OFFCPU_REDUCE_REPEATS_H

#include "core/fields.h"
#include "core/trace.h"

/* The module parameter that gives every wait a whole record. */
extern bool whole_records;

struct repeat {
	u32 template; /* the number under which the reader gets or has the wait; 0 for none */
	bool is_sent; /* if not, the wait needs a whole record, and then repeats_note_sent() */
};

/*
 * @wait is the current thread's, and interrupts are off. @record has its stacks, and @objects
 * may be NULL.
 */
struct repeat repeats_find(const struct trace *trace, const struct wait *wait,
			   const struct record *record, const struct collector *objects);
void repeats_note_sent(const struct trace *trace, const struct wait *wait, u32 template);

#endif
