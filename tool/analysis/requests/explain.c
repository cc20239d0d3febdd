// SPDX-License-Identifier: GPL-2.0
/*
 * At each instant inside a request, one thread or call stands for it. Before the request is read, that is
 * the thread that will read it. Afterwards it is the thread that will answer, or whatever that thread is
 * idly waiting for. The queue's length is exact, and the rest is shared out by the instants.
 */
#include <stdlib.h>

#include "analysis/network/crossing.h"
#include "analysis/requests/explain.h"
#include "analysis/tasks/task_chains.h"
#include "analysis/why/follow.h"

/* Of each of the two spans, before and after the read. They put a share within about a point. */
#define MAX_INSTANTS 64
#define MAX_LOOK_BACK 8

struct explainer {
	struct explanation *explanation;
	const struct instants *instants;
	const struct event *event;
	const struct request *request;
	uint64_t begin_ns;
	struct task writer;
	/* The first and last instants at which the writer was free for other requests; 0 for none. */
	uint64_t first_free_ns, last_free_ns;
	bool is_go; /* the writer was free in Go's scheduler */
	struct explained_request result;
};

/* The instants of a span, or an even choice among them. */
struct chosen {
	size_t first, end, step;
};

static struct chosen choose_instants(const struct explainer *explainer, uint64_t from_ns,
				     uint64_t to_ns)
{
	size_t first = instants_after(explainer->instants, explainer->begin_ns + from_ns);
	size_t end = instants_after(explainer->instants, explainer->begin_ns + to_ns);
	size_t step = (end - first) / MAX_INSTANTS + 1;

	return (struct chosen){ first + step / 2, end, step };
}

static const struct event *state_of(const struct explainer *explainer, const struct task *task,
				    uint64_t time_ns)
{
	return follow_state(explainer->explanation, explainer->event->actor, task, time_ns);
}

static bool is_asleep_at(const struct event *state, uint64_t time_ns)
{
	return state && !event_is_on_cpu(state) && state->sleep_ns &&
	       (state->kind == KIND_SUM || time_ns <= event_sleep_end_ns(state));
}

static bool is_idle(const struct event *sleep)
{
	return !strcmp(sleep->sleep_cause, CAUSE_IDLE);
}

/* An event loop that polls is free, whichever of its sockets the wait has been named after. */
static bool is_free_at(const struct event *state, uint64_t time_ns)
{
	return is_asleep_at(state, time_ns) && (is_idle(state) || event_is_in_loop(state));
}

static bool is_handed_over(const struct explainer *explainer)
{
	return explainer->writer.tid != explainer->event->task.tid;
}

/* Whether the writer served other requests between this one's read and its answer. */
static bool is_shared(const struct explainer *explainer)
{
	return explainer->request->shared_ns > explainer->request->read_ns;
}

/* Of a request with no answer it is not known whether its reader still has it. */
static void find_free_instants(struct explainer *explainer, struct chosen chosen)
{
	bool is_answered = explainer->request->outcome == REQUEST_ANSWERED;
	const struct event *state;
	uint64_t time_ns;
	size_t i;

	for (i = chosen.first; i < chosen.end && (is_shared(explainer) || !is_answered);
	     i += chosen.step) {
		time_ns = explainer->instants->items[i].time_ns;
		state = state_of(explainer, &explainer->writer, time_ns);
		if (time_ns > explainer->begin_ns + explainer->request->answer_ns ||
		    !is_free_at(state, time_ns) || (!is_answered && !is_idle(state)))
			continue;
		explainer->first_free_ns = explainer->first_free_ns ?: time_ns;
		explainer->last_free_ns = time_ns;
		explainer->is_go |= event_is_in_go_runtime(state);
	}
}

/* A part that no thread's wait stands for. */
static struct request_part made_up(const struct explainer *explainer, enum stage stage,
				   const char *cause, const char *object, enum network_part network)
{
	const struct event *event = explainer->event;
	struct event wait = { .actor = event->actor,
			      .task = { event->task.pid, 0, event->process },
			      .process = event->process,
			      .host = event->host,
			      .cgroup = event->cgroup,
			      .container = event->container,
			      .inner_pid = event->inner_pid,
			      .kernel = &empty_stack,
			      .user = &empty_stack,
			      .object = { object, object ? intern("socket") : NULL },
			      .network = network_part_name(network),
			      .sleep_cause = intern(cause) };

	return (struct request_part){
		follow_nowhere(explainer->explanation, &wait, PART_SLEEP, NULL), stage
	};
}

static struct request_part parked(const struct explainer *explainer)
{
	return made_up(explainer, STAGE_PARKED, CAUSE_PARKED, NULL, NETWORK_NONE);
}

