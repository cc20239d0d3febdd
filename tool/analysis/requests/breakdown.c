// SPDX-License-Identifier: GPL-2.0
/*
 * The histogram has the time of all requests, and only some were explained. So the explained requests of
 * each length stand for the histogram's time at that length, however many were left out.
 */
#include <stdlib.h>

#include "analysis/requests/services.h"

/* By default a request is slow if it exceeds the median by both of these. */
#define SLOW_FACTOR 3
#define SLOW_MARGIN_NS (25 * NS_PER_MS)
/* A chain that passes through another thread says more, so it is shown even if it is this much lighter. */
#define LONGER_CHAIN_BONUS 3
#define MAX_CAUSES 256
#define LONGEST_TASK_PERIOD_NS NS_PER_S

struct task_time {
	uint64_t seen_ns, unseen_ns;
	uint64_t moved_ns; /* from the second to the first */
};

struct weighed_chain {
	uint64_t id; /* first, for map_by_first_u64() */
	const struct chain *chain;
	uint64_t by_stage[NR_STAGES];
	uint64_t ns;
};

static bool is_unseen_task(const struct request_part *part)
{
	return part->stage == STAGE_TASK && part->chain->links[0]->unknown;
}

/*
 * Tasks are read about ten times a second, so most short requests have no sample of theirs. Those that have one
 * stand for them, as far as chance can explain the lack.
 */
static struct task_time weigh_tasks(const struct request_sample *sample, struct span lengths)
{
	const struct explained_request *request;
	struct task_time time = { 0 };
	const struct request_part *part;

	for (request = sample->items; request < sample->items + sample->count; request++) {
		for (part = request->parts; span_has(lengths, request->duration_ns) &&
					    part < request->parts + request->nr_parts;
		     part++) {
			if (is_unseen_task(part)) {
				time.unseen_ns += part->ns;
			} else if (part->stage == STAGE_TASK) {
				time.seen_ns += part->ns;
				time.moved_ns += scale(part->ns, LONGEST_TASK_PERIOD_NS,
						       request->duration_ns);
			}
		}
	}
	time.moved_ns = min_u64(time.moved_ns, time.unseen_ns);
	return time;
}

static uint64_t weight_of(const struct request_part *part, const struct task_time *time)
{
	if (is_unseen_task(part))
		return part->ns - scale(part->ns, time->moved_ns, time->unseen_ns);
	return part->ns +
	       (part->stage == STAGE_TASK ? scale(part->ns, time->moved_ns, time->seen_ns) : 0);
}

/* The sample's requests whose length is in @lengths stand for @total_ns. */
static void add_sample(struct breakdown *breakdown, struct map *chains,
		       const struct request_sample *sample, struct span lengths, uint64_t total_ns)
{
	const struct explained_request *request, *end = sample->items + sample->count;
	const struct request_part *part;
	struct weighed_chain *weighed;
	struct task_time tasks = weigh_tasks(sample, lengths);
	uint64_t explained_ns = 0, ns;

	for (request = sample->items; request < end; request++)
		if (span_has(lengths, request->duration_ns))
			explained_ns += request->duration_ns;
	for (request = sample->items; request < end; request++) {
		if (!span_has(lengths, request->duration_ns))
			continue;
		breakdown->instants += request->instants;
		for (part = request->parts; part < request->parts + request->nr_parts; part++) {
			ns = scale(total_ns, weight_of(part, &tasks), explained_ns);
			breakdown->by_stage[part->stage] += ns;
			if (part->stage == STAGE_PARKED || !ns)
				continue;
			weighed = map_get(chains, &part->chain, sizeof(void *), sizeof(*weighed),
					  NULL);
			weighed->id = part->chain->id;
			weighed->chain = part->chain;
			weighed->by_stage[part->stage] += ns;
			weighed->ns += ns;
		}
	}
}

static struct cause_of_delay *cause_of(struct breakdown *breakdown, const struct chain *chain)
{
	size_t i = 0;

	while (i < breakdown->nr_causes && !chains_share_root(breakdown->causes[i].chain, chain))
		i++;
	if (i == MAX_CAUSES)
		return NULL;
	if (i == breakdown->nr_causes)
		*APPEND(breakdown->causes,
			breakdown->nr_causes) = (struct cause_of_delay){ .chain = chain };
	return &breakdown->causes[i];
}

static int chains_by_weight(const void *left, const void *right)
{
	const struct weighed_chain *a = *(void *const *)left, *b = *(void *const *)right;

	return compare_u64(b->ns, a->ns) ?: compare_u64(a->id, b->id);
}

