// SPDX-License-Identifier: GPL-2.0
/* A sleep is held up by the task that ends it, directly or with a packet. */
#include "analysis/resolve/resolver.h"

static bool find(const struct event *sleep, uint64_t instant_ns, const struct task **next)
{
	/* A hang that a kill has ended was not the killer's doing. */
	*next = sleep->is_stuck ? NULL : event_waking_task(sleep);
	return *next;
}

const struct resolver waker_resolver = { "it woke the thread", true, find };
