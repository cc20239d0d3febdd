/* SPDX-License-Identifier: GPL-2.0 */
/* Takes a chain across a connection: to the network, to the peer, or on to the peer's host. */
#ifndef ANALYSIS_NETWORK_CROSSING_H
#define ANALYSIS_NETWORK_CROSSING_H

#include "model/chain.h"

struct crossing {
	enum network_part part; /* NETWORK_NONE if no call shows anything */
	const struct chain *rest; /* on the peer's host, or NULL */
	bool goes_on_here; /* the peer is a thread of this host, and it holds the wait up */
	bool may_change; /* at the next instant */
};

/* Whether a chain of @event may need calls and requests, whose records come later. */
bool event_needs_calls(const struct event *event);

/* What @sleep is for at @time_ns. */
struct crossing cross_sleep(struct explanation *explanation, const struct event *sleep,
			    uint64_t time_ns);
/* The same for the call that was made for @request. */
struct crossing cross_call(struct explanation *explanation, const struct event *request,
			   uint64_t time_ns);

#endif
