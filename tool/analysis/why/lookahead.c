// SPDX-License-Identifier: GPL-2.0
#include "analysis/network/crossing.h"
#include "analysis/why/lookahead.h"

#define LOOKAHEAD_NS (2500 * NS_PER_MS)

/* The timelines are ahead by what is held, and must keep enough of the past. */
static size_t room_for(const struct event *event)
{
	return MAX_TIMELINE_EVENTS / 2 * (size_t)(event->host ? MAX_TIMELINE_HOSTS / 2 : 1);
}

static void pass_first(struct lookahead *lookahead)
{
	struct backlog *held = &lookahead->held;
	struct backlog_item *item = &held->items[lookahead->first++];

	if (item->event)
		lookahead->take_event(lookahead->step, item->event);
	else
		lookahead->take_thread(lookahead->step, &item->thread);
	event_destroy(item->event);
	item->event = NULL;
	if (lookahead->first <= held->count / 2)
		return;
	held->count -= lookahead->first;
	memmove(held->items, item + 1, held->count * sizeof(*item));
	lookahead->first = 0;
}

static bool must_wait(const struct lookahead *lookahead, const struct event *latest)
{
	const struct event *event = lookahead->held.items[lookahead->first].event;

	return event && event->time_ns + LOOKAHEAD_NS > latest->time_ns &&
	       lookahead->held.count - lookahead->first < room_for(latest) &&
	       event_needs_calls(event);
}

void lookahead_add_event(struct lookahead *lookahead, const struct event *event)
{
	struct backlog *held = &lookahead->held;

	while (held->count && !must_wait(lookahead, event))
		pass_first(lookahead);
	if (held->count || event_needs_calls(event))
		*APPEND(held->items, held->count) = (struct backlog_item){ event_copy(event) };
	else
		lookahead->take_event(lookahead->step, event);
}

void lookahead_add_thread(struct lookahead *lookahead, const struct thread_totals *thread)
{
	struct backlog *held = &lookahead->held;

	if (held->count)
		*APPEND(held->items, held->count) = (struct backlog_item){ NULL, *thread };
	else
		lookahead->take_thread(lookahead->step, thread);
}

void lookahead_drain(struct lookahead *lookahead)
{
	while (lookahead->held.count)
		pass_first(lookahead);
}
