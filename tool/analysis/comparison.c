// SPDX-License-Identifier: GPL-2.0
/* Both sides keep their stacks and names in the generalizer's profile, so that their keys match. */
#include <stdlib.h>

#include "analysis/comparison.h"
#include "model/cell_sampler.h"
#include "model/service.h"
#include "model/thin.h"
#include "source/recording/replay.h"
#include "util/text.h"

static void add_event(struct side *side, const struct event *real)
{
	struct event event = generalize(&side->comparison->generalizer, real);
	struct share shares[2];
	size_t count, i;

	time_sums_add_event(&side->details, &event);
	map_get(&side->programs, &(const char *){ event_program(&event) }, sizeof(char *), 0, NULL);
	count = event.is_dormant ? 0 : event_shares(&event, side->brief.sums.weight, shares);
	for (i = 0; i < count; i++)
		if (side->comparison->config->wants_idle ||
		    strcmp(shares[i].cause, CAUSE_IDLE) != 0)
			time_sums_add(&side->brief, &shares[i]);
}

static void side_start(struct sink *sink, struct profile *profile)
{
	struct side *side = (struct side *)sink;
	const struct comparison_config *config = side->comparison->config;
	struct profile *own = &side->comparison->generalizer.profile;
	enum attribute_id keys[NR_ATTRIBUTES];
	size_t i;

	side->times.start = profile->start;
	side->is_narrow |= !profile->start.system_wide;
	time_sums_init(&side->details, own, config->weight, &profile->start);
	side->details.has_details = true;
	sums_add_keys(&side->details.sums, keys, attributes_with(USE_IN_BY, keys));
	SUMS_ADD_KEYS(&side->details.sums, ATTRIBUTE_COMM, ATTRIBUTE_USER, ATTRIBUTE_KERNEL);
	time_sums_init(&side->brief, own,
		       config->weight == WEIGHT_COUNT ? WEIGHT_TOTAL : config->weight,
		       &profile->start);
	side->brief.sums.has_lengths = true;
	SUMS_ADD_KEYS(&side->brief.sums, ATTRIBUTE_PROGRAM, ATTRIBUTE_CAUSE, ATTRIBUTE_OBJECT,
		      ATTRIBUTE_PLACE);
	sums_add_keys(&side->brief.sums, config->keys, config->nr_keys);
	for (i = 0; i < config->nr_keys; i++)
		side->details.kept_keys |= key_bit(config->keys[i]);
	side->brief.kept_keys = side->details.kept_keys;
	step_pass_start(sink, profile);
}

static void side_event(struct sink *sink, const struct event *event)
{
	struct side *side = (struct side *)sink;

	add_event(side, event);
	side->step.next->event(side->step.next, event);
}

/* Keeps the programs that both sides traced. The others would all seem to be new, or gone. */
static void keep_common_programs(struct comparison *comparison)
{
	struct side *sides = comparison->sides;
	struct side *narrow = &sides[sides[AFTER].is_narrow ? AFTER : BEFORE];
	struct side *wide = &sides[sides[AFTER].is_narrow ? BEFORE : AFTER];

	if (!narrow->is_narrow || wide->is_narrow)
		return;
	thin_to_programs(&wide->details, &narrow->programs);
	thin_to_programs(&wide->brief, &narrow->programs);
	comparison->has_common_programs_only = true;
}

static void keep_services(struct side *side, const struct explanation *explanation)
{
	const struct service *service;
	size_t i;

	for (i = 0; explanation && i < explanation->nr_services; i++) {
		service = explanation->services[i];
		if (service->endpoint.is_peer || !service->counts.answered ||
		    !service_is_request_and_answer(service))
			continue;
		*APPEND(side->services, side->nr_services) = (struct service_figures){
			intern(event_program(service->owner)),
			intern(service->endpoint.name),
			service->counts.answered,
			service_percentile(service, 50),
			service_percentile(service, 99),
			service->counts.queued_ns / service->counts.answered,
		};
	}
}

static struct kept_finding kept_from(const struct finding *finding)
{
	const struct event *victim = finding->victim;
	const struct link *root = finding->chain ?
					  finding->chain->links[chain_root(finding->chain)] :
					  NULL;

	if (root)
		return (struct kept_finding){ intern(victim->process),
					      intern(root->share.event->process),
					      root->share.cause };
	return (struct kept_finding){ victim ? intern(victim->process) : NULL, NULL,
				      victim ? event_cause(victim) : NULL };
}

