/* SPDX-License-Identifier: GPL-2.0 */
/* Finds the task that a request probably waits for, and what holds that task up. */
#ifndef ANALYSIS_TASKS_TASK_CHAINS_H
#define ANALYSIS_TASKS_TASK_CHAINS_H

#include "model/chain.h"

struct task_question {
	const struct actor *thread; /* any of the process's host */
	uint32_t pid;
	struct span request; /* from its read to its answer */
	uint64_t time_ns; /* within that */
	const char *peer; /* of a call that is under way then, or NULL */
	bool is_answered;
};

/* The sample lasts until the next event is added to the timelines. NULL if none fits. */
const struct event *task_find(const struct profile *profile, const struct task_question *question);
/* From a sample to its root. */
const struct chain *task_follow(struct explanation *explanation, const struct event *sample);

#endif
