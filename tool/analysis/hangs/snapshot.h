/* SPDX-License-Identifier: GPL-2.0 */
/* The threads that were asleep at one end of a trace. Each waits for at most one other. */
#ifndef ANALYSIS_HANGS_SNAPSHOT_H
#define ANALYSIS_HANGS_SNAPSHOT_H

#include "model/event.h"

struct node {
	uint64_t key; /* its actor's; first, for map_by_first_u64() */
	struct event *wait;
	uint64_t ns; /* with what lies before the trace */
	bool is_long;
	bool is_retried;
	bool is_asked_about; /* the user has chosen its thread */
	struct node *sibling; /* the next of its process */

	/* snapshot_judge() fills in the rest. */
	struct node *next; /* its holder's wait, if a chain goes on there */
	struct node *
		root; /* where that chain ends. Of a cycle, it is the member with the lowest key. */
	bool is_inferred; /* next only fits best among its process's threads */
	bool is_in_deadlock;
	bool is_stuck;
	size_t walk; /* the number of the walk that came by first, or 0 */
};

/* A zeroed one is empty. */
struct snapshot {
	struct map nodes; /* by actor */
	struct map processes; /* by host_key(): its first node */
	const struct actors *actors;
};

/* The node keeps @wait, and may change its holder and its cause. */
struct node *snapshot_add(struct snapshot *snapshot, struct event *wait);
void snapshot_judge(struct snapshot *snapshot);
void snapshot_deinit(struct snapshot *snapshot);

/* Whether the node's long wait is a hang even if its root is at ease. Needs the node's root. */
bool node_is_trouble(const struct node *node);
/* Corrects the waits whose stacks say more than the source knew. */
void snapshot_check_stacks(struct snapshot *snapshot);

#endif
