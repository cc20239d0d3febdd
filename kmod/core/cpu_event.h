/* SPDX-License-Identifier: GPL-2.0 */
/* A software event of perf's on one CPU, whose handler gets the trace as its context. */
#ifndef OFFCPU_CORE_CPU_EVENT_H
#define OFFCPU_CORE_CPU_EVENT_H

#include <linux/perf_event.h>

#include "trace.h"

/* Completes @attributes. Returns an ERR_PTR() on failure. Both may sleep. */
struct perf_event *cpu_event_create(struct trace *trace, struct perf_event_attr *attributes,
				    int cpu, perf_overflow_handler_t handler);
/* Sets *@event to NULL, which it may be already. */
void cpu_event_destroy(struct perf_event **event);

#endif
