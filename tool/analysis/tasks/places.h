/* SPDX-License-Identifier: GPL-2.0 */
/* Adds the samples of tasks up by their place. */
#ifndef ANALYSIS_TASKS_PLACES_H
#define ANALYSIS_TASKS_PLACES_H

#include "model/chain.h"

/* A zeroed one is empty. */
struct task_places {
	struct map places; /* struct task_place */
	struct map readings; /* by actor: the times of its process's first and last */
};

void task_places_add(struct task_places *places, struct profile *profile,
		     const struct event *event);
/* Hands them to @explanation, and is empty afterwards. */
void task_places_end(struct task_places *places, struct explanation *explanation);

#endif
