/* SPDX-License-Identifier: GPL-2.0 */
/* A profile: one trace, one interval of a trace, or a set of recordings. */
#ifndef MODEL_PROFILE_H
#define MODEL_PROFILE_H

#include "model/event.h"
#include "model/stack_store.h"
#include "model/timeline.h"

struct label {
	const char *key;
	const char *value;
};

#define MAX_LABELS 32

struct labels {
	struct label items[MAX_LABELS];
	size_t count;
};

/* Replaces a label with the same key. Returns false if there is no room. */
bool labels_set(struct labels *labels, const char *key, const char *value);
bool label_key_is_valid(const char *key);

/* One boot of one machine. */
struct host {
	const char *name; /* no other host of the profile has it */
	bool is_aligned; /* its clock was set by calls that were matched */
	int64_t ahead_ns; /* by this much, that clock was ahead of the first aligned host's */
};

struct profile_start {
	uint64_t time_ns;
	uint64_t realtime_ns; /* the same instant */
	const char *host;
	const char *kernel;
	const char *boot; /* times from one boot are on one clock */
	const char *user_walk; /* who follows frame pointers: "kernel" or "own" */
	uint64_t period_ns; /* of the on-CPU samples; 0 without any */
	bool has_waker_stacks;
	bool has_parallelism;
	bool has_objects;
	bool has_chains; /* the events that --why needs */
	/* Under --why the module traces everything, and these say what the user had asked for. */
	uint32_t job_pid; /* of COMMAND, or 0 */
	bool job_is_running; /* else it starts with that process's first exec */
	const char *cgroup; /* or NULL */
	bool is_chosen; /* filters have chosen among its threads */
	bool system_wide; /* each process is a job of its own */
	struct labels labels;
	/* By actors' numbers, if the recordings are of machines that ran at the same time. The source owns them. */
	const struct host *hosts;
	size_t nr_hosts;
	uint64_t from_ns; /* --from and --to, or 0 */
	uint64_t to_ns;
	bool is_reduced; /* it has results and threads' totals, and no events */
	bool has_incidents; /* its findings are those of each of its recordings by itself */
};

/* NULL unless there are several. */
static inline const char *profile_host(const struct profile_start *start, const struct actor *actor)
{
	return start->nr_hosts && actor->host < start->nr_hosts ? start->hosts[actor->host].name :
								  NULL;
}

static inline uint64_t profile_realtime(const struct profile_start *start, uint64_t time_ns)
{
	return start->realtime_ns + (time_ns - start->time_ns);
}

struct profile_end {
	uint64_t duration_ns;
	uint64_t records;
	uint64_t lost;
	uint64_t lost_ns;
	uint64_t lost_samples;
	uint64_t threshold_ns; /* as it was set */
	uint64_t max_threshold_ns;
	uint64_t untracked_threads;
	uint64_t reordered; /* events that came late, and were given a later time */
	bool over_rate; /* most of the loss was to a user's limit, and not to a full ring */
	bool interrupted; /* the loss was to a second signal, which ended the output early */
	bool kept_rare; /* waits of rare kinds stayed exact below a raised threshold */
	bool is_continued; /* it is an interval, and another follows */
	bool cut_short; /* a recording lacks its end, and so most threads' totals */
};

void profile_end_add(struct profile_end *sum, const struct profile_end *more);

/* Threads that each wait for the next one. The last waits for the first. */
struct deadlock {
	struct event **waits;
	size_t count;
};

struct hang_wait {
	struct event *wait; /* a copy */
	uint64_t ns; /* with what lies before the trace */
	const struct hang_wait *next; /* its holder's, or NULL */
	bool is_victim; /* it is stuck, and is selected */
	bool is_inferred; /* the holder's process has other threads, and this one only fits best */
	bool is_retried; /* it times out and begins again */
};

/* The stuck threads that have one root, and those between them and the root. */
struct hang {
	struct hang_wait *waits;
	size_t count;
	struct deadlock deadlock; /* the root, if it is one; it points to those waits' events */
};

void hang_deinit(struct hang *hang);

struct span {
	uint64_t begin_ns;
	uint64_t end_ns;
};

static inline bool span_has(struct span span, uint64_t ns)
{
	return span.begin_ns <= ns && ns < span.end_ns;
}

