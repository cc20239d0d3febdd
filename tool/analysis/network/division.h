/* SPDX-License-Identifier: GPL-2.0 */
/* Divides a call's time between the network and the peer. docs/network.md has the rules. */
#ifndef ANALYSIS_NETWORK_DIVISION_H
#define ANALYSIS_NETWORK_DIVISION_H

#include "analysis/network/exchanges.h"

#define MAX_STRETCHES 8

/* The stretches are in time order, and add up to the call's length. */
struct division {
	struct stretch {
		enum network_part part;
		uint64_t ns;
	} stretches[MAX_STRETCHES];
	size_t count;
	/* What the one stretch of NETWORK_MATCHED or NETWORK_LIKELY stands for, or NULL. */
	struct exchange *request;
	uint64_t request_ns; /* so much of that request, from its start */
};

struct division call_divide(const struct exchanges *exchanges, const struct event *call);

/* Adds a call to the figures of its upstream. The second completes those. */
void upstream_add_call(struct service *upstream, const struct exchanges *exchanges,
		       const struct event *event);
void upstream_divide(struct service *upstream);

#endif
