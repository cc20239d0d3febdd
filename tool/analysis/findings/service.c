// SPDX-License-Identifier: GPL-2.0
/* The findings whose victims are a service's requests. docs/findings.md shows these thresholds. */
#include "analysis/digest/digest.h"
#include "analysis/findings/delay.h"
#include "analysis/findings/findings.h"
#include "model/chain_words.h"
#include "model/service.h"

#define LEAST_LOST_NS (100 * NS_PER_MS)
#define LEAST_INSTANTS 10
/* Of saturation: the typical request queues this long, and for at least half of its time. */
#define LEAST_QUEUE_NS (10 * NS_PER_MS)
/* Of a tail: it adds this part to the time of all requests. */
#define LEAST_TAIL_PART 20
#define LEAST_SLOW_NS (50 * NS_PER_MS)
#define LEAST_HELD_BACK_NS (15 * NS_PER_MS)
#define LEAST_UNANSWERED_NS NS_PER_S
/* A second cause is named if it has this part of the whole. */
#define SECOND_CAUSE_PART 4

struct judge {
	struct profile *profile;
	uint64_t recorded_ns;
	const struct service *service;
	struct finding finding; /* the one that is being written; no kind for none */
	struct buffer text;
};

static uint64_t mean(const struct breakdown *breakdown, uint64_t ns)
{
	return breakdown->count ? ns / breakdown->count : 0;
}

static uint64_t unparked_ns(const struct breakdown *breakdown)
{
	uint64_t ns = 0;
	size_t stage;

	for (stage = 0; stage < NR_STAGES; stage++)
		ns += stage == STAGE_PARKED ? 0 : breakdown->by_stage[stage];
	return ns;
}

static bool can_judge(const struct breakdown *breakdown)
{
	return breakdown->nr_causes && breakdown->instants >= LEAST_INSTANTS;
}

static void finish(struct judge *judge)
{
	if (judge->finding.kind)
		findings_add(judge->profile, judge->finding, &judge->text);
	judge->finding.kind = NULL;
}

static struct buffer *begin(struct judge *judge, const char *kind, uint64_t lost_ns,
			    const struct breakdown *group, const struct cause_of_delay *cause)
{
	const struct service *service = judge->service;

	finish(judge);
	judge->finding = (struct finding){
		kind,
		.lost_ns = lost_ns,
		.rank = RANK_AWAITED,
		.certainty = certainty_of(cause->chain, group->instants,
					  inferred_ns(cause->by_stage) > cause->ns / 2),
		.victim = service->owner,
		.chain = cause->chain,
		.service = service,
	};
	judge->text = (struct buffer){ 0 };
	add_service(&judge->text, service);
	return &judge->text;
}

static const struct breakdown *median_group(const struct service *service)
{
	const struct breakdown *groups = service->groups;

	return &groups[groups[GROUP_SLOW].count > groups[GROUP_TYPICAL].count ? GROUP_SLOW :
										GROUP_TYPICAL];
}

/*
 * Nothing shows when a pool behind an event loop takes a request up. But each of its threads can work on only
 * one at a time, so whatever exceeds that was queueing. A lone thread may work in batches.
 */
static uint64_t queued_for_helpers_ns(const struct judge *judge, const struct breakdown *usual)
{
	uint64_t helpers = judge->service->helpers.count, ns = usual->by_stage[STAGE_HELPED];

	return helpers > 1 && ns / helpers > judge->recorded_ns ?
		       ns - helpers * judge->recorded_ns :
		       0;
}

/* More workers would only queue there too. */
static bool is_for_shared(const struct chain *chain)
{
	size_t i;

	for (i = 0; i < chain->count; i++)
		if (chain->links[i]->unknown || chain->links[i]->share.part != PART_SLEEP ||
		    cause_has(chain->links[i]->share.cause, TRAIT_DISK | TRAIT_TROUBLE))
			return true;
	return false;
}