/* TCP shows how long the answer was held up, but not when. */
static enum network_part client_part(const struct request *request, uint64_t offset_ns)
{
	const struct transport *transport = &request->transport;
	uint64_t blocked_ns = transport->blocked_us * NS_PER_US;
	uint64_t resent_ns = transport->retransmits ? transport->resent_us * NS_PER_US : 0;

	if (offset_ns <= request->answer_ns)
		return request->outcome == REQUEST_ANSWERED ? NETWORK_SLOW_SEND : NETWORK_NONE;
	offset_ns -= request->answer_ns;
	return offset_ns <= blocked_ns		   ? NETWORK_SLOW_READ :
	       offset_ns <= blocked_ns + resent_ns ? NETWORK_RETRANSMITS :
						     NETWORK_NONE;
}

static struct request_part with_client(const struct explainer *explainer, uint64_t time_ns)
{
	const struct request *request = explainer->request;

	return made_up(explainer, STAGE_CLIENT, CAUSE_CLIENT, request->listener.name,
		       client_part(request, time_ns - explainer->begin_ns));
}

static struct request_part unknown(const struct explainer *explainer, enum stage stage,
				   const char *reason)
{
	const struct link *link = explanation_unknown(explainer->explanation, NULL, reason);

	return (struct request_part){ explanation_chain(explainer->explanation, &link, 1), stage };
}

/*
 * Idle threads only pass the request along. The last of them stays if another program holds it up, as when it
 * has run one. Returns NULL if nothing that is known is left.
 */
static const struct chain *without_idle_start(struct explanation *explanation,
					      const struct chain *chain)
{
	size_t first = 0;

	while (first < chain->count && !strcmp(chain->links[first]->share.cause, CAUSE_IDLE))
		first++;
	if (first == chain->count || (first && chain->links[first]->unknown))
		return NULL;
	if (first && chain->links[first - 1]->share.event->process !=
			     chain->links[first]->share.event->process)
		first--;
	return explanation_chain(explanation, chain->links + first, chain->count - first);
}

static const struct chain *chain_of(const struct explainer *explainer, const struct task *task,
				    uint64_t time_ns)
{
	return follow_task(explainer->explanation, explainer->event->actor, task, time_ns);
}

static struct request_part by_thread(const struct explainer *explainer, enum stage stage,
				     const struct task *task, uint64_t time_ns)
{
	const struct chain *chain = without_idle_start(explainer->explanation,
						       chain_of(explainer, task, time_ns));

	return chain ? (struct request_part){ chain, stage } : parked(explainer);
}

static struct request_part while_queued(const struct explainer *explainer, uint64_t time_ns)
{
	const struct chain *chain;

	if (!explainer->event->task.tid ||
	    explainer->request->read_ns == explainer->request->duration_ns)
		return unknown(explainer, STAGE_QUEUED, UNKNOWN_UNREAD);
	chain = chain_of(explainer, &explainer->event->task, time_ns);
	return (struct request_part){ without_idle_start(explainer->explanation, chain) ?: chain,
				      STAGE_QUEUED };
}

static const struct event *find_task(const struct explainer *explainer, uint64_t time_ns,
				     const char *peer)
{
	const struct request *request = explainer->request;
	struct task_question question = {
		explainer->event->actor,
		explainer->event->task.pid,
		{ explainer->begin_ns + request->read_ns,
		  explainer->begin_ns + request->duration_ns },
		time_ns,
		peer,
		request->outcome == REQUEST_ANSWERED,
	};

	return task_find(explainer->explanation->profile, &question);
}

/* Has no chain if no sample fits. */
static struct request_part by_task(const struct explainer *explainer, uint64_t time_ns)
{
	const struct event *sample = find_task(explainer, time_ns, NULL);

	return (struct request_part){ sample ? task_follow(explainer->explanation, sample) : NULL,
				      STAGE_TASK };
}

static struct request_part by_call(const struct explainer *explainer, uint64_t time_ns,
				   enum network_part network)
{
	const struct event *sample = find_task(explainer, time_ns, explainer->request->peer);
	struct event call;

	if (!sample || sample->holder.comm)
		return made_up(explainer, STAGE_CALLED, CAUSE_NETWORK, explainer->request->peer,
			       network);
	call = *sample;
	call.object = (struct object){ explainer->request->peer, intern("socket") };
	call.network = network_part_name(network);
	return (struct request_part){ task_follow(explainer->explanation, &call), STAGE_CALLED };
}

/* A callee that polls while it serves others could be waiting for any of them, so it has no chain. */
static const struct chain *chain_of_callee(const struct explainer *explainer, uint64_t time_ns)
{
	const struct request *request = explainer->request;
	const struct task callee = { request->callee_pid, request->callee_tid, request->peer };
	const struct event *state = callee.tid ? state_of(explainer, &callee, time_ns) : NULL;

	if (!state || (is_free_at(state, time_ns) &&
		       (request->is_callee_shared || event_is_in_go_runtime(state))))
		return NULL;
	return without_idle_start(explainer->explanation, chain_of(explainer, &callee, time_ns));
}

