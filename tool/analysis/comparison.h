/* SPDX-License-Identifier: GPL-2.0 */
/* A baseline and the profile itself, added up under the same general names. */
#ifndef ANALYSIS_COMPARISON_H
#define ANALYSIS_COMPARISON_H

#include "analysis/analysis.h"
#include "analysis/generalize.h"
#include "analysis/step.h"
#include "model/finding.h"
#include "model/time_sums.h"

enum {
	BEFORE,
	AFTER,
	NR_SIDES
};

/* What is compared of a service. Its names are interned. */
struct service_figures {
	const char *program, *listener;
	uint64_t requests;
	uint64_t median_ns, p99_ns;
	uint64_t queued_ns; /* of the mean request */
};

/* What is compared of a finding. Its strings are interned, but for the last, which it owns. */
struct kept_finding {
	const char *victim, *root_program, *root_cause;
	char *brief;
};

struct side {
	struct step step;
	struct comparison *comparison;
	struct time_sums details; /* by every key of --by, and by stacks */
	struct time_sums brief; /* the time of the waits that can make a finding */
	bool is_narrow; /* it has only some of the machine's processes */
	struct map programs; /* a set of names, by address */

	/* These are set at its end. */
	struct profile times; /* only the start and the gaps */
	struct profile_end end;
	struct span window;
	uint64_t traced_ns;
	struct service_figures *services;
	size_t nr_services;
	struct kept_finding *findings;
	size_t nr_findings;
};

struct comparison_config {
	struct strings paths; /* of the baseline's recordings; none without --baseline */
	struct time_option from;
	struct time_option to;
	enum weight weight;
	const enum attribute_id *keys; /* of --by */
	size_t nr_keys;
	bool wants_idle;
	bool is_narrow; /* the options choose processes in a way that the baseline cannot follow */
};

struct comparison {
	const struct comparison_config *config;
	struct generalizer generalizer;
	struct side sides[NR_SIDES];
	bool has_common_programs_only;
};

/* Returns a step that takes the profile itself, and passes it on to @next unchanged. */
struct sink *comparison_init(struct comparison *comparison, const struct comparison_config *config,
			     struct sink *next);
/* Reads the baseline, with the causes and filters of the profile itself. */
int comparison_read_baseline(struct comparison *comparison, const struct analysis_config *analysis);
/* Whether the side has a finding with the same victim, and the same kind of root. */
bool side_has_finding(const struct side *side, const struct kept_finding *finding);
void comparison_deinit(struct comparison *comparison);

#endif
