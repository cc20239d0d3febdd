// SPDX-License-Identifier: GPL-2.0
/*
 * An instant's place in a call gives its place in the request on the other host. So the two hosts' clocks need
 * to agree only roughly, and their instants not at all.
 */
#include "analysis/network/crossing.h"
#include "analysis/network/division.h"
#include "analysis/requests/explain.h"

/* If the peer is on this host, a shorter wait is its own time. Over loopback only a retransmit is not. */
#define LEAST_LOCAL_NS (20 * NS_PER_MS)
#define LEAST_LOOPBACK_NS (200 * NS_PER_MS)
#define SAME_START_NS (100 * NS_PER_US)
#define MAX_HOSTS_IN_CHAIN 8

/* A time that was spent on a peer. */
struct question {
	uint32_t host;
	const char *peer;
	struct span span;
	uint16_t local_port; /* 0 if the span is the call's own */
	bool is_local;
	bool is_connect;
	bool is_whole_call; /* or nearly, so that another of its length can stand for it */
};

static bool is_worth_asking(const struct question *question)
{
	return peer_is_tcp(question->peer) &&
	       question->span.end_ns - question->span.begin_ns >=
		       (peer_is_loopback(question->peer) ? LEAST_LOOPBACK_NS :
			question->is_local		 ? LEAST_LOCAL_NS :
							   1);
}

static struct question question_of_sleep(const struct event *sleep)
{
	bool is_connect = sleep->syscall && !strcmp(sleep->syscall, "connect");

	return (struct question){
		sleep->actor->host,
		sleep->object.name,
		{ event_begin_ns(sleep), event_sleep_end_ns(sleep) },
		sleep->object.identity.ends[0].port,
		event_waking_task(sleep) || sleep->holder.comm,
		is_connect,
		!event_is_open(sleep) && !event_is_in_loop(sleep) &&
			(is_connect || event_has_evidence(sleep, EVIDENCE_ANSWER)),
	};
}

static struct question question_of_request(const struct event *event)
{
	const struct request *request = event->request;
	uint64_t begin_ns = event_request_span(event).begin_ns;

	return (struct question){
		event->actor->host,
		request->peer,
		{ begin_ns + request->call_begin_ns, begin_ns + request->call_end_ns },
		.is_local = request->callee_tid,
		.is_whole_call = true,
	};
}

/* What the end of a trace has shown of an open wait is surer than a call's record. */
static bool is_on_connection(const struct event *sleep)
{
	return sleep->object.identity.kind == IDENTITY_ENDS && sleep->kind != KIND_SUM &&
	       !sleep->network;
}

bool event_needs_calls(const struct event *event)
{
	struct question question;

	if (event->host)
		return true;
	if (event->kind == KIND_REQUEST && event->request->peer)
		question = question_of_request(event);
	else if (is_on_connection(event))
		question = question_of_sleep(event);
	else
		return false;
	return is_worth_asking(&question);
}

static bool is_the_call(const struct exchange *call, const struct question *question,
			uint64_t time_ns)
{
	return span_has(call->span, time_ns) &&
	       (question->local_port ?
			call->event->request->transport.local_port == question->local_port :
			apart_ns(call->span.begin_ns, question->span.begin_ns) <= SAME_START_NS);
}

/* The module records only some of many calls of one length, and without regard to what they met. */
static bool can_stand_in(const struct exchange *call, const struct question *question)
{
	uint64_t ns = question->span.end_ns - question->span.begin_ns;

	return question->is_whole_call && !question->is_local &&
	       !peer_is_loopback(question->peer) &&
	       call->event->request->outcome == REQUEST_ANSWERED &&
	       call->event->request->transport.is_connect == question->is_connect &&
	       apart_ns(exchange_ns(call), ns) <= ns / 4;
}

