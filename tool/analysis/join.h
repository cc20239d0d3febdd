/* SPDX-License-Identifier: GPL-2.0 */
/* Joins the parts of a wait that spans several recordings, so that every later step sees one wait. */
#ifndef ANALYSIS_JOIN_H
#define ANALYSIS_JOIN_H

#include "analysis/backlog.h"

struct joiner {
	struct step step;
	struct backlog backlog;
	struct map threads; /* by actor: those with a wait that has been held back */
	/* By actor_key(): when the waits began that the last interval has cut, and those that this one has. */
	struct map starts[2];
	uint64_t nr_held;
	uint64_t time_ns; /* of the last event */
};

struct sink *joiner_init(struct joiner *joiner, struct sink *next);
void joiner_deinit(struct joiner *joiner);

#endif
