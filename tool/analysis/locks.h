/* SPDX-License-Identifier: GPL-2.0 */
/* The step that gives lock waits their holders, and finds deadlocks. */
#ifndef ANALYSIS_LOCKS_H
#define ANALYSIS_LOCKS_H

#include "analysis/step.h"

struct locks {
	struct step step;
	struct map waiting; /* by actor: the waits that needed their holder at time_ns */
	uint64_t time_ns;
	struct map reported; /* the actors of the deadlocks so far */
};

struct sink *locks_init(struct locks *locks, struct sink *next);
/* The step can take another profile afterwards. */
void locks_deinit(struct locks *locks);

#endif
