/* SPDX-License-Identifier: GPL-2.0 */
/* The running traces, as the probes find them. */
#ifndef OFFCPU_CORE_TRACE_LIST_H
#define OFFCPU_CORE_TRACE_LIST_H

#include <linux/rculist.h>

#include "trace.h"

/* Walk this list with interrupts off. No trace in it can be freed meanwhile. */
extern struct hlist_head traces;
#define for_each_trace(trace) hlist_for_each_entry_rcu_notrace(trace, &traces, node)

/*
 * The only running trace, if it allows the fast path; otherwise NULL. For this usual case the
 * probes have a second copy of their code, with no loop and no tests for optional work.
 */
extern struct trace __rcu *fast_path_trace;
/* Takes the place of fast_path_trace if that trace has instants. */
extern struct trace __rcu *lone_instants_trace;

/* These are under the registry's mutex. A probe may use a removed trace until a grace period has passed. */
bool trace_list_is_full(void);
void trace_list_add(struct trace *trace);
void trace_list_remove(struct trace *trace);

#endif
