/* SPDX-License-Identifier: GPL-2.0 */
/* Divides the weight of the selected waits among their chains, so that none is gained or lost. */
#ifndef ANALYSIS_WHY_DIVIDE_H
#define ANALYSIS_WHY_DIVIDE_H

#include "analysis/why/instants.h"
#include "model/chain.h"

struct divider {
	struct explanation *explanation;
	const struct instants *instants;
	struct sink *views; /* gets the pieces */
	bool follows_idle;
	bool follows_unclear; /* idle sleeps that may be waits for an answer */
	/* For those, so that they share no weight with other short waits. */
	struct divider *unclear;

	/* Of the short waits since the last round: */
	struct hit *hits; /* their chains, at the instants that they cover */
	size_t nr_hits;
	uint64_t short_ns; /* their weight */
	struct event *short_wait; /* one of them */
	enum part short_part;
	uint64_t round_end_ns;
};

/* @kept is the part of @wait that is selected. */
void divider_add(struct divider *divider, const struct event *wait, const struct event *kept);
/* At the end of a profile. Leaves it usable. */
void divider_flush(struct divider *divider);
void divider_deinit(struct divider *divider);

#endif
