// SPDX-License-Identifier: GPL-2.0
/* The open waits of one end all have the same time, so they are held back until the last has come. */
#include <stdlib.h>

#include "analysis/hangs/hangs.h"
#include "analysis/hangs/snapshot.h"

/* A wait is long from the first if it also takes half of the trace, and otherwise from the second. */
#define LEAST_HANG_NS NS_PER_S
#define SURE_HANG_NS (10 * NS_PER_S)
/* A run of retries has no known age, so in a short trace it must fill this many tenths. */
#define RETRY_TENTHS 8
#define MAX_HANGS 1024

/* Stuck threads that have equal keys are one hang. */
struct root_key {
	uint64_t id;
	const char *cause, *detail;
};

struct group {
	uint64_t first; /* the key of its first node; first, for map_by_first_u64() */
	struct root_key key;
	struct node **nodes;
	size_t count;
};

static struct root_key key_of(const struct node *root)
{
	const struct event *wait = root->wait;
	uint32_t host = wait->actor->host;

	if (root->next)
		return (struct root_key){ root->key };
	if (event_relation_has(wait, RELATION_IS_ROOT) || (wait->note && !wait->holder.comm))
		return (struct root_key){ host, wait->relation, wait->note ?: wait->process };
	if (event_is_stopped(wait))
		return (struct root_key){ host_key(host, wait->task.pid), wait->sleep_cause };
	if (!root->is_stuck)
		return (struct root_key){ root->key };
	if (wait->holder.comm)
		return (struct root_key){ host_key(host, wait->holder.tid) };
	if (wait->state != OFFCPU_STATE_S)
		return (struct root_key){ host, wait->sleep_cause, wait->object.device };
	return (struct root_key){ host, wait->process, wait->object.name };
}

static void set_length(struct hangs *hangs, struct node *node, uint64_t ns)
{
	const struct profile *profile = hangs->step.profile;
	uint64_t traced_ns = hangs->backlog.time_ns - profile->start.time_ns;
	struct event wait = *node->wait;

	node->ns = ns;
	node->is_long = ns >= SURE_HANG_NS || (ns >= LEAST_HANG_NS && ns >= traced_ns / 2);
	node->is_asked_about = node->is_long &&
			       selection_is_narrow(hangs->selector->selection, &profile->start) &&
			       selector_has_thread(hangs->selector, &wait);
}

static void add_retries(struct hangs *hangs, struct snapshot *snapshot)
{
	uint64_t time_ns = hangs->backlog.time_ns, ns;
	const struct retry *retry;
	size_t position = 0;
	struct node *node;

	while ((retry = map_next(&hangs->retries.by_actor, &position))) {
		if (!retry_is_running(retry, time_ns))
			continue;
		node = actor_map_find(&snapshot->nodes, retry->wait->actor);
		if (node && !retry_fits(retry, node->wait))
			continue;
		if (!node || (!node->wait->holder.comm && retry->holder))
			node = snapshot_add(snapshot, retry->wait);
		ns = time_ns - retry->begin_ns;
		set_length(hangs, node, ns);
		node->is_retried = true;
		/* A thread that gave up its own lock between two tries would have ended its waiter's wait. */
		node->wait->needs_holder |=
			node->wait->holder.comm && !node->wait->relation &&
			(node->is_long ||
			 ns >= (time_ns - hangs->step.profile->start.time_ns) / 10 * RETRY_TENTHS);
	}
}

static void take_snapshot(struct hangs *hangs, struct snapshot *snapshot)
{
	const struct backlog *backlog = &hangs->backlog;
	struct event *wait;
	size_t i;

	for (i = 0; i < backlog->count; i++) {
		wait = backlog->items[i].event;
		if (wait && event_is_cut(wait) && wait->sleep_ns && !wait->has_waker)
			set_length(hangs, snapshot_add(snapshot, wait),
				   wait->age_ns + wait->duration_ns);
	}
	add_retries(hangs, snapshot);
	snapshot_judge(snapshot);
}

/* A deadlock is reported whatever the filters say of its waits. */
static bool is_victim(struct hangs *hangs, const struct node *node, struct event *shown)
{
	struct event kept = *node->wait;

	return selector_has_thread(hangs->selector, shown) && node->is_stuck &&
	       !kept.kernel_thread &&
	       (node->is_in_deadlock || selector_keeps(hangs->selector, &kept));
}

static void add_deadlock(struct hang *hang, const struct hang_wait *first)
{
	const struct hang_wait *member = first;

	do {
		*APPEND(hang->deadlock.waits, hang->deadlock.count) = member->wait;
		member = member->next;
	} while (member != first);
}

