// SPDX-License-Identifier: GPL-2.0
/*
 * A long wait is cut at its instants, so its pieces add up to its exact length.
 *
 * A short wait may cover no instant, and those that cover one are not the ones that carry the weight
 * of the short waits. So the two are collected apart, in rounds of a second. Then the weight is shared
 * among the chains that were seen, each by the time that its instants stand for.
 */
#include <stdlib.h>

#include "analysis/why/divide.h"
#include "analysis/why/follow.h"

#define ROUND_NS NS_PER_S
#define MAX_HITS 20000

/* A sleep, or the run-queue wait after it. */
struct wait_part {
	const struct event *wait; /* whole */
	const struct event *kept;
	enum part part;
	uint64_t begin_ns, end_ns;
	uint64_t weight_ns;
	size_t first, end; /* its instants */
};

struct hit {
	struct event *piece;
	struct chain *chain;
	uint64_t period_ns;
};

/* One part of @wait, from @begin_ns to @end_ns. */
static struct event cut_piece(const struct event *wait, enum part part, uint64_t begin_ns,
			      uint64_t end_ns)
{
	struct event piece = *wait;

	piece.kind = KIND_WAIT;
	piece.time_ns = end_ns;
	piece.trimmed_ns = 0;
	piece.duration_ns = end_ns - begin_ns;
	piece.weight_ns = piece.duration_ns;
	piece.sleep_ns = part == PART_SLEEP ? piece.duration_ns : 0;
	piece.open_start = false;
	piece.open_end = false;
	return piece;
}

/* Whether another thread was working on the answer to an unclear sleep, and not idle itself. */
static bool leads_to_work(const struct chain *chain)
{
	const struct link *root = chain->links[chain_root(chain)];
	size_t i;

	for (i = 1; i < chain->count; i++)
		if (!strcmp(chain->links[i]->share.cause, CAUSE_IDLE) &&
		    !event_may_await_answer(chain->links[i]->share.event))
			return false;
	return !root->unknown && strcmp(root->share.cause, CAUSE_IDLE) != 0;
}

static bool drops_chain(const struct divider *divider, const struct chain *chain)
{
	return chain && !divider->follows_idle &&
	       !strcmp(chain->links[0]->share.cause, CAUSE_IDLE) && !leads_to_work(chain);
}

static void give(struct divider *divider, struct event piece, struct chain *chain,
		 uint64_t weight_ns)
{
	if (!weight_ns)
		return;
	piece.sampled |= weight_ns != piece.duration_ns;
	piece.weight_ns = weight_ns;
	piece.sleep_ns = piece.sleep_ns ? weight_ns : 0;
	piece.chain = drops_chain(divider, chain) ? NULL : chain;
	if (piece.chain) {
		chain->weight_ns += weight_ns;
		divider->explanation->weight_ns += weight_ns;
	}
	divider->views->piece(divider->views, &piece);
}

static void give_span(struct divider *divider, const struct wait_part *span, struct chain *chain,
		      uint64_t begin_ns, uint64_t end_ns)
{
	struct event piece = cut_piece(span->kept, span->part, begin_ns, end_ns);

	piece.whole_ns = span->end_ns - span->begin_ns;
	give(divider, piece, chain, end_ns - begin_ns);
}

/* The chain at instant *@index. Moves that past the instants at which it is sure to be the same. */
static struct chain *follow_run(struct divider *divider, const struct wait_part *span,
				size_t *index)
{
	const struct instants *instants = divider->instants;
	uint64_t until_ns;
	struct chain *chain = follow(divider->explanation, span->wait,
				     instants->items[*index].time_ns, &until_ns);
	size_t next = min_u64(max_u64(instants_after(instants, until_ns), *index + 1), span->end);

	chain->instants += next - *index;
	*index = next;
	return chain;
}

static void note_weight(struct map *weights, struct main_chain *heaviest, const struct chain *chain,
			uint64_t ns)
{
	uint64_t *weight = map_get(weights, &chain, sizeof(void *), sizeof(*weight), NULL);

	*weight += ns;
	if (*weight > heaviest->weight_ns) {
		heaviest->chain = chain;
		heaviest->weight_ns = *weight;
	}
}

