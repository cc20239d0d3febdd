/* SPDX-License-Identifier: GPL-2.0 */
/* Gives a record its user stack, unwinding and naming each one only once. */
#ifndef SYMBOLIZE_NAME_STACKS_H
#define SYMBOLIZE_NAME_STACKS_H

#include "symbolize/runtime/runtimes.h"
#include "symbolize/unwind/known.h"
#include "util/list.h"

struct user_stacks {
	struct processes *processes;
	bool use_tables;
	uint64_t round; /* perf maps are looked at once a round */
	size_t held; /* by all caches, roughly in bytes */
	uint64_t unwinds;
	bool last_may_change; /* the last stack that was given is truncated, or has generated code */
	struct known_stacks known;
	struct runtimes runtimes;
	struct ids unprepared; /* processes that may have started a runtime */
	struct call_list list;
};

void user_stacks_init(struct user_stacks *stacks, struct processes *processes, bool use_tables);
/* After the processes have been freed. */
void user_stacks_deinit(struct user_stacks *stacks);
/* Adds the frames of language runtimes from now on. It comes before any process is read. */
void user_stacks_use_runtimes(struct user_stacks *stacks, struct walk_sink sink);
/* Looks into the runtimes that have been mapped since the last call, ahead of their records. */
void user_stacks_prepare(struct user_stacks *stacks);

/* The stack lasts until the next call, or until its process changes. */
struct stack *user_stack(struct user_stacks *stacks, const struct decoded *record);
/* The name of the runtime's lock that a wait with its stack is for, or NULL. May set its holder. */
const char *user_stacks_find_lock(struct user_stacks *stacks, struct event *event,
				  const struct decoded *record);
/* Gives the thread its whole name, if its runtime has one. */
void user_stacks_name_thread(struct user_stacks *stacks, struct task *task);

#endif
