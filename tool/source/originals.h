/* SPDX-License-Identifier: GPL-2.0 */
/* Keeps the waits that later ones repeat. See "Repeats" in offcpu.h. */
#ifndef SOURCE_ORIGINALS_H
#define SOURCE_ORIGINALS_H

#include "model/weight.h"
#include "symbolize/name/stacks.h"

struct original {
	uint32_t number;
	bool may_change; /* its user stack may get other names, although no mapping changes */
	uint64_t process_changes;
	uint64_t cgroup; /* the inode, or 0 */
	struct event *event; /* has the CPU and cgroup of the last repeat, for the next sum */
	struct causes causes; /* no rule can tell a repeat from its original */
	uint64_t record[];
};

/* A zeroed one is empty. A thread's go with its totals, and so never outlast their profile. */
struct originals {
	struct map by_tid;
};

/* @event has just been made of @record, with its stack from @stacks. */
void originals_add(struct originals *originals, const struct event *event,
		   const struct decoded *record, struct user_stacks *stacks);
/* NULL if it was dropped. It lasts until the next is added. */
struct original *originals_find(const struct originals *originals, uint32_t tid, uint32_t number);
/* Totals can come late. Originals from after @end_ns are those of a new thread with the same TID. */
void originals_forget_thread(struct originals *originals, uint32_t tid, uint64_t end_ns);
void originals_deinit(struct originals *originals);

/* Whether its record would give the same event today. */
bool original_is_current(const struct original *original, struct processes *processes);
/* Gives the whole record that @repeat stands for. */
void original_expand(struct original *original, const struct decoded *repeat,
		     struct decoded *whole);
/* The user stack for its repeats up to @last_ns. The caller has a reference. */
struct stack *original_user_stack(const struct original *original, struct user_stacks *stacks,
				  uint64_t last_ns, bool may_look_again);

#endif