static bool judge_saturation(struct judge *judge)
{
	const struct breakdown *usual = median_group(judge->service);
	uint64_t for_helpers_ns = queued_for_helpers_ns(judge, usual), all_ns = unparked_ns(usual);
	uint64_t queue_ns = queueing_ns(usual->by_stage) + for_helpers_ns;
	bool is_pool_full = for_helpers_ns > queue_ns / 2;
	size_t workers = is_pool_full ? judge->service->helpers.count :
					judge->service->workers.count;
	const struct cause_of_delay *cause = usual->causes, *other;
	struct buffer *text;

	if (!can_judge(usual) || queue_ns < all_ns / 2 || queue_ns < LEAST_LOST_NS ||
	    mean(usual, queue_ns) < LEAST_QUEUE_NS)
		return false;
	for (other = cause; other < usual->causes + usual->nr_causes && !is_pool_full; other++)
		if (queueing_ns(other->by_stage) > queueing_ns(cause->by_stage))
			cause = other;
	text = begin(judge, FINDING_SATURATED, queue_ns, usual, cause);
	buffer_printf(text, " is saturated: requests queue for %s, and serving one takes %s.",
		      human_time(mean(usual, queue_ns)).text,
		      human_time(mean(usual, all_ns - queue_ns)).text);
	if (workers == 1)
		buffer_add_string(text, " Its one worker is busy with other requests.");
	else
		buffer_printf(text, " Its %s workers are busy with other requests.",
			      human_count(workers).text);
	describe_delay(text, judge->profile, judge->service, cause,
		       is_pool_full ?
			       percent(cause->by_stage[STAGE_HELPED],
				       usual->by_stage[STAGE_HELPED]) :
			       percent(queueing_ns(cause->by_stage), queueing_ns(usual->by_stage)),
		       "the time in the queue");
	if (!is_for_shared(cause->chain))
		buffer_add_string(text, " More workers would shorten the queue.");
	return true;
}

/* What the slow requests spend on a cause beyond what as many typical ones would. */
static uint64_t extra_ns(const struct service *service, const struct cause_of_delay *cause)
{
	const struct breakdown *typical = &service->groups[GROUP_TYPICAL];
	uint64_t usual_ns = 0;
	size_t i;

	for (i = 0; i < typical->nr_causes; i++)
		if (chains_share_root(typical->causes[i].chain, cause->chain))
			usual_ns = scale(typical->causes[i].ns, service->groups[GROUP_SLOW].count,
					 typical->count);
	return cause->ns - min_u64(usual_ns, cause->ns);
}

static void judge_tail(struct judge *judge)
{
	const struct service *service = judge->service;
	const struct breakdown *slow = &service->groups[GROUP_SLOW];
	const struct cause_of_delay *top[2] = { NULL }, *cause;
	uint64_t lost_ns = 0, top_ns[2] = { 0 }, ns;
	struct buffer *text;

	if (!can_judge(slow) || median_group(service) == slow)
		return;
	for (cause = slow->causes; cause < slow->causes + slow->nr_causes; cause++) {
		ns = extra_ns(service, cause);
		lost_ns += ns;
		if (ns > top_ns[1]) {
			top[1] = ns > top_ns[0] ? top[0] : cause;
			top_ns[1] = min_u64(ns, top_ns[0]);
		}
		if (ns > top_ns[0]) {
			top[0] = cause;
			top_ns[0] = ns;
		}
	}
	/* What is left of long polls beside their parked time is no tail. */
	if (!top[0] || lost_ns < LEAST_LOST_NS || lost_ns < slow->total_ns / LEAST_TAIL_PART ||
	    lost_ns < service->groups[GROUP_TYPICAL].total_ns / LEAST_TAIL_PART)
		return;
	text = begin(judge, FINDING_TAIL, lost_ns, slow, top[0]);
	buffer_printf(text, " answers in %s, but %s of its requests take %s.",
		      human_time(service_percentile(service, 50)).text,
		      percent(slow->count, service->counts.answered).text,
		      human_time(mean(slow, slow->total_ns)).text);
	describe_delay(text, judge->profile, judge->service, top[0], percent(top_ns[0], lost_ns),
		       "their extra time");
	if (queueing_ns(top[0]->by_stage) >= top[0]->ns / SECOND_CAUSE_PART)
		buffer_printf(text, " %s of that time is requests queueing behind it.",
			      percent(queueing_ns(top[0]->by_stage), top[0]->ns).text);
	if (top[1] && top_ns[1] >= lost_ns / SECOND_CAUSE_PART)
		describe_delay(text, judge->profile, judge->service, top[1],
			       percent(top_ns[1], lost_ns), "it");
}

