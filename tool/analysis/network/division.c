// SPDX-License-Identifier: GPL-2.0
/*
 * The peer's kernel acknowledges a question whatever its program does, so the time after that is the peer's.
 * But it may hold the acknowledgement back, to send it with the answer. TCP cannot tell that from a slow path.
 */
#include <stdlib.h>

#include "analysis/network/division.h"

/* No TCP holds an acknowledgement back for longer. */
#define LONGEST_DELAY_NS (250 * NS_PER_MS)
/* Linux holds one back for 40 ms, and then up to a tick. */
#define USUAL_DELAY ((struct span){ 35 * NS_PER_MS, 55 * NS_PER_MS })
/* A retransmit that cost this much was for a loss, and not a mere probe. */
#define LEAST_LOSS_NS (100 * NS_PER_MS)
#define LEAST_GONE_NS NS_PER_S

struct cutter {
	struct division division;
	uint64_t left_ns;
};

/* Returns how much of @ns there was room for. */
static uint64_t add(struct cutter *cutter, enum network_part part, uint64_t ns)
{
	struct division *division = &cutter->division;
	struct stretch *last = &division->stretches[division->count - !!division->count];

	ns = min_u64(ns, cutter->left_ns);
	cutter->left_ns -= ns;
	if (division->count && last->part == part)
		last->ns += ns;
	else if (ns)
		division->stretches[division->count++] = (struct stretch){ part, ns };
	return ns;
}

static uint64_t resent_ns(const struct request *turn)
{
	return turn->transport.retransmits ? turn->transport.resent_us * NS_PER_US : 0;
}

/* The peer sends a lost answer again, and this host sees only that it is late. */
static bool is_lossy(const struct exchanges *exchanges, const struct event *call)
{
	uint64_t end_ns = event_requests_end_ns(call);
	struct nearby calls = exchanges_calls(exchanges, call->actor->host,
					      call->request->listener.name, end_ns);
	const struct request *other;

	for (; calls.first < calls.end; calls.first++) {
		other = calls.first->exchange->event->request;
		if (resent_ns(other) >= LEAST_LOSS_NS && !other->transport.is_connect &&
		    apart_ns(calls.first->end_ns, end_ns) < NEAR_NS)
			return true;
	}
	return false;
}

/* From the question's last packet to the answer's first. @peer is what the time after the acknowledgement is. */
static void divide_wait(struct cutter *cutter, const struct request *call, uint64_t wait_ns,
			enum network_part peer)
{
	uint64_t ack_ns = min_u64(call->transport.ack_us * NS_PER_US, wait_ns);
	uint64_t rtt_ns = min_u64(call->transport.least_rtt_us * NS_PER_US, ack_ns);
	bool came_alone = ack_ns < wait_ns - wait_ns / 8;

	add(cutter, NETWORK_ROUND_TRIP, rtt_ns);
	add(cutter,
	    ack_ns - rtt_ns > LONGEST_DELAY_NS			 ? NETWORK_ROUND_TRIP :
	    came_alone && span_has(USUAL_DELAY, ack_ns - rtt_ns) ? peer :
								   NETWORK_UNCLEAR,
	    ack_ns - rtt_ns);
	add(cutter, came_alone ? peer : NETWORK_UNCLEAR, wait_ns - ack_ns);
}

static void divide_by_tcp(struct cutter *cutter, const struct exchanges *exchanges,
			  const struct event *event)
{
	const struct request *call = event->request;
	const struct transport *transport = &call->transport;
	uint64_t sent_ns = min_u64(transport->sent_us * NS_PER_US, call->answer_ns), known_ns;
	enum network_part peer = is_lossy(exchanges, event) ? NETWORK_UNCLEAR : NETWORK_PEER;

	if (transport->is_resending && transport->retransmits) {
		add(cutter, call->duration_ns >= LEAST_GONE_NS ? NETWORK_GONE : NETWORK_RETRANSMITS,
		    UINT64_MAX);
		return;
	}
	known_ns = add(cutter, NETWORK_RETRANSMITS, resent_ns(call));
	known_ns += add(cutter, NETWORK_NOT_READ, transport->blocked_us * NS_PER_US);
	add(cutter, NETWORK_UNCLEAR, sent_ns - min_u64(known_ns, sent_ns));
	if (call->outcome == REQUEST_ANSWERED)
		divide_wait(cutter, call, call->answer_ns - sent_ns, peer);
	/* A question that was not sent again in all that time has been acknowledged. */
	else if (call->duration_ns - sent_ns >= LEAST_GONE_NS)
		add(cutter, peer, UINT64_MAX);
}

/* A handshake needs nothing of the peer's program. */
static void divide_connect(struct cutter *cutter, const struct request *call)
{
	if (call->outcome != REQUEST_ANSWERED) {
		add(cutter, call->transport.is_resending ? NETWORK_CONNECT : NETWORK_UNCLEAR,
		    UINT64_MAX);
		return;
	}
	add(cutter, NETWORK_CONNECT, resent_ns(call));
	add(cutter, NETWORK_ROUND_TRIP,
	    max_u64(call->transport.ack_us, call->transport.least_rtt_us) * NS_PER_US);
}

/* What is left of the call beside its request is the network's. */
static void divide_by_match(struct cutter *cutter, const struct request *call,
			    struct exchange *match)
{
	const struct request *request = match->event->request;
	uint64_t ns = min_u64(request->duration_ns, call->duration_ns);
	uint64_t network_ns = call->duration_ns - ns, lost_answer_ns;

