// SPDX-License-Identifier: GPL-2.0
/* Which long waits are hangs. docs/hangs.md has these rules as a table. */
#include "analysis/hangs/snapshot.h"

/* A person who leaves one of these open has not met a hang. */
static bool is_interactive(const struct event *wait)
{
	static const char *const programs[] = { "sh",	   "*[abckz]sh", "fish",   "less",
						"more",	   "most",	 "pager",  "vi",
						"vi[me]*", "nvim",	 "nano",   "editor",
						"emacs*",  "*top",	 "*getty", "login",
						"ssh",	   NULL };

	return event_reads_terminal(wait) &&
	       (strcmp(wait->syscall ?: "", "read") != 0 || matches_any(wait->process, programs));
}

/* A script has a child in its own process group, and that child prompts for a line. */
static bool is_script_at_prompt(const struct node *node)
{
	const struct event *wait = node->wait;

	return node->next && event_reads_terminal(node->root->wait) &&
	       event_relation_has(wait, RELATION_IS_CHILD) &&
	       (node->is_asked_about ||
		(relation_find(wait->relation) != RELATION_JOB &&
		 !is_interactive(node->root->wait) && node->next == node->root));
}

bool node_is_trouble(const struct node *node)
{
	const struct event *wait = node->wait;
	enum relation_id relation = relation_find(wait->relation);
	const char *cause = wait->sleep_cause;

	if (wait->kernel_thread || !strcmp(cause, CAUSE_IDLE))
		return false;
	if (relation == RELATION_FULL && is_interactive(node->root->wait))
		return node->is_asked_about;
	if (relations[relation].traits & RELATION_IS_TROUBLE || event_is_stopped(wait))
		return true;
	if (wait->state == OFFCPU_STATE_D || wait->state == OFFCPU_STATE_IO)
		return strcmp(cause, CAUSE_CHILD) != 0;
	if (!strcmp(cause, CAUSE_LOCK))
		return node->is_asked_about || wait->holder.comm || wait->in_request ||
		       event_is_in_lock_function(wait);
	/* A Unix socket's queue is full, as that of a syslog daemon that does not read. */
	if (is_script_at_prompt(node) || stack_has_frame(wait->kernel, "unix_wait_for_peer"))
		return true;
	/* These may be a long poll, or a pipe to a signal handler. Whoever asks knows better. */
	return node->is_asked_about &&
	       (relation == RELATION_OWN_END || event_has_evidence(wait, EVIDENCE_ANSWER) ||
		event_has_evidence(wait, EVIDENCE_ROOM));
}

/* The frame of multiprocessing's queues that holds or wants the queue's lock, or NULL. */
static const struct frame *find_queue_frame(const struct event *wait, bool *wants_lock)
{
	const struct frame *frame = wait->user->frames, *end = frame + wait->user->count;

	*wants_lock = false;
	for (; frame < end; frame++) {
		if (frame->language != LANGUAGE_PYTHON || !frame->file)
			continue;
		if (ends_with(frame->file, "/multiprocessing/queues.py"))
			return frame;
		*wants_lock = ends_with(frame->file, "/multiprocessing/synchronize.py") &&
			      !strcmp(frame->name, "__enter__");
	}
	return NULL;
}

/*
 * That lock is a semaphore, which names no owner. But a living holder would be asleep in the same function,
 * or would have passed the lock on during the trace.
 */
static void find_orphaned_locks(struct snapshot *snapshot)
{
	const struct frame *frame;
	struct map held = { 0 };
	struct node *node;
	size_t position;
	bool wants_lock;
	int pass;

	for (pass = 0; pass < 2; pass++) {
		for (position = 0; (node = map_next(&snapshot->nodes, &position));) {
			struct event *wait = node->wait;
			const char *key[2];

			frame = find_queue_frame(wait, &wants_lock);
			if (!frame)
				continue;
			key[0] = frame->name;
			key[1] = wait->cgroup;
			if (!pass && (!wants_lock || !wait->open_start))
				map_get(&held, key, sizeof(key), 0, NULL);
			if (pass && wants_lock && !map_find(&held, key, sizeof(key))) {
				wait->relation = intern(relations[RELATION_ORPHANED].name);
				wait->sleep_cause = intern(CAUSE_LOCK);
			}
		}
	}
	map_clear(&held);
}

void snapshot_check_stacks(struct snapshot *snapshot)
{
	static const char *const glibc_locks[] = { "*pthread_mutex_*lock*",
						   "*pthread_rwlock_*lock*", NULL };
	enum relation_id relation;
	size_t position = 0;
	struct node *node;

	while ((node = map_next(&snapshot->nodes, &position))) {
		relation = relation_find(node->wait->relation);
		if ((relation != RELATION_ENDED && relation != RELATION_FORKED) ||
		    stack_has_frame_like(node->wait->user, glibc_locks))
			continue;
		node->wait->relation = node->wait->note = NULL;
		node->wait->holder = (struct task){ 0 };
	}
	find_orphaned_locks(snapshot);
}
