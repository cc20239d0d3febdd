// SPDX-License-Identifier: GPL-2.0
/* Goroutines and asyncio's tasks that are stuck, that pile up, or that wait most. docs/tasks.md has the thresholds. */
#include "analysis/digest/digest.h"
#include "analysis/findings/findings.h"
#include "analysis/findings/victims.h"
#include "analysis/tasks/task_chains.h"
#include "model/chain_words.h"
#include "model/process_words.h"
#include "util/units.h"

#define LEAST_STUCK_NS NS_PER_S
/* One sender that waits may be a generator, and a pool that grows has idle workers. */
#define LEAST_STUCK_SENDERS 10
#define LEAST_GROWTH 100
#define LEAST_IDLE_GROWTH 1000
#define LEAST_PART_IF_ASKED 50
#define MAX_FINDINGS 16

static bool is_lock(const struct event *event)
{
	return event->note && (strstr(event->note, "Mutex") || !strcmp(event->note, "semacquire") ||
			       !strcmp(event->note, "lock"));
}

static bool is_stuck(const struct task_place *place, uint64_t duration_ns)
{
	return !strcmp(place->cause, CAUSE_LOCK) &&
	       place->age_ns >= max_u64(LEAST_STUCK_NS, duration_ns / 2) &&
	       (is_lock(place->event) || place->event->in_request ||
		place->last.count >= LEAST_STUCK_SENDERS);
}

static bool piles_up(const struct task_place *place, uint64_t duration_ns)
{
	bool is_calm = cause_has(place->cause, TRAIT_IDLE | TRAIT_PLANNED);

	return place->last.count >=
		       place->first.count + (is_calm ? LEAST_IDLE_GROWTH : LEAST_GROWTH) &&
	       place->age_ns >= duration_ns / 2 &&
	       !event_has_evidence(place->event, EVIDENCE_REQUEST);
}

/* Of a whole machine only a lock counts, and a server's waits are judged by its requests. */
static bool waits_much(const struct profile *profile, const struct task_place *place,
		       uint64_t duration_ns)
{
	if (profile->digest->is_narrow)
		return !cause_has(place->cause, TRAIT_IDLE | TRAIT_PLANNED) &&
		       place->weight_ns >= duration_ns / LEAST_PART_IF_ASKED;
	return is_lock(place->event) && place->weight_ns >= duration_ns / 2 &&
	       !is_server(profile, place->event);
}

static void add_tasks(struct buffer *text, const struct task_place *place, const char *verb)
{
	uint64_t count = (uint64_t)(place->last.count + 0.5);

	buffer_printf(text, "%s %s%s of ", human_count(count).text, task_noun(place->event),
		      plural(count, "s"));
	add_process(text, place->event);
	buffer_printf(text, " %s%s ", verb, count == 1 ? "s" : "");
}

static void add_finding(struct profile *profile, const struct task_place *place,
			uint64_t duration_ns)
{
	const struct chain *chain = task_follow(profile->explanation, place->event);
	struct finding finding = { FINDING_WAIT,	   .lost_ns = place->weight_ns,
				   .rank = RANK_THREADS,   .certainty = LIKELY,
				   .victim = place->event, .chain = chain };
	struct buffer text = { 0 };

	if (is_stuck(place, duration_ns) || piles_up(place, duration_ns)) {
		finding.kind = FINDING_HANG;
		finding.rank = RANK_AWAITED;
		buffer_add_string(&text, "HANG: ");
		add_tasks(&text, place, "wait");
		add_link_reason(&text, chain->links[0], true);
		buffer_printf(&text, ". One has been there for at least %s.",
			      human_time(place->age_ns).text);
		if (place->last.count >= place->first.count + LEAST_STUCK_SENDERS)
			buffer_printf(&text, " They pile up: %s earlier there were %.0f.",
				      human_time(place->last.time_ns - place->first.time_ns).text,
				      place->first.count);
	} else {
		buffer_printf(&text, "On average %.1f %ss of ",
			      (double)place->weight_ns / (double)duration_ns,
			      task_noun(place->event));
		add_process(&text, place->event);
		buffer_add_string(&text, " wait ");
		add_link_reason(&text, chain->links[0], true);
		buffer_add_string(&text, ".");
	}
	if (chain_root(chain)) {
		buffer_add_string(&text, " The likely holder ");
		add_link_activity(&text, chain->links[1], NULL, true);
		buffer_add_string(&text, ".");
	}
	findings_add(profile, finding, &text);
}

void find_waiting_tasks(struct profile *profile, const struct profile_end *end)
{
	uint64_t duration_ns = profile_recorded_ns(profile, end);
	const struct explanation *explanation = profile->explanation;
	const struct task_place *place;
	bool has_heaviest = false;
	size_t count = 0, i;

	for (i = 0;
	     explanation && duration_ns && i < explanation->nr_task_places && count < MAX_FINDINGS;
	     i++) {
		place = &explanation->task_places[i];
		if (!place->event->user->count)
			continue;
		if (!is_stuck(place, duration_ns) && !piles_up(place, duration_ns)) {
			if (has_heaviest || !waits_much(profile, place, duration_ns))
				continue;
			has_heaviest = profile->digest->is_narrow;
		}
		add_finding(profile, place, duration_ns);
		count++;
	}
}
