// SPDX-License-Identifier: GPL-2.0
/* Keeps the list of running traces, and the shortcuts to a trace that runs alone. */
#include "trace_list.h"

struct hlist_head traces __read_mostly;
struct trace __rcu *fast_path_trace __read_mostly;
struct trace __rcu *lone_instants_trace __read_mostly;

static unsigned int nr_traces;

/* Called with each change to the list, so one grace period serves for both. */
static void choose_fast_path_trace(void)
{
	struct trace *trace = nr_traces == 1 ? hlist_entry(traces.first, struct trace, node) : NULL;

	if (trace && !trace->allows_fast_path)
		trace = NULL;
	if (trace && trace->config.instant_period_ns) {
		rcu_assign_pointer(lone_instants_trace, trace);
		trace = NULL;
	} else {
		RCU_INIT_POINTER(lone_instants_trace, NULL);
	}
	rcu_assign_pointer(fast_path_trace, trace);
}

bool trace_list_is_full(void)
{
	return nr_traces == OFFCPU_MAX_TRACES;
}

void trace_list_add(struct trace *trace)
{
	/* Clear the shortcuts first, or a fork could give the trace a thread whose switches it misses. */
	RCU_INIT_POINTER(fast_path_trace, NULL);
	RCU_INIT_POINTER(lone_instants_trace, NULL);
	hlist_add_head_rcu(&trace->node, &traces);
	nr_traces++;
	choose_fast_path_trace();
}

void trace_list_remove(struct trace *trace)
{
	hlist_del_rcu(&trace->node);
	nr_traces--;
	choose_fast_path_trace();
}
