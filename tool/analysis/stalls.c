// SPDX-License-Identifier: GPL-2.0
/* One wait can come several times: when it is overdue, at the end of each interval, and when it ends. */
#include "analysis/stalls.h"
#include "model/weight.h"

void stalls_start_interval(struct stalls *stalls, uint64_t time_ns)
{
	stalls->first_ns = stalls->first_ns ?: time_ns;
	map_clear(&stalls->settled[0]);
	stalls->settled[0] = stalls->settled[1];
	stalls->settled[1] = (struct map){ 0 };
}

static bool is_planned(const struct stalls *stalls, const char *cause)
{
	return !strings_have(stalls->causes, cause) && cause_has(cause, TRAIT_IDLE | TRAIT_PLANNED);
}

static bool find_in_wait(struct stalls *stalls, const struct event *event, struct stall *stall)
{
	uint64_t end_ns = event_begin_ns(event) + event->duration_ns;
	uint64_t woken_ns = event_sleep_end_ns(event);
	uint64_t begin_ns = max_u64(event->since_ns, stalls->first_ns);
	const uint64_t key[] = { actor_key(event->actor), event->since_ns };
	bool is_settled, found;

	if (event_is_on_cpu(event) ||
	    (event->duration_ns < stalls->length_ns && !event_is_open(event)))
		return false;
	is_settled = (event->is_dormant && begin_ns == stalls->first_ns) ||
		     map_find(&stalls->settled[1], key, sizeof(key)) ||
		     map_find(&stalls->settled[0], key, sizeof(key));
	if (!event->sleep_ns)
		*stall = (struct stall){ event->state == OFFCPU_STATE_R ? begin_ns : woken_ns,
					 .cause = event->runq_cause };
	else if (is_planned(stalls, event->sleep_cause))
		*stall = (struct stall){ woken_ns, .cause = event->runq_cause };
	else
		*stall = (struct stall){ begin_ns, .cause = event->sleep_cause };
	stall->ns = end_ns - min_u64(stall->begin_ns, end_ns);
	found = !is_settled && stall->ns >= stalls->length_ns;
	if (event->open_end && (is_settled || found))
		map_get(&stalls->settled[1], key, sizeof(key), 0, NULL);
	return found;
}

bool stalls_find(struct stalls *stalls, const struct event *event, struct stall *stall)
{
	struct share whole, longest;
	struct event wait;

	if (event->kind != KIND_SUM)
		return find_in_wait(stalls, event, stall);
	whole = event_whole(event);
	return share_longest(&whole, &longest, &wait) && find_in_wait(stalls, &wait, stall);
}

void stalls_deinit(struct stalls *stalls)
{
	map_clear(&stalls->settled[0]);
	map_clear(&stalls->settled[1]);
}
