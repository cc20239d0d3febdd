/* SPDX-License-Identifier: GPL-2.0 */
/* Reports long sleeps while they last. See overdue_ns in offcpu.h. */
#ifndef OFFCPU_CONTROL_OVERDUE_H
#define OFFCPU_CONTROL_OVERDUE_H

#include "core/fields.h"
#include "core/trace.h"

/* Both run under trace->mutex. overdue_find_next() returns false once, at the end of each pass. */
bool overdue_find_next(struct trace *trace);
/* Returns the size of the record for the slot that was found, or 0. */
u32 overdue_take(struct trace *trace, struct record *record);

#endif
