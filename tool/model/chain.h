/* SPDX-License-Identifier: GPL-2.0 */
/* What --why has found: chains from waits to their root causes, and a job's critical path. */
#ifndef MODEL_CHAIN_H
#define MODEL_CHAIN_H

#include "model/sums.h"
#include "model/task_place.h"

#define MAX_LINKS 16

/* Why a chain could not be followed. json has these words. */
#define UNKNOWN_HIDDEN "hidden"
#define UNKNOWN_UNTRACED "untraced"
#define UNKNOWN_NO_RECORD "no-record"
#define UNKNOWN_NO_WAKER "no-waker"
#define UNKNOWN_OPEN "open"
#define UNKNOWN_TOO_OLD "too-old"
#define UNKNOWN_TOO_SHORT "too-short"
#define UNKNOWN_UNREAD "unread"
#define UNKNOWN_GOROUTINE "goroutine"
#define UNKNOWN_EARLIER "earlier"
#define UNKNOWN_REDUCED "reduced"
#define UNKNOWN_TOO_MANY "too-many"

/*
 * What one thread was doing. Its event is the first that was like this, and has no meaningful times.
 * A link that waits for a CPU has who had it as its event's preemptor.
 */
struct link {
	struct share share; /* for attribute_get(); its event is the link's own */
	const char *pool;
	const char *place;
	const char *unknown; /* an UNKNOWN_*, if its cause is CAUSE_UNKNOWN */
	const struct contention *contention; /* at the end, if it shares a resource; else NULL */
};

/* Each link waits for the next one. The first is of a selected thread, and the last is the root. */
struct chain {
	uint64_t id; /* from 1; first, for map_by_first_u64() */
	uint64_t weight_ns;
	uint64_t instants; /* at which it was seen */
	bool has_unproven_sum; /* at some of those: see event_is_unproven_sum() */
	size_t count;
	const struct link *const *links;
};

/* The heaviest chain of one sleep. */
struct main_chain {
	uint64_t end_ns; /* of that wait */
	const struct chain *chain;
	uint64_t weight_ns;
};

struct path_step {
	uint64_t end_ns;
	uint64_t duration_ns;
	struct task task; /* all zero, with a name, for a sum of short steps */
	const char *command; /* or NULL */
	const char *cause;
	const char *object; /* these three may be NULL */
	const char *device;
	const char *place;
};

/* From the start of the first to the end of the last. */
static inline uint64_t steps_span_ns(const struct path_step *steps, size_t count)
{
	return steps[count - 1].end_ns - steps[0].end_ns + steps[0].duration_ns;
}

/* Chains that are alike in some way. */
struct chain_group {
	uint64_t weight_ns;
	uint64_t instants;
	const struct chain *chain; /* the heaviest of its heaviest part */
	uint64_t part_ns; /* of that part */
	size_t nr_parts;
	bool is_planned;
	bool has_unproven_sum;
};

struct explanation {
	struct profile *profile;
	bool no_kernel_stacks, no_user_stacks; /* in links */
	bool explains_all_services; /* the user has asked about them, so each gets its breakdown */
	bool is_only_of_services; /* the user has named listeners, so other waits are no finding */
	struct sums link_keys; /* only to tell links apart */
	struct map links; /* by their row of link_keys */
	struct map chains; /* by their links */
	struct chain **by_id; /* at index ID - 1 */
	uint64_t weight_ns; /* of all chains */
	struct exchanges *exchanges; /* the recent calls and requests; its analysis owns them */
	struct map last_sleeps; /* by actor: struct main_chain, of its last long sleep */

	/* These are complete at the end. */
	struct chain_group *roots; /* the chains by their root cause, the most interesting first */
	size_t nr_roots;
	struct path_step *steps; /* the critical path, in time order */
	size_t nr_steps;
	struct service **services; /* listeners and then upstreams, each by their total time */
	size_t nr_services;
	struct task_place *task_places; /* the heaviest first */
	size_t nr_task_places;
};

void explanation_init(struct explanation *explanation, struct profile *profile);
/* Takes a zeroed one too. */
void explanation_deinit(struct explanation *explanation);

/* The first makes a link of one part of an event, and the second one that cannot be followed. */
const struct link *explanation_link(struct explanation *explanation, const struct event *given,
				    enum part part);
const struct link *explanation_unknown(struct explanation *explanation, const struct task *task,
				       const char *reason);
struct chain *explanation_chain(struct explanation *explanation, const struct link *const *links,
				size_t count);

/* Of the sleep of the event that has just come. NULL if it has none, or @explanation is NULL. */
const struct main_chain *explanation_main_chain(const struct explanation *explanation,
						const struct event *event);
void explanation_forget_thread(struct explanation *explanation, const struct actor *actor);
/* In an array of explanation->chains.count, to free. Some may have no weight. */
struct chain **explanation_heaviest_first(const struct explanation *explanation);

/* The index of the link that people would call the root. A kernel thread that serves it is not. */
size_t chain_root(const struct chain *chain);
/* The thread's pool, after its program's name if that is another. Interned. */
const char *link_name(const struct link *link);

#endif
