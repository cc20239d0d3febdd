// SPDX-License-Identifier: GPL-2.0
/* Joins the steps, from the last to the first. */
#include "analysis/analysis.h"

struct sink *analysis_init(struct analysis *analysis, const struct analysis_config *config,
			   struct sink *views)
{
	struct sink *next = digest_init(&analysis->digest, views, &config->digest);

	next = selector_init(&analysis->selector, next, &config->selection, &config->labels,
			     config->replays);
	analysis->why = (struct why){ .selector = NULL };
	if (config->why)
		next = why_init(&analysis->why, &analysis->selector, views, config->follows_idle,
				config->only_records);
	next = joiner_init(&analysis->joiner, next);
	next = locks_init(&analysis->locks, next);
	return classifier_init(&analysis->classifier, next, &config->causes);
}

void analysis_deinit(struct analysis *analysis)
{
	classifier_deinit(&analysis->classifier);
	locks_deinit(&analysis->locks);
	joiner_deinit(&analysis->joiner);
	why_deinit(&analysis->why);
	selector_deinit(&analysis->selector);
	digest_deinit(&analysis->digest);
}
