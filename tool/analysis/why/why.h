/* SPDX-License-Identifier: GPL-2.0 */
/* The step behind --why: it explains the selected waits, from all threads' events. */
#ifndef ANALYSIS_WHY_WHY_H
#define ANALYSIS_WHY_WHY_H

#include "analysis/backlog.h"
#include "analysis/neighbours/neighbours.h"
#include "analysis/network/exchanges.h"
#include "analysis/requests/services.h"
#include "analysis/select.h"
#include "analysis/tasks/places.h"
#include "analysis/why/critical_path.h"
#include "analysis/why/divide.h"
#include "analysis/why/lookahead.h"

struct why {
	struct step step;
	struct selector *selector;
	struct sink *views;
	bool follows_idle;
	bool only_records; /* no view shows chains */
	struct lookahead lookahead;
	struct exchanges exchanges;
	struct backlog backlog;
	struct map hosts; /* by number: struct why_host */
	struct explanation explanation;
	struct critical_path path;
	struct services services;
	struct task_places task_places;
	struct neighbours neighbours;
};

/* @selector is the next step, and @views the sink after that. */
struct sink *why_init(struct why *why, struct selector *selector, struct sink *views,
		      bool follows_idle, bool only_records);
/* Takes a zeroed one too. */
void why_deinit(struct why *why);

#endif
