/* SPDX-License-Identifier: GPL-2.0 */
/* The part of a profile that the user wants. */
#ifndef FILTER_SELECTION_H
#define FILTER_SELECTION_H

#include <regex.h>

#include "cause/table.h"
#include "filter/moment.h"

struct ids {
	uint32_t *items;
	size_t count;
};

struct texts {
	const char **items;
	size_t count;
};

struct pattern {
	regex_t *compiled; /* which must not move */
};

struct patterns {
	struct pattern *items;
	size_t count;
};

/* An empty list, or 0, lets all pass. */
struct selection {
	/* The module sees to these in a live trace. */
	struct ids pids;
	struct ids tids;
	struct ids cpus;
	struct texts comms; /* interned, and cut as the kernel cuts them */
	const char *cgroup;
	uint32_t flags; /* OFFCPU_NO_* */
	uint32_t states;
	uint64_t min_ns;
	uint64_t max_ns;
	bool no_user_stacks;

	struct patterns focus;
	struct patterns ignore;
	struct texts causes; /* interned */
	bool no_idle;
	struct moment from;
	struct moment to;
};

void selection_deinit(struct selection *selection);

bool ids_have(const struct ids *ids, uint32_t id);
bool texts_have(const struct texts *texts, const char *interned);
bool patterns_match(const struct patterns *patterns, const struct path *path);

/* What the module would have said of a thread, without and with one of its events. */
bool selection_has_thread(const struct selection *selection, const struct thread_totals *thread);
bool selection_has_thread_of(const struct selection *selection, const struct event *event);
/* The same of the wait itself. */
bool selection_has_wait(const struct selection *selection, const struct event *event);

#endif