static inline uint64_t span_overlap(struct span one, struct span other)
{
	uint64_t end_ns = min_u64(one.end_ns, other.end_ns);

	return end_ns - min_u64(max_u64(one.begin_ns, other.begin_ns), end_ns);
}

/* Of an event of KIND_REQUEST. */
static inline struct span event_request_span(const struct event *event)
{
	uint64_t end_ns = event_requests_end_ns(event);

	return (struct span){ end_ns - min_u64(event->request->duration_ns, end_ns), end_ns };
}

/* What lies between --from and --to. */
struct span profile_window(const struct profile_start *start, const struct profile_end *end);

/*
 * What lasts while a profile's events pass by. Its source owns it. Profiles share nothing but
 * interned strings, so several can be held at once. A zeroed one is empty.
 */
struct profile {
	struct profile_start start;
	struct actors actors;
	struct stack_store stacks;
	struct map places; /* see place.h */
	struct timelines timelines; /* of the events that an analysis has put there */
	struct map object_names;
	size_t object_names_size;
	struct map descriptor_names; /* a cache of those, for a live source */
	struct span *gaps; /* the times that no recording has, in order; complete at the end */
	size_t nr_gaps;
	uint64_t *stops; /* the times so far at which a recording ended that no other continues */
	size_t nr_stops;

	/* What the analyses have found. It is complete at the end. */
	struct hang *hangs;
	size_t nr_hangs;
	struct finding *findings; /* in the order of their rank; only with a digest */
	size_t nr_findings;
	struct cause_total *
		*totals; /* if it is reduced; the heaviest first; its analysis owns them */
	size_t nr_totals;
	const struct family *family; /* the processes that -p selects; its analysis owns it */
	struct digest *digest; /* or NULL; its analysis owns it */
	struct explanation *explanation; /* under --why, or NULL; its analysis owns it */
};

#define OTHER_OBJECTS "[other objects]"

/*
 * The profile's own copy of an object's name. Unlike interned strings these go with the profile,
 * because a server can meet new files for ever. Past a limit, a new name becomes OTHER_OBJECTS.
 */
const char *profile_object_name(struct profile *profile, const char *name);

void profile_add_stop(struct profile *profile, uint64_t time_ns);
bool profile_stops_in(const struct profile *profile, struct span span);

/* Ignores an empty one. */
void profile_add_gap(struct profile *profile, uint64_t begin_ns, uint64_t end_ns);
/* How much of @span lies in no gap. */
uint64_t profile_traced_ns(const struct profile *profile, struct span span);
/* The time between --from and --to that was recorded. Every rate and share of time is of this. */
uint64_t profile_recorded_ns(const struct profile *profile, const struct profile_end *end);
/* The time between --from and --to that lies in gaps. */
uint64_t profile_unrecorded_ns(const struct profile *profile);
/* The time that was recorded, whatever --from and --to say. The threads' totals are of this. */
uint64_t profile_whole_ns(const struct profile *profile, const struct profile_end *end);

/* Leaves it empty, and usable. */
void profile_deinit(struct profile *profile);

struct result;

/*
 * Takes a profile: start, then events in time order and threads, then end. With --interval this
 * repeats. The profile lasts until end has returned.
 */
struct sink {
	void (*start)(struct sink *sink, struct profile *profile);
	void (*event)(struct sink *sink, const struct event *event);
	void (*thread)(struct sink *sink, const struct thread_totals *thread);
	void (*end)(struct sink *sink, const struct profile_end *end);
	/* Called now and then. Returns whether more is wanted. */
	bool (*flush)(struct sink *sink);

	/*
	 * Only the last sink has these, and only --why calls them.
	 *
	 * The selected events come once more, cut into pieces that each have one chain, or none if they
	 * are idle. Pieces have the same total weight as the events, and are not in time order.
	 */
	void (*piece)(struct sink *sink, const struct event *piece);
	/* A recording gets all that the source gave, because a chain may pass through any thread. */
	void (*unfiltered_event)(struct sink *sink, const struct event *event);
	void (*unfiltered_thread)(struct sink *sink, const struct thread_totals *thread);

	/* Only the first sink has this, and it may be NULL. The result lasts until it returns. */
	void (*result)(struct sink *sink, const struct result *result);
};

#endif
