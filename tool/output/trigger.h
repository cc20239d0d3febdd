/* SPDX-License-Identifier: GPL-2.0 */
/* --trigger: keeps the last intervals in memory, and plays them to the outputs when there is a stall. */
#ifndef OUTPUT_TRIGGER_H
#define OUTPUT_TRIGGER_H

#include "analysis/analysis.h"
#include "analysis/stalls.h"
#include "view/intervals.h"

struct trigger_config {
	uint64_t length_ns; /* 0 without --trigger */
	uint64_t window_ns;
};

struct trigger {
	struct sink sink;
	const struct trigger_config *config;
	const struct analysis_config *analysis_config;
	/* These two watch the running trace, which needs no chains. */
	struct analysis_config live_config;
	struct analysis analysis;
	struct stalls stalls;
	struct sink *outputs;

	struct intervals intervals;

	uint64_t stall_ns; /* when the first stall began that has no file yet, or 0 */
	bool has_asked; /* for this interval to end */
	uint64_t written_ns; /* where the last file ends, or 0 */
	uint64_t credit_ns; /* for the limit on files: when all that were written are paid for */
	uint64_t skipped;
	int result;
};

/* Returns the sink for a trace with chains, in intervals. */
struct sink *trigger_init(struct trigger *trigger, const struct trigger_config *config,
			  const struct analysis_config *analysis, struct sink *outputs);
/* Writes a stall that is still waiting for its file. Fails if any could not be played. */
int trigger_finish(struct trigger *trigger);

#endif