static int causes_by_weight(const void *left, const void *right)
{
	const struct cause_of_delay *a = left, *b = right;

	return compare_u64(b->ns, a->ns) ?: compare_u64(a->chain->id, b->chain->id);
}

/* Chains name their threads, so one way to a root has many. This adds them up by their places. */
static uint64_t add_to_way(struct map *ways, const struct weighed_chain *weighed)
{
	const char *key[2 * MAX_LINKS];
	size_t root = chain_root(weighed->chain), i;
	uint64_t *ns;

	for (i = 0; i <= root; i++) {
		key[2 * i] = weighed->chain->links[i]->share.cause;
		key[2 * i + 1] = weighed->chain->links[i]->place;
	}
	ns = map_get(ways, key, 2 * i * sizeof(*key), sizeof(*ns), NULL);
	*ns += weighed->ns;
	return *ns * (root && !weighed->chain->links[root]->unknown ? LONGER_CHAIN_BONUS : 1);
}

/* Empties @chains. */
static void group_by_root(struct breakdown *breakdown, struct map *chains)
{
	struct weighed_chain **sorted = map_sorted(chains, chains_by_weight);
	uint64_t best[MAX_CAUSES] = { 0 }, score;
	struct cause_of_delay *cause;
	struct map ways = { 0 };
	size_t i, stage;

	for (i = 0; i < chains->count; i++) {
		cause = cause_of(breakdown, sorted[i]->chain);
		if (!cause)
			continue;
		cause->ns += sorted[i]->ns;
		for (stage = 0; stage < NR_STAGES; stage++)
			cause->by_stage[stage] += sorted[i]->by_stage[stage];
		score = add_to_way(&ways, sorted[i]);
		if (score > best[cause - breakdown->causes]) {
			best[cause - breakdown->causes] = score;
			cause->chain = sorted[i]->chain;
		}
	}
	if (breakdown->causes)
		qsort(breakdown->causes, breakdown->nr_causes, sizeof(*cause), causes_by_weight);
	free(sorted);
	map_clear(&ways);
	map_clear(chains);
}

static void break_down_answered(struct breakdown *breakdown, const struct service *service,
				struct span wanted)
{
	struct histogram_range range;
	struct map chains = { 0 };
	struct span lengths;
	size_t i;

	for (i = 0; i < NR_SAMPLES - 1; i++) {
		lengths = (struct span){ max_u64(wanted.begin_ns, i ? 1ULL << i : 0),
					 min_u64(wanted.end_ns, 2ULL << i) };
		range = histogram_range(&service->lengths, lengths.begin_ns, lengths.end_ns);
		breakdown->count += range.count;
		breakdown->total_ns += range.ns;
		add_sample(breakdown, &chains, &service->answered[i], lengths, range.ns);
	}
	group_by_root(breakdown, &chains);
}

/* Only their number is known of all, so the explained ones give their mean length. */
static void add_unanswered(struct breakdown *breakdown, struct map *chains,
			   const struct request_sample *sample, uint64_t count)
{
	uint64_t ns = 0;
	size_t i;

	for (i = 0; i < sample->count; i++)
		ns += sample->items[i].duration_ns;
	ns = scale(ns, count, sample->count);
	breakdown->count += count;
	breakdown->total_ns += ns;
	add_sample(breakdown, chains, sample, (struct span){ 0, UINT64_MAX }, ns);
}

void service_break_down(struct service *service, uint64_t slow_ns)
{
	struct breakdown *unanswered = &service->groups[GROUP_UNANSWERED];
	uint64_t median_ns = service_percentile(service, 50), edge_ns;
	struct map chains = { 0 };

	service->slow_ns = slow_ns ?: max_u64(SLOW_FACTOR * median_ns, median_ns + SLOW_MARGIN_NS);
	if (!service_is_request_and_answer(service))
		return;
	edge_ns = histogram_bucket_of(service->slow_ns);
	break_down_answered(&service->groups[GROUP_TYPICAL], service, (struct span){ 0, edge_ns });
	break_down_answered(&service->groups[GROUP_SLOW], service,
			    (struct span){ edge_ns, UINT64_MAX });
	add_unanswered(unanswered, &chains, &service->abandoned, service->counts.abandoned);
	add_unanswered(unanswered, &chains, &service->open, service->counts.open);
	group_by_root(unanswered, &chains);
}