	cutter->division.request = match;
	cutter->division.request_ns = request->duration_ns;
	if (call->outcome != REQUEST_ANSWERED || request->outcome != REQUEST_ANSWERED) {
		cutter->division.request_ns = add(cutter, NETWORK_MATCHED, ns);
		return;
	}
	network_ns -= add(cutter, NETWORK_RETRANSMITS, min_u64(resent_ns(call), network_ns));
	lost_answer_ns = min_u64(resent_ns(request), network_ns);
	add(cutter, NETWORK_ROUND_TRIP, (network_ns - lost_answer_ns) / 2);
	add(cutter, NETWORK_MATCHED, ns);
	add(cutter, NETWORK_RETRANSMITS, lost_answer_ns);
	add(cutter, NETWORK_ROUND_TRIP, UINT64_MAX);
}

/* The nearest request of that service that lasted about @ns. */
static struct exchange *find_likely(const struct exchanges *exchanges, const struct event *call,
				    uint64_t ns)
{
	struct nearby requests = exchanges_requests(exchanges, call);
	uint64_t end_ns = event_requests_end_ns(call), best_ns = NEAR_NS;
	struct exchange *best = NULL, *request;

	for (; requests.first < requests.end; requests.first++) {
		request = requests.first->exchange;
		if (apart_ns(exchange_ns(request), ns) <= ns / 8 &&
		    request->event->request->outcome == call->request->outcome &&
		    apart_ns(request->span.end_ns, end_ns) < best_ns) {
			best = request;
			best_ns = apart_ns(request->span.end_ns, end_ns);
		}
	}
	return best;
}

static bool may_be_peers(enum network_part part)
{
	return part == NETWORK_PEER || part == NETWORK_UNCLEAR;
}

/* Both hosts record only some of many like turns, and a firewall may change the numbers that make a key. */
static void add_likely(struct division *division, const struct exchanges *exchanges,
		       const struct event *call)
{
	uint64_t ns = 0;
	size_t kept = 0, i;

	for (i = 0; i < division->count; i++)
		ns += may_be_peers(division->stretches[i].part) ? division->stretches[i].ns : 0;
	division->request = ns ? find_likely(exchanges, call, ns) : NULL;
	if (!division->request)
		return;
	division->request_ns = exchange_ns(division->request);
	for (i = 0; i < division->count; i++)
		if (!may_be_peers(division->stretches[i].part))
			division->stretches[kept++] = division->stretches[i];
	division->stretches[kept] = (struct stretch){ NETWORK_LIKELY, ns };
	division->count = kept + 1;
}

struct division call_divide(const struct exchanges *exchanges, const struct event *call)
{
	struct cutter cutter = { .left_ns = call->request->duration_ns };
	struct exchange *match = exchanges_match(exchanges, call);
	bool is_connect = call->request->transport.is_connect;

	if (match)
		divide_by_match(&cutter, call->request, match);
	else if (is_connect)
		divide_connect(&cutter, call->request);
	else
		divide_by_tcp(&cutter, exchanges, call);
	add(&cutter, NETWORK_UNCLEAR, UINT64_MAX);
	if (!match && !is_connect && call->host)
		add_likely(&cutter.division, exchanges, call);
	return cutter.division;
}

/* Over loopback only calls with trouble have records, so they do not stand for the others. */
void upstream_add_call(struct service *upstream, const struct exchanges *exchanges,
		       const struct event *event)
{
	struct network_figures *figures = &upstream->network;
	const struct request *call = event->request;
	uint64_t rtt_ns = call->transport.least_rtt_us * NS_PER_US;
	struct division division = call_divide(exchanges, event);
	size_t i;

	figures->retransmits += call->transport.retransmits;
	figures->is_matched |= !!division.request;
	if (rtt_ns && (!figures->least_rtt_ns || rtt_ns < figures->least_rtt_ns))
		figures->least_rtt_ns = rtt_ns;
	if (call->outcome != REQUEST_ANSWERED || call->transport.is_connect ||
	    peer_is_loopback(call->listener.name))
		return;
	if (!figures->recorded_ns)
		figures->recorded_ns = xzalloc(NR_SAMPLES * sizeof(*figures->recorded_ns));
	for (i = 0; i < division.count; i++)
		figures->recorded_ns[sample_index(call->duration_ns)][division.stretches[i].part] +=
			division.stretches[i].ns;
}

/* As with requests, the recorded calls of each length stand for all calls of that length. */
void upstream_divide(struct service *upstream)
{
	struct network_figures *figures = &upstream->network;
	uint64_t by_part[NR_NETWORK_PARTS] = { 0 }, all_ns = 0, recorded_ns, ns;
	size_t index, part;

	for (index = 0; figures->recorded_ns && index < NR_SAMPLES - 1; index++) {
		ns = histogram_range(&upstream->lengths, index ? 1ULL << index : 0, 2ULL << index)
			     .ns;
		for (recorded_ns = 0, part = 0; part < NR_NETWORK_PARTS; part++)
			recorded_ns += figures->recorded_ns[index][part];
		for (part = 0; part < NR_NETWORK_PARTS; part++)
			by_part[part] += scale(ns, figures->recorded_ns[index][part], recorded_ns);
		all_ns += ns;
	}
	if (!all_ns)
		return;
	figures->by_side[SIDE_UNCLEAR] = upstream->counts.total_ns;
	for (part = 0; part < NR_NETWORK_PARTS; part++) {
		ns = min_u64(scale(upstream->counts.total_ns, by_part[part], all_ns),
			     figures->by_side[SIDE_UNCLEAR]);
		figures->by_side[SIDE_UNCLEAR] -= ns;
		figures->by_side[network_parts[part].side] += ns;
	}
	figures->round_trip_ns = by_part[NETWORK_ROUND_TRIP] / upstream->counts.answered;
}
