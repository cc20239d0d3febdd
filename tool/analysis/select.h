/* SPDX-License-Identifier: GPL-2.0 */
/* The last step: passes on the events and threads that the user has selected. */
#ifndef ANALYSIS_SELECT_H
#define ANALYSIS_SELECT_H

#include "analysis/selection.h"
#include "analysis/step.h"

struct selector {
	struct step step;
	const struct selection *selection;
	const struct labels *labels;
	bool replays;
	struct map by_stack; /* which patterns each stack matches */
	struct map by_object; /* whether each matches */
	struct map matched; /* the names and globs of the selection that something has matched */
	struct map by_actor;
	struct family family;
	const char *idle;
	bool is_quiet; /* another selector warns of what matches nothing */
	uint64_t records;
	uint64_t watched_ns; /* the length of all profiles so far */
	uint64_t from_ns;
	uint64_t to_ns; /* 0 before the first start */
};

/* The selector also adds @labels to each profile. */
struct sink *selector_init(struct selector *selector, struct sink *next,
			   const struct selection *selection, const struct labels *labels,
			   bool replays);
/* Whether any of @event is selected. It is then cut down to that. */
bool selector_keeps(struct selector *selector, struct event *event);
/* Whether its thread and some of its time are selected. Either way it loses the stacks that are not wanted. */
bool selector_has_thread(struct selector *selector, struct event *wait);
/* Whether traffic or a request is selected. It stays whole. */
/* May drop its stack. */
bool selector_wants_tasks(struct selector *selector, struct event *sample);
bool selector_wants_requests(struct selector *selector, const struct event *event);
void selector_deinit(struct selector *selector);

#endif
