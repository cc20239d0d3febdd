/* SPDX-License-Identifier: GPL-2.0 */
/* The step that adds the selected waits up in the ways that findings and the report need. */
#ifndef ANALYSIS_DIGEST_DIGEST_H
#define ANALYSIS_DIGEST_DIGEST_H

#include "analysis/step.h"
#include "model/chain.h"
#include "model/time_sums.h"

/* The attributes that say what was waited for. */
#define WHAT_KEYS ATTRIBUTE_PROGRAM, ATTRIBUTE_CAUSE, ATTRIBUTE_OBJECT, ATTRIBUTE_DEVICE

struct digest_config {
	bool is_wanted; /* an output shows findings */
	enum weight weight;
	const enum attribute_id *keys; /* of --by */
	size_t nr_keys;
	size_t nr_longest;
	bool wants_idle;
	bool is_filtered; /* the user has chosen some kinds of waits, and so wants the heaviest of them */
};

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
	struct span event_span; /* of the wait or sum that it came in */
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

struct dormant_group {
	struct value first_thread;
	uint64_t threads;
	uint64_t age_ns; /* the highest */
	bool is_kernel;
};

struct digest {
	struct step step;
	const struct digest_config *config;
	const char *idle;
	struct actor_set threads, processes, dormant_threads;
	struct offcpu_totals totals;

	struct sums lists[NR_LISTS];
	uint64_t list_ns[NR_LISTS];
	uint64_t unproven_idle_ns;
	struct sums group_keys; /* it has no rows */
	struct map groups;
	struct map examples; /* by a row of LIST_DETAILS: a copy of its longest wait */
	bool is_narrow; /* the user has asked about some threads or waits, and not about the machine */
	char *doubt; /* the largest wait that could not be judged, as a sentence; or NULL */
	struct time_sums over_time; /* what LIST_DETAILS has, by cause */
	uint64_t weight; /* of all but dormant threads; shares are of this */
	struct map dormant_groups; /* by their sum: struct dormant_group */
	struct long_wait *longest; /* in order */
	size_t nr_longest;
	struct map timeouts; /* those that are not in that list yet: see longest.c */
};

/* A profile has its digest, and its findings, by the time that the views get its end. */
struct sink *digest_init(struct digest *digest, struct sink *next,
			 const struct digest_config *config);
void digest_deinit(struct digest *digest);

/* After the lists have their keys. */
void digest_init_groups(struct digest *digest);
/* Adds a share to the grouped lists, and returns its place. */
const char *digest_add_to_group(struct digest *digest, const struct share *share);
/* The longest wait of a row of LIST_DETAILS, or NULL if there were too many rows. */
const struct event *digest_example(const struct digest *digest, const struct sum *detail);
/* Their rows are complete only after this. */
void digest_flush_groups(struct digest *digest);

void digest_note_long_wait(struct digest *digest, const struct long_wait *wait);
/* The list of the longest waits is complete only after this. */
void digest_flush_timeouts(struct digest *digest);

#endif
