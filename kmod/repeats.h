/* SPDX-License-Identifier: GPL-2.0 */
/* Finds the waits that say nothing new. "Repeats" in offcpu.h says what a reader gets. */
#ifndef OFFCPU_REPEATS_H
#define OFFCPU_REPEATS_H

#include "fields.h"
#include "trace.h"

/* The module parameter that gives every wait a whole record. */
extern bool whole_records;

enum repeat_kind {
	REPEAT_NONE,
	REPEAT_ORIGINAL, /* it needs a whole record with the number, and then repeats_note_sent() */
	REPEAT_SHORT, /* it needs a struct offcpu_repeat */
	REPEAT_SUMMED, /* it needs nothing more */
};

struct repeat {
	enum repeat_kind kind;
	u32 number; /* of its original */
	struct offcpu_sum ended; /* needs its record now, if it has any weight */
};

/*
 * @wait is the current thread's, and interrupts are off. @record has its stacks, and @objects
 * may be NULL.
 */
void repeats_find(const struct trace *trace, const struct wait *wait, const struct record *record,
		  const struct collector *objects, struct repeat *repeat);
void repeats_note_sent(const struct trace *trace, const struct wait *wait, u32 number);

#endif
