/* SPDX-License-Identifier: GPL-2.0 */
/* All that is known of a cause. Events hold its name, and analysis/builtin.causes says which waits have it. */
#ifndef MODEL_CAUSE_H
#define MODEL_CAUSE_H

#include "util/util.h"

#define CAUSE_IDLE "idle"
#define CAUSE_LOCK "lock"
#define CAUSE_NETWORK "network"
#define CAUSE_CHILD "child"
#define CAUSE_SLEEP "sleep"
#define CAUSE_STOPPED "stopped"
#define CAUSE_CPU "cpu"
#define CAUSE_CPU_OR_QUOTA "cpu-or-quota"
#define CAUSE_ON_CPU "on-cpu"
#define CAUSE_OTHER "other"
#define CAUSE_UNKNOWN "unknown"
/* No event has it, but views that can hide causes show dormant threads under it. */
#define CAUSE_DORMANT "dormant"
/* Only the parts of requests have these two. */
#define CAUSE_CLIENT "client"
#define CAUSE_PARKED "parked"

#define TRAIT_IDLE (1U << 0) /* the thread has nothing to do */
#define TRAIT_PLANNED (1U << 1) /* the program chose to wait, so any stall is listed first */
#define TRAIT_TROUBLE (1U << 2) /* a wait through the whole trace is a hang, and never dormant */
#define TRAIT_DISK (1U << 3)
#define TRAIT_QUOTA (1U << 4) /* its limit is that of the CPU, and not of memory */

struct cause {
	const char *name;
	unsigned int traits;
	uint32_t colour;
	/* What follows "waited", without an object and before one. NULL for the general words. */
	const char *words, *words_before_object;
};

/* A cause that a user's table has added gets a row with no name, no traits and no words. */
const struct cause *cause_find(const char *name);
uint32_t cause_colour(const char *name);

static inline bool cause_has(const char *name, unsigned int traits)
{
	return cause_find(name)->traits & traits;
}

#endif