static void divide_exact(struct divider *divider, const struct wait_part *span)
{
	const struct instants *instants = divider->instants;
	uint64_t total = instants_weight(instants, span->first, span->end);
	uint64_t from_ns = min_u64(max_u64(span->begin_ns, instants->dropped_until_ns),
				   span->end_ns);
	struct main_chain heaviest = { span->kept->time_ns };
	uint64_t begin_ns = from_ns, end_ns;
	bool is_sleep = span->part == PART_SLEEP;
	size_t index = span->first;
	struct map weights = { 0 };
	struct chain *chain;

	if (from_ns > span->begin_ns)
		give_span(divider, span,
			  follow_nowhere(divider->explanation, span->wait, span->part,
					 is_sleep ? UNKNOWN_TOO_OLD : NULL),
			  span->begin_ns, from_ns);
	if (!total)
		give_span(divider, span,
			  follow_nowhere(divider->explanation, span->wait, span->part,
					 is_sleep ? UNKNOWN_NO_RECORD : NULL),
			  from_ns, span->end_ns);
	for (; index < span->end; begin_ns = end_ns) {
		chain = follow_run(divider, span, &index);
		end_ns = from_ns + scale(span->end_ns - from_ns,
					 instants_weight(instants, span->first, index), total);
		give_span(divider, span, chain, begin_ns, end_ns);
		if (!drops_chain(divider, chain))
			note_weight(&weights, &heaviest, chain, end_ns - begin_ns);
	}
	if (is_sleep)
		*(struct main_chain *)actor_map_get(&divider->explanation->last_sleeps,
						    span->wait->actor, sizeof(heaviest)) = heaviest;
	map_clear(&weights);
}

static void collect_short(struct divider *divider, const struct wait_part *span)
{
	struct event piece = cut_piece(span->kept, span->part, span->begin_ns, span->end_ns);
	size_t index = span->first, first;
	struct chain *chain;

	if (span->weight_ns && !divider->short_ns) {
		event_destroy(divider->short_wait);
		divider->short_wait = event_copy(&piece);
		divider->short_part = span->part;
	}
	divider->short_ns += span->weight_ns;
	while (index < span->end) {
		first = index;
		chain = follow_run(divider, span, &index);
		*APPEND(divider->hits, divider->nr_hits) = (struct hit){
			event_copy(&piece), chain, instants_weight(divider->instants, first, index)
		};
	}
}

static void forget_hits(struct divider *divider)
{
	while (divider->nr_hits)
		event_destroy(divider->hits[--divider->nr_hits].piece);
}

static void end_round(struct divider *divider)
{
	uint64_t total = 0, before = 0, given = 0, share;
	size_t i;

	for (i = 0; i < divider->nr_hits; i++)
		total += divider->hits[i].period_ns;
	for (i = 0; i < divider->nr_hits; i++, given = share) {
		before += divider->hits[i].period_ns;
		share = scale(divider->short_ns, before, total);
		give(divider, *divider->hits[i].piece, divider->hits[i].chain, share - given);
	}
	divider->short_ns -= given;
	forget_hits(divider);
}

/* A round goes on until it has some weight. Otherwise rare short waits would get no chains. */
static void end_round_if_due(struct divider *divider, uint64_t time_ns)
{
	if ((time_ns > divider->round_end_ns && divider->short_ns) ||
	    divider->nr_hits >= MAX_HITS) {
		end_round(divider);
		divider->round_end_ns = time_ns + ROUND_NS;
	}
}

/* The divider that follows the idle @sleep, or NULL if it starts no chain. */
static struct divider *divider_of_idle(struct divider *divider, const struct event *sleep)
{
	if (divider->follows_idle)
		return divider;
	if (!divider->follows_unclear || sleep->kernel_thread || !event_waking_task(sleep) ||
	    !event_may_await_answer(sleep))
		return NULL;
	if (!divider->unclear) {
		divider->unclear = xzalloc(sizeof(*divider));
		*divider->unclear = (struct divider){ divider->explanation, divider->instants,
						      divider->views };
	}
	end_round_if_due(divider->unclear, sleep->time_ns);
	return divider->unclear;
}