static struct request_part while_calling(const struct explainer *explainer, uint64_t time_ns)
{
	struct crossing crossing = cross_call(explainer->explanation, explainer->event, time_ns);
	struct request_part part = by_call(explainer, time_ns, crossing.part);
	const struct link *links[MAX_LINKS] = { part.chain->links[0] };
	const struct chain *rest = crossing.goes_on_here ? chain_of_callee(explainer, time_ns) :
							   crossing.rest;

	if (rest && rest->count < MAX_LINKS) {
		memcpy(links + 1, rest->links, rest->count * sizeof(void *));
		part.chain = explanation_chain(explainer->explanation, links, rest->count + 1);
	}
	return part;
}

/* The thread of the same process that woke the writer just before the answer, or NULL. */
static const struct task *find_helper(const struct explainer *explainer)
{
	const struct profile *profile = explainer->explanation->profile;
	const struct actor *writer = actors_find(&profile->actors, explainer->event->actor,
						 explainer->writer.tid);
	uint64_t answer_ns = explainer->begin_ns + explainer->request->answer_ns;
	const struct event *sleep;
	size_t age;

	for (age = 0; writer && age < MAX_LOOK_BACK; age++) {
		sleep = timelines_find_before(&profile->timelines, TIMELINE_OF(writer),
					      answer_ns + 1, age);
		if (!sleep || sleep->time_ns < explainer->last_free_ns)
			break;
		if (sleep->sleep_ns && sleep->has_waker)
			return sleep->waker.kind == OFFCPU_WAKER_TASK &&
					       sleep->waker.task.pid == explainer->writer.pid ?
				       &sleep->waker.task :
				       NULL;
	}
	return NULL;
}

/* The writer had time to spare later on, so what it does now does not hold the request up. */
static struct request_part while_held(struct explainer *explainer, uint64_t time_ns)
{
	const struct task *helper = explainer->request->outcome == REQUEST_ANSWERED ?
					    find_helper(explainer) :
					    NULL;

	if (!helper)
		return parked(explainer);
	explainer->result.helper_tid = helper->tid;
	return by_thread(explainer, STAGE_HELPED, helper, time_ns);
}

/* The thread that has read the request, and nothing else since, is never idle. */
static struct request_part while_in_hand(const struct explainer *explainer,
					 const struct event *state, uint64_t time_ns)
{
	struct event wait;
	uint64_t until_ns;

	if (!is_asleep_at(state, time_ns) || !is_idle(state) || is_handed_over(explainer))
		return by_thread(explainer, STAGE_SERVED, &explainer->writer, time_ns);
	if (event_has_evidence(state, EVIDENCE_REQUEST) &&
	    (!event_is_in_loop(state) || state->waker.kind == OFFCPU_WAKER_SOFTIRQ))
		return with_client(explainer, time_ns);
	if (event_is_in_loop(state))
		return by_thread(explainer, STAGE_SERVED, &explainer->writer, time_ns);
	wait = *state;
	wait.sleep_cause = intern(event_cause_in_request(state));
	return (struct request_part){ follow(explainer->explanation, &wait, time_ns, &until_ns),
				      STAGE_SERVED };
}

static struct request_part after_read(struct explainer *explainer, uint64_t time_ns)
{
	const struct event *state = state_of(explainer, &explainer->writer, time_ns);
	const struct request *request = explainer->request;
	uint64_t offset_ns = time_ns - explainer->begin_ns;
	bool is_held = explainer->first_free_ns && time_ns >= explainer->first_free_ns &&
		       time_ns <= explainer->last_free_ns;
	struct request_part part = { NULL };
	bool is_go;

	if (offset_ns > request->answer_ns &&
	    (!request->is_sent_alone ||
	     (is_asleep_at(state, time_ns) && event_has_evidence(state, EVIDENCE_ROOM))))
		return with_client(explainer, time_ns);
	if (request->peer && offset_ns > request->call_begin_ns &&
	    offset_ns <= request->call_end_ns &&
	    (explainer->first_free_ns ||
	     (is_asleep_at(state, time_ns) && (is_idle(state) || event_is_in_go_runtime(state)))))
		return while_calling(explainer, time_ns);
	is_go = (is_held && explainer->is_go) ||
		(is_free_at(state, time_ns) && event_is_in_go_runtime(state));
	/* What one thread of Go does for other requests need not hold this one up. */
	if (is_go || is_held || is_free_at(state, time_ns) ||
	    (state && offset_ns <= request->shared_ns && stack_has_frame(state->user, "runtime.")))
		part = by_task(explainer, time_ns);
	if (part.chain)
		return part;
	if (is_go)
		return unknown(explainer, STAGE_TASK, UNKNOWN_GOROUTINE);
	if (is_held)
		return while_held(explainer, time_ns);
	/* A loop's first stretch may be this request's own work, so it is not counted as queueing. */
	if (offset_ns <= request->shared_ns &&
	    (is_handed_over(explainer) || time_ns > explainer->first_free_ns))
		return by_thread(explainer, STAGE_BEHIND, &explainer->writer, time_ns);
	return while_in_hand(explainer, state, time_ns);
}

