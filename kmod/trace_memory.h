/* SPDX-License-Identifier: GPL-2.0 */
/* A trace's rings, and the memory that counts against its user's limit. */
#ifndef OFFCPU_TRACE_MEMORY_H
#define OFFCPU_TRACE_MEMORY_H

#include "trace.h"

/* An empty one, with its per-CPU part. The second frees whatever it has been given too. */
struct trace *trace_alloc(void);
void trace_free(struct trace *trace);

/* All but the rings, as its configuration asks. */
int trace_add_tables(struct trace *trace);
/* Under the registry's mutex, if the trace may be in the registry. */
int trace_add_connections(struct trace *trace, const struct trace *earlier);
int trace_add_ring(struct trace *trace, unsigned int cpu);
/* NULL if that CPU has none. Takes no lock. */
struct ring *trace_ring(struct trace *trace, unsigned long cpu);

/* @to has the same configuration and no memory. Nothing uses or maps that of @from any more. */
void trace_move_memory(struct trace *to, struct trace *from);

#endif
