/* SPDX-License-Identifier: GPL-2.0 */
/* What the report has gathered, for the files that print it. */
#ifndef VIEW_REPORT_REPORT_H
#define VIEW_REPORT_REPORT_H

#include "model/chain.h"
#include "model/time_sums.h"
#include "view/view.h"

/* The attributes that say what was waited for. */
#define WHAT_KEYS ATTRIBUTE_PROGRAM, ATTRIBUTE_CAUSE, ATTRIBUTE_OBJECT, ATTRIBUTE_DEVICE

/* Follows "X of it" or "Some of it". */
#define UNPROVEN_WORDS \
	"is in sums of an earlier release, which did not prove their waits alike: the place, object and cause may be wrong."

struct long_wait {
	uint64_t begin_ns;
	uint64_t ns;
	uint64_t age_ns; /* when the trace began; 0 if it began later, or is not known */
	struct value thread;
	const char *program;
	const char *cause;
	const char *object;
	const char *device;
	const char *place;
	struct main_chain main; /* under --why; else zero */
	bool open_start;
	bool open_end;
	bool is_timeout;
	bool has_others; /* other threads of the same program waited with it */
};

enum list {
	/* Of all waiting but idle sleeps and dormant threads: */
	LIST_DETAILS, /* by what, where, who held it, and the limits that were hit */
	LIST_THREADS,
	LIST_CGROUPS,
	LIST_WAKERS,
	LIST_STACKS,
	NR_GROUPED_LISTS, /* see groups.c */
	LIST_BY = NR_GROUPED_LISTS, /* by the keys of --by */
	/* Of the rest: */
	LIST_IDLE,
	LIST_UNCLEAR, /* idle sleeps that may have been waits for an answer */
	LIST_DORMANT,
	NR_LISTS
};

struct report {
	struct view view;
	const char *idle;
	struct map threads_seen; /* by TID: whether it has been counted as dormant */
	struct map pids_seen;
	struct offcpu_totals totals;

	struct sums lists[NR_LISTS];
	uint64_t list_ns[NR_LISTS];
	uint64_t unproven_idle_ns;
	struct sums group_keys; /* it has no rows */
	struct map groups;
	struct time_sums over_time; /* what LIST_DETAILS has, by cause */
	uint64_t weight; /* of all but dormant threads; shares are of this */
	struct map dormant_groups; /* by their sum: struct dormant_group */
	struct long_wait *longest; /* in order */
	size_t nr_longest;
	struct map timeouts; /* those that are not in that list yet: see longest.c */
};

struct dormant_group {
	struct value first_thread;
	uint64_t threads;
	uint64_t age_ns; /* the highest */
	bool is_kernel;
};

/* A program chooses to wait for these, so any stall is listed before them. */
bool is_planned_cause(const char *cause);

/* After the lists have their keys. */
void report_init_groups(struct report *report);
/* Adds a share to the grouped lists, and returns its place. */
const char *report_add_to_group(struct report *report, const struct share *share);
/* Their rows are complete only after this. */
void report_flush_groups(struct report *report);

void report_note_long_wait(struct report *report, const struct long_wait *wait);
/* The list of the longest waits is complete only after this. */
void report_flush_timeouts(struct report *report);

void report_print(struct report *report, const struct profile_end *end);
void report_print_deadlocks(struct report *report);
void report_print_comparison(struct report *report);
/* Returns whether the finding is about planned waiting. */
bool report_print_finding(struct report *report, const struct profile_end *end);
void report_print_longest(struct report *report, const struct profile_end *end);
void report_print_over_time(struct report *report, const struct profile_end *end);
void report_print_dormant(struct report *report);
void report_print_tree(struct report *report);

/* These print only under --why. The first two return whether they did. */
bool report_print_job(struct report *report);
bool report_print_roots(struct report *report, bool with_sentence);
void report_print_graph(struct report *report, const struct profile_end *end);
/* A line for each link from @first on. @start comes before the first, within @indent columns. */
void report_print_chain(struct report *report, const struct chain *chain, size_t first,
			const char *start, int indent);

/* The group of dormant threads that is most likely to matter, or NULL. */
const struct sum *report_first_dormant(const struct report *report);

#endif
