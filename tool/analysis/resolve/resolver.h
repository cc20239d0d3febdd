/* SPDX-License-Identifier: GPL-2.0 */
/* Given a sleep and an instant inside it, a resolver says who holds the sleep up. resolvers.c lists them. */
#ifndef ANALYSIS_RESOLVE_RESOLVER_H
#define ANALYSIS_RESOLVE_RESOLVER_H

#include "model/chain.h"

struct resolver {
	const char *basis; /* why we think so */
	bool is_certain; /* the kernel showed it, and nothing was inferred */
	/*
	 * Returns false if it cannot tell. Otherwise it sets *@next to the task that holds the sleep up,
	 * or leaves that NULL if the sleep is a root.
	 */
	bool (*resolve)(const struct event *sleep, uint64_t instant_ns, const struct task **next);
};

extern const struct resolver waker_resolver, holder_resolver, device_resolver;

/* Asks each resolver in turn. Returns the first that can tell, or NULL. */
const struct resolver *resolve(const struct event *sleep, uint64_t instant_ns,
			       const struct task **next);

#endif