static bool are_alike(const struct request_part *one, const struct request_part *other)
{
	return one->chain == other->chain && one->stage == other->stage;
}

static void add_part(struct explained_request *result, struct request_part part, uint64_t ns)
{
	size_t i = 0;

	if (!ns)
		return;
	while (i < result->nr_parts && !are_alike(&result->parts[i], &part))
		i++;
	if (i == result->nr_parts)
		*APPEND(result->parts, result->nr_parts) = part;
	result->parts[i].ns += ns;
	if (!result->nr_steps || !are_alike(&result->steps[result->nr_steps - 1], &part))
		*APPEND(result->steps, result->nr_steps) = part;
	result->steps[result->nr_steps - 1].ns += ns;
}

static uint64_t weight_at(const struct instants *instants, size_t index)
{
	return instants_weight(instants, index, index + 1);
}

/* Shares out the time from @from_ns to @to_ns after the arrival. */
static void divide_span(struct explainer *explainer, uint64_t from_ns, uint64_t to_ns,
			enum stage stage)
{
	const struct instants *instants = explainer->instants;
	uint64_t known_ns = max_u64(explainer->explanation->profile->start.time_ns,
				    instants->dropped_until_ns);
	uint64_t early_ns = min_u64(known_ns - min_u64(explainer->begin_ns + from_ns, known_ns),
				    to_ns - from_ns);
	struct chosen chosen = choose_instants(explainer, from_ns + early_ns, to_ns);
	uint64_t ns = to_ns - from_ns - early_ns, total = 0, before = 0, given = 0, time_ns;
	size_t i;

	if (early_ns)
		add_part(&explainer->result, unknown(explainer, stage, UNKNOWN_EARLIER), early_ns);
	for (i = chosen.first; i < chosen.end; i += chosen.step)
		total += weight_at(instants, i);
	if (!total && ns)
		add_part(&explainer->result, unknown(explainer, stage, UNKNOWN_TOO_SHORT), ns);
	for (i = chosen.first; i < chosen.end; i += chosen.step) {
		time_ns = instants->items[i].time_ns;
		before += weight_at(instants, i);
		add_part(&explainer->result,
			 time_ns <= explainer->begin_ns + explainer->request->read_ns ?
				 while_queued(explainer, time_ns) :
				 after_read(explainer, time_ns),
			 scale(ns, before, total) - given);
		given = scale(ns, before, total);
		explainer->result.instants++;
	}
}

static bool has_instant(struct chosen chosen)
{
	return chosen.first < chosen.end;
}

static int by_weight(const void *left, const void *right)
{
	const struct request_part *a = left, *b = right;

	return compare_u64(b->ns, a->ns)		       ?:
		       compare_u64(a->chain->id, b->chain->id) ?:
								 compare_u64(a->stage, b->stage);
}

struct explained_request request_explain(struct explanation *explanation,
					 const struct instants *instants, const struct event *event)
{
	const struct request *request = event->request;
	uint64_t end_ns = event->time_ns - request->ago_ns, ns = request->duration_ns;
	struct explainer explainer = {
		explanation,
		instants,
		event,
		request,
		end_ns - ns,
		{ request->writer_pid, request->writer_tid, event->task.comm },
		.result = { end_ns, ns, request->read_ns, event->task, request->outcome },
	};
	struct chosen served = choose_instants(&explainer, request->read_ns, ns);

	find_free_instants(&explainer, served);
	/* A span with no instant has its turn in other requests, so leaving it to chance is unbiased. */
	if (has_instant(served) && has_instant(choose_instants(&explainer, 0, request->read_ns))) {
		divide_span(&explainer, 0, request->read_ns, STAGE_QUEUED);
		divide_span(&explainer, request->read_ns, ns, STAGE_SERVED);
	} else {
		divide_span(&explainer, 0, ns,
			    request->read_ns > ns / 2 ? STAGE_QUEUED : STAGE_SERVED);
	}
	if (explainer.result.parts)
		qsort(explainer.result.parts, explainer.result.nr_parts,
		      sizeof(struct request_part), by_weight);
	return explainer.result;
}
