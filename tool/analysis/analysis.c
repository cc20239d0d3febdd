// SPDX-License-Identifier: GPL-2.0
/* Joins the steps, from the last to the first. */
#include "analysis/analysis.h"

/* Only a recording's start says whether it has chains. */
static void fork_start(struct sink *sink, struct profile *profile)
{
	struct analysis *analysis = (struct analysis *)sink;

	profile->start.system_wide &= !analysis->config->is_narrowed;
	analysis->fork.next = analysis->config->why && profile->start.has_chains ?
				      &analysis->why.step.sink :
				      &analysis->selector.step.sink;
	step_pass_start(sink, profile);
}

static void fork_event(struct sink *sink, const struct event *event)
{
	struct sink *next = ((struct step *)sink)->next;

	next->event(next, event);
}

static void fork_end(struct sink *sink, const struct profile_end *end)
{
	struct sink *next = ((struct step *)sink)->next;

	next->end(next, end);
}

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
	analysis->config = config;
	step_init(&analysis->fork, (struct sink){ fork_start, fork_event, NULL, fork_end }, next);
	next = joiner_init(&analysis->joiner, &analysis->fork.sink);
	next = hangs_init(&analysis->hangs, next, &analysis->selector);
	next = accept_locks_init(&analysis->accept_locks, next);
	next = classifier_init(&analysis->classifier, next, &config->causes);
	return config->reads_results ?
		       results_init(&analysis->results, next, &analysis->why.services) :
		       next;
}

void analysis_deinit(struct analysis *analysis)
{
	if (analysis->config->reads_results)
		results_deinit(&analysis->results);
	classifier_deinit(&analysis->classifier);
	accept_locks_deinit(&analysis->accept_locks);
	hangs_deinit(&analysis->hangs);
	joiner_deinit(&analysis->joiner);
	why_deinit(&analysis->why);
	selector_deinit(&analysis->selector);
	digest_deinit(&analysis->digest);
}