/* Sets *@offset_ns to the place of @time_ns in the call. */
static const struct exchange *find_call(const struct exchanges *exchanges,
					const struct question *question, uint64_t time_ns,
					uint64_t *offset_ns)
{
	struct span span = question->span;
	struct nearby calls = exchanges_calls(exchanges, question->host, question->peer,
					      span.end_ns);
	const struct exchange *nearest = NULL, *call;
	uint64_t nearest_ns = NEAR_NS;

	for (; calls.first < calls.end; calls.first++) {
		call = calls.first->exchange;
		if (is_the_call(call, question, time_ns)) {
			*offset_ns = time_ns - call->span.begin_ns;
			return call;
		}
		if (apart_ns(call->span.end_ns, span.end_ns) < nearest_ns &&
		    can_stand_in(call, question)) {
			nearest = call;
			nearest_ns = apart_ns(call->span.end_ns, span.end_ns);
		}
	}
	if (nearest)
		*offset_ns = scale(exchange_ns(nearest), time_ns - min_u64(span.begin_ns, time_ns),
				   span.end_ns - span.begin_ns);
	return nearest;
}

/* The chain of @request at @offset_ns after its arrival, or NULL. */
static const struct chain *chain_in(struct explanation *explanation, struct exchange *request,
				    uint64_t offset_ns)
{
	const struct request_part *step, *end;

	if (request->is_explaining || explanation->exchanges->depth == MAX_HOSTS_IN_CHAIN)
		return NULL;
	if (!request->is_explained) {
		request->is_explaining = true;
		explanation->exchanges->depth++;
		request->explained = request_explain(explanation, request->instants,
						     request->event);
		explanation->exchanges->depth--;
		request->is_explaining = false;
		request->is_explained = true;
	}
	if (!request->explained.nr_steps)
		return NULL;
	end = request->explained.steps + request->explained.nr_steps;
	for (step = request->explained.steps; step + 1 < end && offset_ns >= step->ns; step++)
		offset_ns -= step->ns;
	return step->chain;
}

static struct crossing cross(struct explanation *explanation, const struct question *question,
			     uint64_t time_ns)
{
	struct crossing crossing = { NETWORK_NONE, NULL, true };
	const struct exchange *call = NULL;
	const struct stretch *stretch;
	struct division division;
	uint64_t offset_ns = 0;

	if (is_worth_asking(question))
		call = find_call(explanation->exchanges, question, time_ns, &offset_ns);
	if (!call || !exchange_ns(call))
		return crossing;
	division = call_divide(explanation->exchanges, call->event);
	for (stretch = division.stretches;
	     stretch + 1 < division.stretches + division.count && offset_ns >= stretch->ns;
	     stretch++)
		offset_ns -= stretch->ns;
	if (stretch->part == NETWORK_MATCHED || stretch->part == NETWORK_LIKELY) {
		crossing.rest = chain_in(explanation, division.request,
					 scale(division.request_ns, offset_ns, stretch->ns));
		return (struct crossing){ crossing.rest ? stretch->part : NETWORK_PEER,
					  crossing.rest };
	}
	if (question->is_local &&
	    (stretch->part == NETWORK_PEER || stretch->part == NETWORK_UNCLEAR))
		return crossing;
	return (struct crossing){ stretch->part, NULL,
				  question->is_local && stretch->part == NETWORK_NOT_READ };
}

struct crossing cross_sleep(struct explanation *explanation, const struct event *sleep,
			    uint64_t time_ns)
{
	struct question question;
	struct crossing crossing;

	if (!is_on_connection(sleep))
		return (struct crossing){ network_part_find(sleep->network), NULL, true };
	question = question_of_sleep(sleep);
	crossing = cross(explanation, &question, time_ns);
	crossing.may_change = is_worth_asking(&question) &&
			      exchanges_calls(explanation->exchanges, question.host, question.peer,
					      time_ns)
				      .first;
	return crossing;
}

struct crossing cross_call(struct explanation *explanation, const struct event *request,
			   uint64_t time_ns)
{
	struct question question = question_of_request(request);

	return cross(explanation, &question, time_ns);
}
