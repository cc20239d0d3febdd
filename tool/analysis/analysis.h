/* SPDX-License-Identifier: GPL-2.0 */
/*
 * All that lies between a source and the views: classifying, analysing, selecting and judging, in that order.
 * Selecting comes late, so that a filter cannot hide a wait from an analysis that needs it.
 */
#ifndef ANALYSIS_ANALYSIS_H
#define ANALYSIS_ANALYSIS_H

#include "analysis/accept_locks.h"
#include "analysis/classify.h"
#include "analysis/digest/digest.h"
#include "analysis/hangs/hangs.h"
#include "analysis/join.h"
#include "analysis/reduced/results.h"
#include "analysis/select.h"
#include "analysis/why/why.h"

struct analysis_config {
	struct cause_table causes;
	struct selection selection;
	struct labels labels;
	struct digest_config digest;
	bool replays; /* no module has applied the first part of the selection */
	bool why; /* follow chains, if the profile has their events */
	bool is_narrowed; /* only chains made the module trace more than was asked for */
	bool follows_idle; /* idle waits get chains too */
	bool only_records; /* every output is a recording */
	bool reads_results; /* of reduced recordings; it needs chains and the digest */
};

struct analysis {
	struct step fork; /* leads to why, or past it */
	const struct analysis_config *config;
	struct results results;
	struct classifier classifier;
	struct accept_locks accept_locks;
	struct hangs hangs;
	/* After hangs, which need the waits that are open at each recording's end. */
	struct joiner joiner;
	struct why why;
	struct selector selector;
	struct digest digest;
};

/* Returns the sink for the source. */
struct sink *analysis_init(struct analysis *analysis, const struct analysis_config *config,
			   struct sink *views);
void analysis_deinit(struct analysis *analysis);

#endif
