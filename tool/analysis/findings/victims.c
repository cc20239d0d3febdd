// SPDX-License-Identifier: GPL-2.0
/* docs/findings.md shows these thresholds. */
#include "analysis/findings/victims.h"
#include "model/service.h"

/* A wait of this length is a stall. Stalls count if they take this part of the trace, and this long. */
#define STALL_NS (10 * NS_PER_MS)
#define STALLS_PART 20
#define LEAST_LOST_NS (100 * NS_PER_MS)
/* With one stall of this length, a smaller part will do. */
#define LONG_STALL_NS (250 * NS_PER_MS)
#define LONG_STALLS_PART 100
/* Every wakeup waits a little for a CPU. */
#define CPU_STALL_NS NS_PER_MS
#define CPU_PART 5
/* Shorter waits for a disk or a lock count once they take this part. */
#define BOUND_PART 2

bool is_server(const struct profile *profile, const struct event *event)
{
	const struct explanation *explanation = profile->explanation;
	const struct service *service;
	size_t i;

	for (i = 0; explanation && i < explanation->nr_services; i++) {
		service = explanation->services[i];
		if (!service->endpoint.is_peer && service->counts.answered &&
		    service_is_request_and_answer(service) &&
		    event_program(service->owner) == event_program(event) &&
		    service->owner->cgroup == event->cgroup)
			return true;
	}
	return false;
}

/* A limit hurts with any length of wait. */
static bool is_limit(const char *cause)
{
	return cause_has(cause, TRAIT_QUOTA) || !strcmp(cause, "reclaim") ||
	       !strcmp(cause, "page-fault");
}

bool suspect_stands_out(const struct profile *profile, const struct suspect *suspect,
			uint64_t duration_ns)
{
	const struct histogram *lengths = &suspect->group->lengths;
	uint64_t all_ns = suspect->group->weights[WEIGHT_TOTAL];
	uint64_t ns = is_limit(suspect->cause) ? all_ns :
						 histogram_range(lengths, STALL_NS, UINT64_MAX).ns;

	/* A server's waits are judged by what they do to its requests. */
	if (suspect->example->kernel_thread || all_ns < LEAST_LOST_NS ||
	    cause_has(suspect->cause, TRAIT_PLANNED | TRAIT_IDLE) ||
	    !strcmp(suspect->cause, CAUSE_ON_CPU) || is_server(profile, suspect->example))
		return false;
	if (!strcmp(suspect->cause, CAUSE_CPU))
		return histogram_range(lengths, CPU_STALL_NS, UINT64_MAX).ns >=
		       duration_ns / CPU_PART;
	if (cause_has(suspect->cause, TRAIT_DISK | TRAIT_TROUBLE) &&
	    all_ns >= duration_ns / BOUND_PART)
		return true;
	return ns >= LEAST_LOST_NS &&
	       ns >= duration_ns /
			       (lengths->max_ns >= LONG_STALL_NS ? LONG_STALLS_PART : STALLS_PART);
}

static bool is_at_ease(const struct link *root)
{
	return cause_has(root->share.cause, TRAIT_PLANNED | TRAIT_IDLE);
}

/* Whether the wait is held up by a process whose requests have been timed. */
static bool has_listener(const struct profile *profile, const struct event *wait)
{
	const struct explanation *explanation = profile->explanation;
	size_t i;

	for (i = 0; explanation && wait->holder.comm && i < explanation->nr_services; i++)
		if (!explanation->services[i]->endpoint.is_peer &&
		    explanation->services[i]->process.pid == wait->holder.pid &&
		    explanation->services[i]->counts.answered)
			return true;
	return false;
}

/* A client of a local service says nothing that the service's own requests do not. */
static enum harm judge_call(const struct profile *profile, const struct event *wait,
			    const struct chain *chain)
{
	const struct link *root = chain ? chain->links[chain_root(chain)] : NULL;

	if (root && network_is_trouble(root->share.event->network))
		return HARM_DONE;
	if (has_listener(profile, wait))
		return HARM_NONE;
	if (!root || !chain_root(chain) || root->unknown)
		return HARM_UNKNOWN;
	return is_server(profile, chain->links[1]->share.event) || is_at_ease(root) ||
			       root->share.part == PART_ON_CPU ?
		       HARM_NONE :
		       HARM_DONE;
}

/* Threads that take turns to wait for work queue for a lock whose holder is idle. */
static enum harm judge_lock(const struct event *wait, const struct chain *chain)
{
	if (chain && chain_root(chain) &&
	    cause_has(chain->links[chain_root(chain)]->share.cause, TRAIT_IDLE))
		return HARM_NONE;
	return !wait->futex || event_is_in_lock_function(wait) ||
			       (event_has_evidence(wait, EVIDENCE_MUTEX) && wait->holder.comm) ?
		       HARM_DONE :
		       HARM_UNKNOWN;
}

enum harm suspect_harm(const struct profile *profile, const struct suspect *suspect,
		       const struct chain_group *root)
{
	const struct event *wait = suspect->example;
	const char *cause = suspect->cause;

	if (!strcmp(cause, CAUSE_NETWORK) && wait->state == OFFCPU_STATE_S)
		return event_has_evidence(wait, EVIDENCE_ANSWER) ||
				       event_has_evidence(wait, EVIDENCE_ROOM) ?
			       judge_call(profile, wait, root->chain) :
			       HARM_NONE;
	/* A pipe's reader has nothing to do. Its writer has. */
	if (!strcmp(cause, "pipe"))
		return starts_with(wait->syscall ?: "", "write") && !event_is_open(wait) ?
			       HARM_DONE :
			       HARM_NONE;
	if (!strcmp(cause, CAUSE_LOCK))
		return judge_lock(wait, root->chain);
	if (!strcmp(cause, CAUSE_OTHER) && wait->state == OFFCPU_STATE_S)
		return HARM_UNKNOWN;
	return HARM_DONE;
}