static void add_main_causes(struct buffer *text, const struct judge *judge,
			    const struct breakdown *group)
{
	uint64_t all_ns = unparked_ns(group) + group->by_stage[STAGE_PARKED];

	describe_delay(text, judge->profile, judge->service, group->causes,
		       percent(group->causes->ns, all_ns), "that time");
	if (group->nr_causes > 1 && group->causes[1].ns >= all_ns / SECOND_CAUSE_PART)
		describe_delay(text, judge->profile, judge->service, &group->causes[1],
			       percent(group->causes[1].ns, all_ns), "it");
}

static bool is_mostly_parked(const struct breakdown *group)
{
	return group->by_stage[STAGE_PARKED] > unparked_ns(group);
}

/* Whether most of the time is lost to a disk, a lock, a lack of CPU or lost packets. */
static bool is_held_back(const struct breakdown *group)
{
	const struct chain *chain = group->causes->chain;
	const struct link *root = chain->links[chain_root(chain)];

	return group->causes->ns > group->total_ns / 2 && !root->unknown &&
	       (root->share.part == PART_RUNQ ||
		cause_has(root->share.cause, TRAIT_DISK | TRAIT_QUOTA) ||
		network_is_trouble(root->share.event->network) ||
		!strcmp(chain->links[0]->share.cause, CAUSE_LOCK));
}

static void judge_typical(struct judge *judge)
{
	const struct service *service = judge->service;
	const struct breakdown *usual = median_group(service);
	uint64_t median_ns = service_percentile(service, 50);
	struct buffer *text;

	if (!can_judge(usual) || is_mostly_parked(usual) || unparked_ns(usual) < LEAST_LOST_NS ||
	    median_ns < min_u64(is_held_back(usual) ? LEAST_HELD_BACK_NS : LEAST_SLOW_NS,
				service->slow_ns))
		return;
	text = begin(judge, FINDING_SLOW, unparked_ns(usual), usual, usual->causes);
	judge->finding.rank = judge->profile->digest->is_narrow ? RANK_ASKED : RANK_MAY_BE_MEANT;
	buffer_printf(text, " takes %s for a typical request.", human_time(median_ns).text);
	add_main_causes(text, judge, usual);
}

/* One that waits for its client may be a message that wants no answer. */
static void judge_unanswered(struct judge *judge)
{
	const struct breakdown *group = &judge->service->groups[GROUP_UNANSWERED];
	uint64_t mean_ns = mean(group, group->total_ns);
	struct buffer *text;

	if (!can_judge(group) || is_mostly_parked(group) ||
	    group->by_stage[STAGE_CLIENT] > group->total_ns / 2 ||
	    mean_ns < max_u64(LEAST_UNANSWERED_NS, judge->service->slow_ns))
		return;
	text = begin(judge, FINDING_SLOW, unparked_ns(group), group, group->causes);
	buffer_printf(text, " has left %s request%s without an answer, for %s%s.",
		      human_count(group->count).text, plural(group->count, "s"),
		      human_time(mean_ns).text, group->count > 1 ? " on average" : "");
	add_main_causes(text, judge, group);
}

void find_suffering_requests(struct profile *profile, const struct profile_end *end)
{
	struct judge judge = { profile, profile_recorded_ns(profile, end) };
	size_t i;

	for (i = 0; profile->explanation && i < profile->explanation->nr_services; i++) {
		judge.service = profile->explanation->services[i];
		if (!judge_saturation(&judge))
			judge_typical(&judge);
		judge_tail(&judge);
		judge_unanswered(&judge);
	}
	finish(&judge);
}
