// SPDX-License-Identifier: GPL-2.0
/* A sleep that no task has ended is held up by whoever has its lock, its child or its other end. */
#include "analysis/resolve/resolver.h"

static bool find(const struct event *sleep, uint64_t instant_ns, const struct task **next)
{
	bool has_ended = sleep->has_waker || !sleep->open_end;

	if (event_relation_has(sleep, RELATION_IS_ROOT))
		return true;
	/* A wait for Python's GIL times out every 5 ms, and starts again. */
	if (sleep->holder.comm &&
	    (!has_ended || sleep->is_stuck || !strcmp(sleep->sleep_cause, CAUSE_LOCK)))
		*next = &sleep->holder;
	return *next;
}

const struct resolver holder_resolver = { "it holds what the thread waits for", true, find };
