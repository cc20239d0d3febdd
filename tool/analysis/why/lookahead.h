/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The record of a call comes up to two seconds after the wait for it, and so does that of its request. So an
 * event that needs those is held back, and all that follows it keeps its place.
 */
#ifndef ANALYSIS_WHY_LOOKAHEAD_H
#define ANALYSIS_WHY_LOOKAHEAD_H

#include "analysis/backlog.h"

struct lookahead {
	struct step *step;
	void (*take_event)(struct step *step, const struct event *event);
	void (*take_thread)(struct step *step, const struct thread_totals *thread);
	struct backlog held;
	size_t first; /* those before it have been passed on */
};

void lookahead_add_event(struct lookahead *lookahead, const struct event *event);
void lookahead_add_thread(struct lookahead *lookahead, const struct thread_totals *thread);
void lookahead_drain(struct lookahead *lookahead);

#endif
