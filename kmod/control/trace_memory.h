/* SPDX-License-Identifier: GPL-2.0 */
/* A trace's rings, and the memory that counts against its user's limit. */
#ifndef OFFCPU_CONTROL_TRACE_MEMORY_H
#define OFFCPU_CONTROL_TRACE_MEMORY_H

#include "core/trace.h"

/* For one thread's records, without their objects. They take up to about 1,700 bytes. */
#define RECORDS_SIZE (OFFCPU_MIN_READ_SIZE / 2)

struct scratch {
	struct workspace space;
	u64 data[(RECORDS_SIZE + OFFCPU_MAX_OBJECTS_SIZE) / sizeof(u64)];
};

/* An empty trace, with its per-CPU part. trace_free() also frees all the memory that was added to it. */
struct trace *trace_alloc(void);
void trace_free(struct trace *trace);

/* Counts @bytes against the limit of the trace's user, until the trace is destroyed. */
int trace_charge(struct trace *trace, u64 bytes);
/* Allocates what the configuration needs, except for rings and what the series owns. */
int trace_add_tables(struct trace *trace);
/* Under the registry's mutex, if the trace may be in the registry. */
int trace_add_ring(struct trace *trace, unsigned int cpu);
/* NULL if that CPU has none. Takes no lock. */
struct ring *trace_ring(struct trace *trace, unsigned long cpu);

/* @to has the same configuration and no memory. Nothing uses or maps that of @from any more. */
void trace_move_memory(struct trace *to, struct trace *from);

#endif
