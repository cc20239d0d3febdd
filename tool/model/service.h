/* SPDX-License-Identifier: GPL-2.0 */
/* What the analysis has found about the requests of each service, and the calls to each upstream. */
#ifndef MODEL_SERVICE_H
#define MODEL_SERVICE_H

#include "model/chain.h"
#include "model/histogram.h"

/*
 * What is happening to a request at one instant. json has the words of stage_names[], and reduced
 * recordings hold these numbers.
 */
enum stage {
	STAGE_QUEUED, /* no thread has read it; the chain is of the thread that will */
	STAGE_BEHIND, /* the thread that will answer it is busy with other requests */
	STAGE_SERVED,
	STAGE_HELPED, /* an event loop waits for another thread, which probably works for it */
	STAGE_CALLED, /* an event loop waits for a call, which was probably made for it */
	STAGE_TASK, /* a goroutine or a task of asyncio waits, which probably works for it */
	STAGE_CLIENT, /* the rest of the request, or the answer, is on its way */
	STAGE_PARKED, /* no thread and no call is known to work on it, as in a long poll */
	NR_STAGES
};

extern const char *const stage_names[NR_STAGES];

struct request_part {
	const struct chain *chain;
	enum stage stage;
	uint64_t ns;
};

/* A request that has been divided among its chains. The parts add up to its duration. */
struct explained_request {
	uint64_t end_ns; /* first, for map_by_first_u64() */
	uint64_t duration_ns;
	uint64_t queued_ns;
	struct task task;
	enum request_outcome outcome;
	uint32_t helper_tid; /* of STAGE_HELPED, or 0 */
	size_t instants;
	struct request_part *parts; /* the heaviest first */
	size_t nr_parts;
	struct request_part *steps; /* the same time in its order, to within the instants */
	size_t nr_steps;
};

/* An even choice among like requests. It thins itself out as it fills. */
struct request_sample {
	struct explained_request *items;
	size_t count;
	uint64_t offered;
	unsigned int halvings;
};

/* The parts of many requests that have one root cause. */
struct cause_of_delay {
	uint64_t ns;
	uint64_t by_stage[NR_STAGES];
	const struct chain *chain; /* the most telling */
};

/* Where the time of some of a service's requests went. */
struct breakdown {
	uint64_t count;
	/* The causes add up to less than this if no request of some length was explained. */
	uint64_t total_ns;
	uint64_t by_stage[NR_STAGES];
	uint64_t instants;
	struct cause_of_delay *causes; /* the heaviest first; without parked time */
	size_t nr_causes;
};

enum request_group {
	GROUP_TYPICAL,
	GROUP_SLOW,
	GROUP_UNANSWERED,
	NR_GROUPS
};

/* One sample for each power of two of the requests' lengths. */
#define NR_SAMPLES 64

static inline size_t sample_index(uint64_t ns)
{
	return 63 - __builtin_clzll(ns | 1);
}

/* The lengths of the requests that ended in each slot of time. Slots get wider as time goes on. */
struct lengths_over_time {
	uint64_t slot_ns;
	struct histogram *slots; /* from the start of the profile's window */
	size_t count;
};

/* Whose time the calls to one peer are. */
struct network_figures {
	/* By sample_index() and part, of the recorded calls that have an answer; or NULL. */
	uint64_t (*recorded_ns)[NR_NETWORK_PARTS];
	uint64_t least_rtt_ns; /* 0 if it is not known */
	uint64_t retransmits; /* of the recorded calls */
	bool is_matched; /* some have their request in another host's recording */

	/* These are complete at the end, and are of all answered calls. They are 0 if none was recorded. */
	uint64_t by_side[NR_NETWORK_SIDES];
	uint64_t round_trip_ns; /* a call's mean */
};

/* A program's requests on one listener, or its calls to one peer. */
struct service {
	struct endpoint endpoint;
	uint32_t host;
	struct task process; /* the one with the lowest PID; it has no TID */
	struct event *owner; /* a copy of one of that process's events, which says where it runs */
	struct traffic_counts counts;
	struct histogram lengths;
	struct lengths_over_time over_time; /* not of calls */
	uint64_t max_ns;
	struct map workers; /* a set of the TIDs that have answered explained requests */
	struct map helpers; /* the same, of those in STAGE_HELPED */
	struct request_sample answered[NR_SAMPLES], abandoned, open;
	struct request_sample slowest; /* in place of those, if the profile is reduced; in order */
	struct network_figures network; /* only of calls */

	/* These are complete at the end. */
	uint64_t slow_ns; /* a request of at least this length is slow */
	struct breakdown groups[NR_GROUPS];
};

/* If not, it has no percentiles and no findings. */
bool service_is_request_and_answer(const struct service *service);

static inline uint64_t service_percentile(const struct service *service, double percent)
{
	return min_u64(histogram_percentile(&service->lengths, percent), service->max_ns);
}

static inline uint64_t service_unanswered(const struct service *service)
{
	return service->counts.abandoned + service->counts.open;
}

static inline bool stage_is_inferred(enum stage stage)
{
	return stage == STAGE_HELPED || stage == STAGE_CALLED || stage == STAGE_TASK;
}

static inline uint64_t inferred_ns(const uint64_t *by_stage)
{
	return by_stage[STAGE_HELPED] + by_stage[STAGE_CALLED] + by_stage[STAGE_TASK];
}

static inline uint64_t queueing_ns(const uint64_t *by_stage)
{
	return by_stage[STAGE_QUEUED] + by_stage[STAGE_BEHIND];
}

/* Whether the chain passes through a JVM's thread that collects garbage while all others are stopped. */
bool chain_is_collection(const struct chain *chain);
/* Whether the two chains end in the same kind of thread, waiting for the same thing. */
bool chains_share_root(const struct chain *one, const struct chain *other);

/* The slow and unanswered requests that were explained, by their end, in an array to free. */
const struct explained_request **service_slow_requests(const struct service *service,
						       size_t *count);
/* The calls of @caller's program to the peer that has this name, or NULL. */
const struct service *upstream_find(const struct explanation *explanation,
				    const struct event *caller, const char *name);

/* The slot of the time @ns after the window's start. There are never more than @most. */
struct histogram *lengths_at(struct lengths_over_time *over_time, uint64_t ns, size_t most);

/* Its duration, less the time for which it was parked. A long poll is not slow by this. */
uint64_t explained_request_active_ns(const struct explained_request *request);
void explained_request_deinit(struct explained_request *request);
void request_sample_deinit(struct request_sample *sample);
void service_forget_groups(struct service *service);
void service_destroy(struct service *service);

#endif