/* Returns whether it has a victim. The nodes' walks become their indexes. */
static bool make_hang(struct hangs *hangs, const struct group *group, struct hang *hang)
{
	const struct node *root = group->nodes[0]->root, *node;
	bool has_victim = false;
	struct event shown;
	size_t i;

	*hang = (struct hang){ xzalloc(group->count * sizeof(*hang->waits)), group->count };
	for (i = 0; i < group->count; i++)
		group->nodes[i]->walk = i;
	for (i = 0; i < group->count; i++) {
		node = group->nodes[i];
		shown = *node->wait;
		hang->waits[i] = (struct hang_wait){ NULL,
						     node->ns,
						     node->next ? &hang->waits[node->next->walk] :
								  NULL,
						     is_victim(hangs, node, &shown),
						     node->is_inferred,
						     node->is_retried };
		hang->waits[i].wait = event_copy(&shown);
		has_victim |= hang->waits[i].is_victim;
	}
	if (root->is_in_deadlock)
		add_deadlock(hang, &hang->waits[root->walk]);
	return has_victim;
}

/* Each of a series of recordings shows the same hang again, and the last knows most of it. */
static void report(struct hangs *hangs, const struct group *group)
{
	struct profile *profile = hangs->step.profile;
	size_t *index = map_find(&hangs->reported, &group->key, sizeof(group->key));
	struct hang hang;

	if (!make_hang(hangs, group, &hang) || (!index && profile->nr_hangs == MAX_HANGS)) {
		hang_deinit(&hang);
	} else if (index) {
		hang_deinit(&profile->hangs[*index]);
		profile->hangs[*index] = hang;
	} else {
		index = map_get(&hangs->reported, &group->key, sizeof(group->key), sizeof(*index),
				NULL);
		*index = profile->nr_hangs;
		*APPEND(profile->hangs, profile->nr_hangs) = hang;
	}
}

/* Adds the stuck node, and those up to its root. A walk of 0 marks a node as taken. */
static void add_to_group(struct map *groups, struct node *node)
{
	struct root_key key = key_of(node->root);
	struct group *group = map_get(groups, &key, sizeof(key), sizeof(*group), NULL);

	node->wait->is_stuck = true;
	if (!group->count)
		*group = (struct group){ node->key, key };
	for (; node && node->walk; node = node->next) {
		node->walk = 0;
		group->nodes = grow_array(group->nodes, group->count, sizeof(void *));
		group->nodes[group->count++] = node;
	}
}

static void judge_backlog(struct hangs *hangs)
{
	struct snapshot snapshot = { .actors = &hangs->step.profile->actors };
	struct map groups = { 0 };
	struct group **sorted;
	struct node **nodes;
	size_t i;

	take_snapshot(hangs, &snapshot);
	nodes = map_sorted(&snapshot.nodes, map_by_first_u64);
	for (i = 0; i < snapshot.nodes.count; i++)
		if (nodes[i]->is_stuck)
			add_to_group(&groups, nodes[i]);
	sorted = map_sorted(&groups, map_by_first_u64);
	for (i = 0; i < groups.count; i++) {
		report(hangs, sorted[i]);
		free(sorted[i]->nodes);
	}
	free(sorted);
	free(nodes);
	map_clear(&groups);
	snapshot_deinit(&snapshot);
	backlog_drain(&hangs->backlog, &hangs->step, backlog_pass_item);
}

static void hangs_event(struct sink *sink, const struct event *event)
{
	struct hangs *hangs = (struct hangs *)sink;

	if (backlog_is_complete(&hangs->backlog, event))
		judge_backlog(hangs);
	retries_note(&hangs->retries, event);
	backlog_add_event(&hangs->backlog, &hangs->step, event);
}

/* Totals outside a backlog are those of a thread that has ended. */
static void hangs_thread(struct sink *sink, const struct thread_totals *thread)
{
	struct hangs *hangs = (struct hangs *)sink;

	if (!hangs->backlog.count)
		retries_forget_thread(&hangs->retries, thread->actor);
	backlog_add_thread(&hangs->backlog, &hangs->step, thread);
}

static void hangs_end(struct sink *sink, const struct profile_end *end)
{
	struct hangs *hangs = (struct hangs *)sink;

	if (hangs->backlog.count)
		judge_backlog(hangs);
	hangs_deinit(hangs);
	hangs->step.next->end(hangs->step.next, end);
}

struct sink *hangs_init(struct hangs *hangs, struct sink *next, struct selector *selector)
{
	*hangs = (struct hangs){ .selector = selector };
	step_init(&hangs->step, (struct sink){ NULL, hangs_event, hangs_thread, hangs_end }, next);
	return &hangs->step.sink;
}

void hangs_deinit(struct hangs *hangs)
{
	backlog_clear(&hangs->backlog);
	retries_deinit(&hangs->retries);
	map_clear(&hangs->reported);
}
