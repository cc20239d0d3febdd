/* SPDX-License-Identifier: GPL-2.0 */
/* Keeps the waits that later ones repeat. See "Repeats" in offcpu.h. */
#ifndef SOURCE_TEMPLATES_H
#define SOURCE_TEMPLATES_H

#include "model/weight.h"
#include "symbolize/name/stacks.h"

struct wait_template {
	uint32_t number;
	bool may_change; /* its user stack may get other names, although no mapping changes */
	/* Its record has no more than a header. Frames name their code by keys that soon expire. */
	bool has_frames;
	uint64_t process_changes;
	uint64_t cgroup; /* the inode, or 0 */
	struct event *event; /* has the cgroup of the last repeat, for the next sum */
	struct causes causes; /* no rule can tell a repeat from its template */
	uint64_t record[];
};

/* A zeroed one is empty. A thread's go with its totals, and so never outlast their profile. */
struct templates {
	struct map by_tid;
};

/* @event has just been made of @record, with its stack from @stacks. */
void templates_add(struct templates *templates, const struct event *event,
		   const struct decoded *record, struct user_stacks *stacks);
/* NULL if it was dropped. It lasts until the next is added. */
struct wait_template *templates_find(const struct templates *templates, uint32_t tid,
				     uint32_t number);
/* Totals can come late. Templates from after @end_ns are those of a new thread with the same TID. */
void templates_forget_thread(struct templates *templates, uint32_t tid, uint64_t end_ns);
void templates_deinit(struct templates *templates);

/* Whether its event needs no new look at its record. */
bool template_is_current(const struct wait_template *template, struct processes *processes);
/* Gives the whole record that @repeat stands for. */
void template_expand(struct wait_template *template, const struct decoded *repeat,
		     struct decoded *whole);
/* The user stack for its repeats up to @last_ns. The caller has a reference. */
struct stack *template_user_stack(const struct wait_template *template, struct user_stacks *stacks,
				  uint64_t last_ns, bool may_look_again);

#endif
