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
	*APPEND(backlog->items, backlog->count) = (struct backlog_item){ event_copy(event) };
}

void backlog_add_thread(struct backlog *backlog, struct step *step,
			const struct thread_totals *thread)
{
	if (backlog->count)
		*APPEND(backlog->items, backlog->count) = (struct backlog_item){ NULL, *thread };
	else
		step->next->thread(step->next, thread);
}

void backlog_drain(struct backlog *backlog, struct step *step,
		   void (*take)(struct step *step, struct backlog_item *item))
{
	size_t i;

	for (i = 0; i < backlog->count; i++)
		take(step, &backlog->items[i]);
	backlog_clear(backlog);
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
