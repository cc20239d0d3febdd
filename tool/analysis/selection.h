/* SPDX-License-Identifier: GPL-2.0 */
/* The part of a profile that the user wants. */
#ifndef ANALYSIS_SELECTION_H
#define ANALYSIS_SELECTION_H

#include <regex.h>

#include "analysis/family.h"
#include "model/time_option.h"
#include "model/thread_filter.h"

struct pattern {
	regex_t *compiled; /* which must not move */
};

struct patterns {
	struct pattern *items;
	size_t count;
};

/* An empty list, or 0, lets all pass. */
struct selection {
	/* In a live trace the module applies these. */
	struct thread_filter threads;
	uint32_t flags; /* OFFCPU_NO_* */
	uint32_t states;
	uint64_t min_ns;
	uint64_t max_ns;
	bool no_user_stacks;
	bool wants_job; /* only COMMAND and its descendants, if the profile has one */

	struct patterns focus;
	struct patterns ignore;
	struct strings causes; /* interned */
	struct strings objects; /* globs */
	struct strings listeners; /* of --port, by the names that their services have */
	uint64_t slow_ns; /* of --slower-than */
	bool no_idle;
	bool no_dormant;
	struct time_option from;
	struct time_option to;
};

void selection_deinit(struct selection *selection);

/* Whether it picks some processes or threads, and not the whole machine. */
bool selection_is_narrow(const struct selection *selection, const struct profile_start *start);

/* The name of --comm that @comm has, or NULL. Those are cut as the kernel cuts them, and Java's are not. */
const char *selection_find_comm(const struct selection *selection, const char *comm);
bool patterns_match(const struct patterns *patterns, const struct name_stack *stack);

/*
 * What the module would have said of a thread, without and with one of its events. @family has the
 * processes of -p, or of the job, with those of their descendants that are known.
 */
bool selection_has_thread(const struct selection *selection, const struct profile_start *start,
			  const struct family *family, const struct thread_totals *thread);
bool selection_has_thread_of(const struct selection *selection, const struct profile_start *start,
			     const struct family *family, const struct event *event);
/* The same of the wait itself. */
bool selection_has_wait(const struct selection *selection, const struct event *event);

#endif
