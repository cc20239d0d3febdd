// SPDX-License-Identifier: GPL-2.0
/* A sleep for a timer or a device is a root: no thread holds it up. */
#include "analysis/resolve/resolver.h"

static bool find(const struct event *sleep, uint64_t instant_ns, const struct task **next)
{
	if (sleep->has_waker)
		return sleep->waker.kind != OFFCPU_WAKER_UNKNOWN;
	/* Nothing has ended these yet, but only a timer, a disk or a person can. */
	return sleep->open_end &&
	       (!strcmp(sleep->sleep_cause, CAUSE_SLEEP) || sleep->state == OFFCPU_STATE_IO ||
		event_is_stopped(sleep) || event_reads_terminal(sleep));
}

const struct resolver device_resolver = { "an interrupt ends it", true, find };
