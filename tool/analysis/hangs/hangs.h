/* SPDX-License-Identifier: GPL-2.0 */
/* The step that follows the waits that are open at each end of a trace, and finds hangs and deadlocks. */
#ifndef ANALYSIS_HANGS_HANGS_H
#define ANALYSIS_HANGS_HANGS_H

#include "analysis/backlog.h"
#include "analysis/hangs/retries.h"
#include "analysis/select.h"

struct hangs {
	struct step step;
	struct selector *selector;
	struct backlog backlog;
	struct retries retries;
	struct map reported; /* by its root: the index of a hang of the profile */
};

/* A hang is kept if @selector wants one of its victims. */
struct sink *hangs_init(struct hangs *hangs, struct sink *next, struct selector *selector);
/* The step can take another profile afterwards. */
void hangs_deinit(struct hangs *hangs);

#endif