static void divide(struct divider *divider, struct wait_part *span)
{
	const struct event *wait = span->kept;
	bool is_sleep = span->part == PART_SLEEP;
	struct divider *follower = is_sleep && !strcmp(wait->sleep_cause, CAUSE_IDLE) ?
					   divider_of_idle(divider, span->wait) :
					   divider;

	span->first = instants_after(divider->instants, span->begin_ns);
	span->end = instants_after(divider->instants, span->end_ns);
	if (event_is_for_chains(wait))
		span->weight_ns = 0;
	if (!follower)
		give(divider, cut_piece(wait, PART_SLEEP, span->begin_ns, span->end_ns), NULL,
		     span->weight_ns);
	/* Two periods are sure to hold an instant. A run-queue wait is its own root, and needs none. */
	else if (!wait->sampled &&
		 (!is_sleep || span->end_ns - span->begin_ns >= 2 * divider->instants->period_ns))
		divide_exact(follower, span);
	else
		collect_short(follower, span);
}

/*
 * A sum is its own root, because a timer or a device ended each of its sleeps. The exception is an
 * idle sum in an old recording, which starts no chain by default.
 */
static void give_part_of_sum(struct divider *divider, const struct event *sum, enum part part,
			     uint64_t weight_ns)
{
	bool is_sleep = part == PART_SLEEP, has_chain;
	struct event piece = *sum;

	piece.duration_ns = max_u64(scale(sum->duration_ns, weight_ns, sum->weight_ns), 1);
	piece.sleep_ns = is_sleep;
	has_chain = !is_sleep || divider->follows_idle || strcmp(sum->sleep_cause, CAUSE_IDLE) != 0;
	give(divider, piece,
	     has_chain && weight_ns ? follow_nowhere(divider->explanation, sum, part, NULL) : NULL,
	     weight_ns);
}

void divider_add(struct divider *divider, const struct event *wait, const struct event *kept)
{
	uint64_t begin_ns = event_begin_ns(kept), woken_ns = event_sleep_end_ns(kept);

	if (event_is_on_cpu(kept) || kept->is_dormant || !kept->duration_ns) {
		if (!event_is_for_chains(kept))
			divider->views->piece(divider->views, kept);
		return;
	}
	if (kept->kind == KIND_SUM) {
		give_part_of_sum(divider, kept, PART_SLEEP, kept->sleep_ns);
		give_part_of_sum(divider, kept, event_other_part(kept),
				 kept->weight_ns - kept->sleep_ns);
		return;
	}
	end_round_if_due(divider, wait->time_ns);
	if (kept->sleep_ns)
		divide(divider,
		       &(struct wait_part){ wait, kept, PART_SLEEP, begin_ns,
					    max_u64(woken_ns, begin_ns + 1), kept->sleep_ns });
	if (kept->weight_ns > kept->sleep_ns)
		divide(divider, &(struct wait_part){ wait, kept, event_other_part(kept), woken_ns,
						     begin_ns + kept->duration_ns,
						     kept->weight_ns - kept->sleep_ns });
}

void divider_flush(struct divider *divider)
{
	enum part part = divider->short_part;

	if (divider->unclear)
		divider_flush(divider->unclear);
	end_round(divider);
	if (divider->short_ns)
		give(divider, *divider->short_wait,
		     follow_nowhere(divider->explanation, divider->short_wait, part,
				    part == PART_SLEEP ? UNKNOWN_TOO_SHORT : NULL),
		     divider->short_ns);
	divider_deinit(divider);
}

void divider_deinit(struct divider *divider)
{
	if (divider->unclear)
		divider_deinit(divider->unclear);
	free(divider->unclear);
	forget_hits(divider);
	free(divider->hits);
	event_destroy(divider->short_wait);
	*divider = (struct divider){ divider->explanation, divider->instants, divider->views,
				     divider->follows_idle, divider->follows_unclear };
}