/* A recording without chains knows no root's program. */
bool side_has_finding(const struct side *side, const struct kept_finding *finding)
{
	const struct kept_finding *other = side->findings;
	size_t left;

	for (left = side->nr_findings; left--; other++)
		if (other->victim == finding->victim && other->root_cause == finding->root_cause &&
		    (other->root_program == finding->root_program || !other->root_program ||
		     !finding->root_program))
			return true;
	return false;
}

/* Which wait of some threads is the heaviest can change by chance. The comparison of the waits judges those. */
static void keep_findings(struct side *side, const struct profile *profile)
{
	const struct finding *finding = profile->findings;
	struct kept_finding *kept;
	struct buffer brief;
	size_t left;

	for (left = profile->nr_findings; left--; finding++) {
		if (!strcmp(finding->kind, FINDING_WAIT) && profile->digest->is_narrow)
			continue;
		brief = (struct buffer){ 0 };
		add_brief_finding(&brief, finding);
		kept = APPEND(side->findings, side->nr_findings);
		*kept = kept_from(finding);
		kept->brief = buffer_string(&brief);
	}
}

static void side_end(struct sink *sink, const struct profile_end *end)
{
	struct side *side = (struct side *)sink;
	const struct profile *profile = side->step.profile;
	size_t i;

	for (i = 0; i < profile->nr_gaps; i++)
		profile_add_gap(&side->times, profile->gaps[i].begin_ns, profile->gaps[i].end_ns);
	cell_sampler_flush(&side->details);
	keep_services(side, profile->explanation);
	keep_findings(side, profile);
	side->end = *end;
	side->window = profile_window(&profile->start, end);
	side->traced_ns = profile_traced_ns(profile, side->window);
	if (side == &side->comparison->sides[AFTER])
		keep_common_programs(side->comparison);
	side->step.next->end(side->step.next, end);
}

static struct sink *side_init(struct comparison *comparison, size_t index, struct sink *next)
{
	struct side *side = &comparison->sides[index];

	*side = (struct side){ .comparison = comparison };
	step_init(&side->step, (struct sink){ side_start, side_event, NULL, side_end }, next);
	return &side->step.sink;
}

static void side_deinit(struct side *side)
{
	time_sums_deinit(&side->details);
	time_sums_deinit(&side->brief);
	map_clear(&side->programs);
	free(side->services);
	while (side->nr_findings)
		free(side->findings[--side->nr_findings].brief);
	free(side->findings);
	profile_deinit(&side->times);
}

struct sink *comparison_init(struct comparison *comparison, const struct comparison_config *config,
			     struct sink *next)
{
	*comparison = (struct comparison){ .config = config };
	side_init(comparison, AFTER, next);
	comparison->sides[AFTER].is_narrow = config->is_narrow;
	return &comparison->sides[AFTER].step.sink;
}

static int read_side(struct comparison *comparison, const struct analysis_config *config)
{
	const struct replay_options options = { &comparison->config->paths,
						comparison->config->weight == WEIGHT_LATENCY,
						true,
						.from = &config->selection.from,
						.to = &config->selection.to,
						.is_folder = true,
						.obstacle = "--baseline" };
	const struct thread_filter *threads = &config->selection.threads;
	struct analysis analysis;
	struct sink *sink;
	int result;

	side_deinit(&comparison->sides[BEFORE]);
	sink = analysis_init(&analysis, config, side_init(comparison, BEFORE, step_nowhere()));
	comparison->sides[BEFORE].is_narrow = threads->pids.count || threads->tids.count;
	result = replay(&options, sink);
	analysis_deinit(&analysis);
	return result;
}

int comparison_read_baseline(struct comparison *comparison, const struct analysis_config *analysis)
{
	const struct side *side = &comparison->sides[BEFORE];
	struct analysis_config config = *analysis;
	struct thread_filter *threads = &config.selection.threads;
	/* In a trace, IDs also stand for descendants, of which a recording knows nothing. */
	bool tries_ids = analysis->replays && (threads->pids.count || threads->tids.count);

	config.replays = true;
	config.labels.count = 0;
	config.selection.from = comparison->config->from;
	config.selection.to = comparison->config->to;
	if (tries_ids && read_side(comparison, &config))
		return -1;
	threads->pids.count = 0;
	threads->tids.count = 0;
	if (!side->programs.count && read_side(comparison, &config))
		return -1;
	if (!side->traced_ns)
		return fail(
			"the baseline has no time in it; check --baseline-from and --baseline-to against its start, %s",
			human_timestamp(side->times.start.realtime_ns, "%F %T %Z", false).text);
	return 0;
}

void comparison_deinit(struct comparison *comparison)
{
	side_deinit(&comparison->sides[BEFORE]);
	side_deinit(&comparison->sides[AFTER]);
	generalizer_deinit(&comparison->generalizer);
}
