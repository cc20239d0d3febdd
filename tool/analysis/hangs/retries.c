// SPDX-License-Identifier: GPL-2.0
#include "analysis/hangs/retries.h"

#define LEAST_RETRIES 2
/* Short waits are sampled, so the last that has a record can lie a while back. */
#define SLACK_NS (100 * NS_PER_MS)

bool retry_fits(const struct retry *retry, const struct event *wait)
{
	return wait->sleep_cause == retry->cause && wait->object.name == retry->object &&
	       (!wait->holder.tid || !retry->holder || wait->holder.tid == retry->holder);
}

static bool is_retry(const struct event *event)
{
	return event_is_timeout(event) &&
	       (!strcmp(event->sleep_cause, CAUSE_LOCK) || event->timed_out ||
		event_has_evidence(event, EVIDENCE_ROOM) ||
		(event_has_evidence(event, EVIDENCE_ANSWER) &&
		 event->waker.kind == OFFCPU_WAKER_HARDIRQ));
}

static void forget(struct retries *retries, struct retry *retry)
{
	if (!retry)
		return;
	event_destroy(retry->wait);
	map_remove(&retries->by_actor, retry);
}

void retries_note(struct retries *retries, const struct event *event)
{
	struct retry *retry;

	if (!event->sleep_ns || event->kind == KIND_OVERDUE || event->kind == KIND_TASKS ||
	    event->open_end)
		return;
	retry = retries->by_actor.count ? actor_map_find(&retries->by_actor, event->actor) : NULL;
	if (retry && !(is_retry(event) && retry_fits(retry, event))) {
		forget(retries, retry);
		retry = NULL;
	}
	if (!is_retry(event))
		return;
	if (!retry) {
		retry = actor_map_get(&retries->by_actor, event->actor, sizeof(*retry));
		*retry = (struct retry){ NULL, event->object.name, event->sleep_cause,
					 .begin_ns = event->kind == KIND_SUM ?
							     event_span_begin_ns(event) :
							     event_begin_ns(event) };
	}
	retry->end_ns = event_end_ns(event);
	retry->waited_ns += event->kind == KIND_WAITING ? 0 : event->weight_ns;
	retry->longest_ns = max_u64(retry->longest_ns, event->duration_ns);
	retry->count += event->kind == KIND_SUM ? LEAST_RETRIES : 1;
	if (retry->count >= LEAST_RETRIES &&
	    (!retry->wait || (!retry->holder && event->holder.tid))) {
		event_destroy(retry->wait);
		retry->wait = event_copy(event);
		retry->holder = event->holder.tid;
	}
}

bool retry_is_running(const struct retry *retry, uint64_t time_ns)
{
	return retry->wait && retry->end_ns + 2 * retry->longest_ns + SLACK_NS >= time_ns &&
	       retry->waited_ns >= (retry->end_ns - retry->begin_ns) / 2;
}

void retries_forget_thread(struct retries *retries, const struct actor *actor)
{
	forget(retries, actor_map_find(&retries->by_actor, actor));
}

void retries_deinit(struct retries *retries)
{
	struct retry *retry;
	size_t position = 0;

	while ((retry = map_next(&retries->by_actor, &position)))
		event_destroy(retry->wait);
	map_clear(&retries->by_actor);
}
