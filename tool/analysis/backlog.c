// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>

#include "analysis/backlog.h"

void backlog_add_event(struct backlog *backlog, struct step *step, const struct event *event)
{
	if (!backlog->count && !event_is_cut(event)) {
		step->next->event(step->next, event);
		return;
	}
	backlog->time_ns = event->time_ns;
	*APPEND(backlog->items, backlog->count) =
		(struct backlog_item){ event_copy(event), .boot = step->profile->boot };
}

void backlog_add_thread(struct backlog *backlog, struct step *step,
			const struct thread_totals *thread)
{
	if (backlog->count)
		*APPEND(backlog->items, backlog->count) =
			(struct backlog_item){ NULL, *thread, step->profile->boot };
	else
		step->next->thread(step->next, thread);
}

void backlog_for_each(const struct backlog *backlog, struct step *step,
		      void (*take)(struct step *step, struct backlog_item *item))
{
	uint32_t boot = step->profile->boot;
	size_t i;

	for (i = 0; i < backlog->count; i++) {
		step->profile->boot = backlog->items[i].boot;
		take(step, &backlog->items[i]);
	}
	step->profile->boot = boot;
}

void backlog_pass_item(struct step *step, struct backlog_item *item)
{
	if (item->event)
		step->next->event(step->next, item->event);
	else
		step->next->thread(step->next, &item->thread);
}

void backlog_clear(struct backlog *backlog)
{
	while (backlog->count)
		event_destroy(backlog->items[--backlog->count].event);
	free(backlog->items);
	backlog->items = NULL;
}
