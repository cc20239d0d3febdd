/* SPDX-License-Identifier: GPL-2.0 */
/* The time at which a trace ends. */
#ifndef OFFCPU_CORE_END_TIME_H
#define OFFCPU_CORE_END_TIME_H

#include "trace.h"

/* Both under trace->mutex. trace_end_at() returns -ETIME if @end_ns is too near. */
int trace_end_at(struct trace *trace, u64 end_ns);
void trace_end_now(struct trace *trace);

u64 trace_fix_end(struct trace *trace);

/* Any context. Read the clock before this, so that no accounted time lies beyond the end. */
static __always_inline u64 trace_end(struct trace *trace)
{
	return READ_ONCE(trace->end_ns) ?: trace_fix_end(trace);
}

#endif
