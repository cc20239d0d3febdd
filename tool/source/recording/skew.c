// SPDX-License-Identifier: GPL-2.0
/*
 * A request lies inside its call, so each match bounds the difference of two clocks from both sides. The
 * match that spent least time in the network has the narrowest bounds, and their middle is taken.
 */
#include <stdlib.h>

#include "source/recording/skew.h"

/* Twice this many calls and requests wait for their other side. */
#define MAX_TURNS (1U << 18)
/* Clocks drift, so matches agree if they are this close. */
#define AGREEMENT_NS (500 * NS_PER_MS)

struct turn {
	struct span span;
	const char *boot;
	bool is_call, is_answered;
};

struct pair {
	uint64_t order; /* first, for map_by_first_u64() */
	const char *caller, *server;
	int64_t ahead_ns; /* the server's clock */
	uint64_t error_ns;
	uint64_t lead; /* of the matches that agree, over those that do not */
};

static uint64_t distance(int64_t one, int64_t other)
{
	return one > other ? (uint64_t)one - (uint64_t)other : (uint64_t)other - (uint64_t)one;
}

/* A majority decides, so that two keys that are equal by chance cannot move a clock. */
static void vote(struct pair *pair, int64_t ahead_ns, uint64_t error_ns)
{
	if (pair->lead &&
	    distance(ahead_ns, pair->ahead_ns) > AGREEMENT_NS + error_ns + pair->error_ns) {
		pair->lead--;
		return;
	}
	if (!pair->lead++ || error_ns < pair->error_ns) {
		pair->ahead_ns = ahead_ns;
		pair->error_ns = error_ns;
	}
}

/* Without both answers only the starts are known, and the question's way counts as error. */
static void add_match(struct skew *skew, const struct turn *call, const struct turn *request)
{
	uint64_t call_ns = call->span.end_ns - call->span.begin_ns;
	uint64_t request_ns = request->span.end_ns - request->span.begin_ns;
	int64_t later_ns = (int64_t)(request->span.begin_ns - call->span.begin_ns);
	uint64_t way_ns = (call_ns - min_u64(request_ns, call_ns)) / 2;
	const char *const key[] = { call->boot, request->boot };
	struct pair *pair = map_get(&skew->pairs, key, sizeof(key), sizeof(*pair), NULL);

	pair->order = pair->order ?: skew->pairs.count;
	pair->caller = call->boot;
	pair->server = request->boot;
	if (call->is_answered && request->is_answered)
		vote(pair, later_ns - (int64_t)way_ns, way_ns);
	else
		vote(pair, later_ns, AGREEMENT_NS);
}

static void skew_event(struct sink *sink, const struct event *event)
{
	struct skew *skew = (struct skew *)sink;
	const struct request *request = event->request;
	const struct turn *other;
	const uint64_t *key;
	struct turn turn;

	if (event->kind != KIND_REQUEST || !request->transport.key ||
	    event->actor->host >= skew->list->count)
		return;
	key = &request->transport.key;
	turn = (struct turn){ event_request_span(event), skew->list->boots[event->actor->host],
			      event_is_call(event), request->outcome == REQUEST_ANSWERED };
	other = map_find(&skew->turns[0], key, sizeof(*key)) ?:
			map_find(&skew->turns[1], key, sizeof(*key));
	if (other && other->is_call != turn.is_call && other->boot != turn.boot)
		add_match(skew, turn.is_call ? &turn : other, turn.is_call ? other : &turn);
	if (skew->turns[0].count == MAX_TURNS) {
		map_clear(&skew->turns[1]);
		skew->turns[1] = skew->turns[0];
		skew->turns[0] = (struct map){ 0 };
	}
	*(struct turn *)map_get(&skew->turns[0], key, sizeof(*key), sizeof(turn), NULL) = turn;
}

static void ignore_start(struct sink *sink, struct profile *profile)
{
}

static void ignore_thread(struct sink *sink, const struct thread_totals *thread)
{
}

static void forget_turns(struct sink *sink, const struct profile_end *end)
{
	map_clear(&((struct skew *)sink)->turns[0]);
	map_clear(&((struct skew *)sink)->turns[1]);
}

static bool want_more(struct sink *sink)
{
	return true;
}

void skew_init(struct skew *skew, const struct host_list *list)
{
	*skew = (struct skew){ { ignore_start, skew_event, ignore_thread, forget_turns, want_more },
			       list };
}

const int64_t *skew_of(const struct skew *skew, const char *boot)
{
	return map_find(&skew->ahead, &boot, sizeof(boot));
}

/* The bound is for a damaged recording. */
static void set_clock(struct skew *skew, const char *boot, int64_t base_ns, int64_t ahead_ns)
{
	const int64_t most = INT64_MAX / 4;

	ahead_ns = ahead_ns > most || ahead_ns < -most ? most : base_ns + ahead_ns;
	*(int64_t *)map_get(&skew->ahead, &boot, sizeof(boot), sizeof(ahead_ns),
			    NULL) = ahead_ns > most || ahead_ns < -most ? most : ahead_ns;
}

static int by_error(const void *left, const void *right)
{
	const struct pair *a = *(void *const *)left, *b = *(void *const *)right;

	return compare_u64(a->error_ns, b->error_ns) ?: compare_u64(a->order, b->order);
}

/* Sets one more clock, by the best pair that has one set already. Returns false if there is none. */
static bool spread(struct skew *skew, struct pair **pairs)
{
	const int64_t *caller, *server;
	size_t i;

	for (i = 0; i < skew->pairs.count; i++) {
		caller = skew_of(skew, pairs[i]->caller);
		server = skew_of(skew, pairs[i]->server);
		if (!pairs[i]->lead || !caller == !server)
			continue;
		if (caller)
			set_clock(skew, pairs[i]->server, *caller, pairs[i]->ahead_ns);
		else
			set_clock(skew, pairs[i]->caller, *server, -pairs[i]->ahead_ns);
		return true;
	}
	return false;
}

static void spread_from(struct skew *skew, struct pair **pairs, const char *boot)
{
	size_t count = skew->ahead.count;

	if (skew_of(skew, boot))
		return;
	set_clock(skew, boot, 0, 0);
	while (spread(skew, pairs))
		continue;
	if (skew->ahead.count == count + 1)
		map_remove(&skew->ahead, map_find(&skew->ahead, &boot, sizeof(boot)));
}

void skew_solve(struct skew *skew, const char *boot)
{
	struct pair **pairs = map_sorted(&skew->pairs, by_error);
	size_t i;

	spread_from(skew, pairs, boot);
	for (i = 0; i < skew->pairs.count; i++)
		if (pairs[i]->lead)
			spread_from(skew, pairs, pairs[i]->caller);
	free(pairs);
}

void skew_deinit(struct skew *skew)
{
	forget_turns(&skew->sink, NULL);
	map_clear(&skew->pairs);
	map_clear(&skew->ahead);
}
