// SPDX-License-Identifier: GPL-2.0
/*
 * A thread is stuck if its own wait is trouble, or if it waits for a thread that is stuck. A parent that waits
 * for its child is no trouble, and nor is a reader of an empty pipe. Every healthy machine has those.
 */
#include <stdlib.h>

#include "analysis/hangs/snapshot.h"

/* A thread that fell asleep this soon after a request came has probably taken it up. */
#define SOON_NS NS_PER_S
#define AGE_SLACK_NS (20 * NS_PER_MS)

struct node *snapshot_add(struct snapshot *snapshot, struct event *wait)
{
	uint64_t process = host_key(wait->actor->host, wait->task.pid);
	struct node *node = actor_map_get(&snapshot->nodes, wait->actor, sizeof(*node));
	struct node **first = map_get(&snapshot->processes, &process, sizeof(process),
				      sizeof(void *), NULL);

	if (!node->wait) {
		node->sibling = *first;
		*first = node;
	}
	*node = (struct node){ actor_key(wait->actor), wait, .sibling = node->sibling };
	return node;
}

static bool is_stuck_in_kernel(const struct node *node)
{
	const struct event *wait = node->wait;
	enum relation_id relation = relation_find(wait->relation);

	return node->is_long && relation != RELATION_READERS &&
	       (wait->state == OFFCPU_STATE_D || wait->state == OFFCPU_STATE_IO ||
		relation == RELATION_FUSE || !strcmp(wait->sleep_cause, "page-fault"));
}

/* How well @thread explains the wait of @waiter, which its process holds up. 0 for not at all. */
static unsigned int fit_of(const struct node *thread, const struct node *waiter)
{
	const struct event *wait = thread->wait;
	bool is_idle = !strcmp(wait->sleep_cause, CAUSE_IDLE);
	bool began_soon = thread->ns <= waiter->ns + AGE_SLACK_NS &&
			  thread->ns + SOON_NS >= waiter->ns;

	if (relation_find(waiter->wait->relation) == RELATION_READERS)
		return is_stuck_in_kernel(thread) ?
			       1 + (wait->task.tid == waiter->wait->holder.tid) :
			       0;
	if (is_idle || !thread->is_long)
		return 1 + (wait->task.tid == wait->task.pid);
	if (event_is_stopped(wait) || !strcmp(wait->sleep_cause, CAUSE_LOCK) ||
	    is_stuck_in_kernel(thread) || event_relation_has(wait, RELATION_IS_TROUBLE))
		return 8 + wait->in_request + began_soon;
	if (wait->in_request || began_soon)
		return 5 + wait->in_request + began_soon;
	if (event_has_evidence(wait, EVIDENCE_ANSWER) ||
	    event_relation_has(wait, RELATION_IS_CHILD))
		return 4;
	return 1 + (wait->task.tid == wait->task.pid);
}

static void choose_thread(const struct snapshot *snapshot, struct node *waiter)
{
	struct event *wait = waiter->wait;
	uint64_t process = host_key(wait->actor->host, wait->holder.pid);
	struct node *const *first = map_find(&snapshot->processes, &process, sizeof(process));
	/* Some idle helper does not stand for a process whose first thread runs. */
	unsigned int best = relation_find(wait->relation) != RELATION_READERS, fit;
	struct node *thread;

	for (thread = first ? *first : NULL; thread; thread = thread->sibling) {
		fit = thread != waiter || wait->needs_holder ? fit_of(thread, waiter) : 0;
		if (fit > best ||
		    (waiter->next && fit == best && thread->key < waiter->next->key)) {
			best = fit;
			waiter->next = thread;
		}
	}
	if (first && *first && waiter->next) {
		wait->holder = waiter->next->wait->task;
		waiter->is_inferred = (*first)->sibling && !event_is_stopped(waiter->next->wait);
	} else if (relation_find(wait->relation) == RELATION_READERS) {
		wait->holder = (struct task){ 0 };
	}
}

/* A thread that has not waited for long gets things done, so its own holder is nobody's root. */
static void link_to_holder(const struct snapshot *snapshot, struct node *node)
{
	const struct event *wait = node->wait;

	if (!wait->holder.comm || event_relation_has(wait, RELATION_IS_ROOT))
		return;
	if (event_relation_has(wait, RELATION_IS_PROCESS))
		choose_thread(snapshot, node);
	else
		node->next = actor_map_find(&snapshot->nodes,
					    actors_find(snapshot->actors, wait->actor,
							wait->holder.tid));
	if (!node->is_long && !wait->needs_holder)
		node->next = NULL;
}

/* The cycle is the end of @path, from @first on. */
static void judge_cycle(struct node **path, size_t depth, struct node *first)
{
	bool is_deadlock = true, is_stuck = false;
	struct node *root = first;
	size_t start = 0, i;

	while (start < depth && path[start] != first)
		start++;
	for (i = start; i < depth; i++) {
		root = path[i]->key < root->key ? path[i] : root;
		is_deadlock &= path[i]->wait->needs_holder;
	}
	for (i = start; i < depth; i++) {
		path[i]->root = root;
		is_stuck |= path[i]->is_long && node_is_trouble(path[i]);
	}
	for (i = start; i < depth; i++) {
		path[i]->is_in_deadlock = is_deadlock;
		path[i]->is_stuck = is_deadlock || is_stuck;
	}
}

/* Its holder has been judged. */
static void judge(struct node *node)
{
	node->root = node->next ? node->next->root : node;
	node->is_stuck = (node->is_long && node_is_trouble(node)) ||
			 (node->next && node->next->is_stuck &&
			  (node->is_long || node->next->root->is_in_deadlock) &&
			  strcmp(node->wait->sleep_cause, CAUSE_IDLE) != 0);
}

void snapshot_judge(struct snapshot *snapshot)
{
	struct node **all = map_sorted(&snapshot->nodes, map_by_first_u64), *node;
	struct node **path = xzalloc(snapshot->nodes.count * sizeof(void *));
	size_t walk, depth;

	snapshot_check_stacks(snapshot);
	for (walk = 0; walk < snapshot->nodes.count; walk++)
		link_to_holder(snapshot, all[walk]);
	for (walk = 1; walk <= snapshot->nodes.count; walk++) {
		for (depth = 0, node = all[walk - 1]; node && !node->walk; node = node->next) {
			node->walk = walk;
			path[depth++] = node;
		}
		if (node && node->walk == walk)
			judge_cycle(path, depth, node);
		while (depth--)
			if (!path[depth]->root)
				judge(path[depth]);
	}
	free(path);
	free(all);
}

void snapshot_deinit(struct snapshot *snapshot)
{
	map_clear(&snapshot->nodes);
	map_clear(&snapshot->processes);
}
