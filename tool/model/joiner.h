/* SPDX-License-Identifier: GPL-2.0 */
/* Joins the pieces of a wait that spans several recordings, for views that need its whole length. */
#ifndef MODEL_JOINER_H
#define MODEL_JOINER_H

#include "model/profile.h"

struct joiner {
	/* Gets every event, but not in time order: a wait with an open end is held back. */
	void (*take)(void *context, const struct event *event);
	void *context;
	struct profile *profile; /* its boot is that of the event that take() gets */
	struct map held; /* by the key of the TID */
	uint64_t nr_held;
};

void joiner_add(struct joiner *joiner, const struct event *given);
/* At the end of the profile: passes on the waits that are still held. */
void joiner_flush(struct joiner *joiner);
void joiner_deinit(struct joiner *joiner);

#endif
