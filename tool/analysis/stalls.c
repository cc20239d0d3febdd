// SPDX-License-Identifier: GPL-2.0
/* One wait can come several times: when it is overdue, at the end of each interval, and when it ends. */
#include "analysis/stalls.h"
#include "model/weight.h"

struct open_wait {
	uint64_t begin_ns;
	uint64_t seen_until_ns;
	bool is_settled; /* it has been found, or is dormant */
};

void stalls_start_interval(struct stalls *stalls, uint64_t time_ns)
{
	stalls->first_ns = stalls->first_ns ?: time_ns;
	map_clear(&stalls->open_waits[0]);
	stalls->open_waits[0] = stalls->open_waits[1];
	stalls->open_waits[1] = (struct map){ 0 };
}

/* What is known of the wait from its earlier events. */
static struct open_wait recall(const struct stalls *stalls, const struct event *event)
{
	const uint32_t *tid = &event->task.tid;
	const struct open_wait *known = map_find(&stalls->open_waits[1], tid, sizeof(*tid)) ?:
						map_find(&stalls->open_waits[0], tid, sizeof(*tid));
	uint64_t begin_ns = event_begin_ns(event);

	if (known && (begin_ns < known->seen_until_ns ||
		      (begin_ns == known->seen_until_ns && event->open_start)))
		return *known;
	begin_ns = max_u64(begin_ns - min_u64(begin_ns, event->age_ns), stalls->first_ns);
	return (struct open_wait){ begin_ns, .is_settled = begin_ns == stalls->first_ns &&
							   event_is_dormant(event) };
}

static bool is_planned(const struct stalls *stalls, const char *cause)
{
	return !strings_have(stalls->causes, cause) &&
	       (!strcmp(cause, CAUSE_IDLE) || !strcmp(cause, "sleep") || !strcmp(cause, "child"));
}

static bool find_in_wait(struct stalls *stalls, const struct event *event, struct stall *stall)
{
	uint64_t end_ns = event_begin_ns(event) + event->duration_ns;
	uint64_t woken_ns = event_sleep_end_ns(event);
	struct open_wait wait;
	bool found;

	if (event->on_cpu || (event->duration_ns < stalls->length_ns && !event_is_open(event)))
		return false;
	wait = recall(stalls, event);
	if (!event->sleep_ns)
		*stall = (struct stall){ event->state == OFFCPU_STATE_R ? wait.begin_ns : woken_ns,
					 .cause = event->runq_cause };
	else if (is_planned(stalls, event->sleep_cause))
		*stall = (struct stall){ woken_ns, .cause = event->runq_cause };
	else
		*stall = (struct stall){ wait.begin_ns, .cause = event->sleep_cause };
	stall->ns = end_ns - min_u64(stall->begin_ns, end_ns);
	found = !wait.is_settled && stall->ns >= stalls->length_ns;
	if (event->open_end)
		*(struct open_wait *)map_get(&stalls->open_waits[1], &event->task.tid,
					     sizeof(uint32_t), sizeof(wait), NULL) =
			(struct open_wait){ wait.begin_ns, end_ns, wait.is_settled || found };
	return found;
}

bool stalls_find(struct stalls *stalls, const struct event *event, struct stall *stall)
{
	struct share whole, longest;
	struct event wait;

	if (!event->span_ns)
		return find_in_wait(stalls, event, stall);
	whole = event_whole(event);
	return share_longest(&whole, &longest, &wait) && find_in_wait(stalls, &wait, stall);
}

void stalls_deinit(struct stalls *stalls)
{
	map_clear(&stalls->open_waits[0]);
	map_clear(&stalls->open_waits[1]);
}
