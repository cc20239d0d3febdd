/* SPDX-License-Identifier: GPL-2.0 */
/* Follows one wait to its root cause, at one instant. */
#ifndef ANALYSIS_WHY_FOLLOW_H
#define ANALYSIS_WHY_FOLLOW_H

#include "model/chain.h"

/*
 * The chain of @wait at @time_ns, which it covers. The profile's timelines must have all events up to
 * the wait's end. *@until_ns gets the last time at which the chain is sure to be the same.
 */
struct chain *follow(struct explanation *explanation, const struct event *wait, uint64_t time_ns,
		     uint64_t *until_ns);

/* These two start at @task, which is as @from knows it. The first gives NULL if it has no record then. */
const struct event *follow_state(struct explanation *explanation, const struct actor *from,
				 const struct task *task, uint64_t time_ns);
struct chain *follow_task(struct explanation *explanation, const struct actor *from,
			  const struct task *task, uint64_t time_ns);

/* The chain of one part of @wait that has no instant. With a @reason it ends as unknown. */
struct chain *follow_nowhere(struct explanation *explanation, const struct event *wait,
			     enum part part, const char *reason);

#endif
