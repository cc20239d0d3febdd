// SPDX-License-Identifier: GPL-2.0
/* Each hang: who is stuck, the chain from one of them to the root, and what would end it. */
#include <stdlib.h>

#include "analysis/findings/findings.h"
#include "model/hang_words.h"
#include "model/network_words.h"
#include "model/place.h"

#define MAX_PROGRAMS_NAMED 3
/* A longer chain keeps its start and its end. */
#define MAX_SENTENCES 6
#define MAX_PATH 4096

/* From a victim to the root. A cycle is passed once. */
struct path {
	const struct hang_wait *waits[MAX_PATH];
	size_t count;
	bool is_cycle;
};

struct program {
	uint64_t order; /* first, for map_by_first_u64() */
	size_t threads;
	const char *name;
};

static void follow_path(struct path *path, const struct hang *hang, const struct hang_wait *wait)
{
	bool *seen = xzalloc(hang->count);

	for (path->count = 0; wait && !seen[wait - hang->waits] && path->count < MAX_PATH;
	     wait = wait->next) {
		seen[wait - hang->waits] = true;
		path->waits[path->count++] = wait;
	}
	path->is_cycle = wait;
	free(seen);
}

/* A shell that waits for a victim adds nothing, unless it is the only victim. */
static bool is_parent(const struct hang_wait *wait)
{
	return event_relation_has(wait->wait, RELATION_IS_CHILD) ||
	       event_has_evidence(wait->wait, EVIDENCE_JOIN);
}

static bool is_in_deadlock(const struct hang *hang, const struct hang_wait *wait)
{
	size_t i;

	for (i = 0; i < hang->deadlock.count; i++)
		if (hang->deadlock.waits[i] == wait->wait)
			return true;
	return false;
}

/* Up to a few sentences, a longer chain says more. */
static size_t depth_of(const struct hang *hang, const struct hang_wait *wait)
{
	size_t depth = 0;

	for (; wait && depth < MAX_LINKS && !is_in_deadlock(hang, wait); wait = wait->next)
		depth++;
	return depth;
}

static const struct hang_wait *choose_victim(const struct hang *hang)
{
	const struct hang_wait *best = NULL, *wait;
	size_t best_rank = 0, rank;

	for (wait = hang->waits; wait < hang->waits + hang->count; wait++) {
		if (!wait->is_victim)
			continue;
		rank = 1 + depth_of(hang, wait);
		/* A stopped child is better told from its parent's side. */
		if (!is_parent(wait) && wait->next)
			rank += MAX_LINKS + 1;
		if (rank > best_rank) {
			best = wait;
			best_rank = rank;
		}
	}
	return best;
}

/* The index in @path of the first wait that @wait leads to, or path->count. */
static size_t find_meeting(const struct path *path, const struct hang_wait *wait)
{
	size_t hops, i;

	for (hops = 0; wait && hops < MAX_LINKS; wait = wait->next, hops++)
		for (i = 0; i < min_u64(path->count, MAX_LINKS); i++)
			if (path->waits[i] == wait)
				return i;
	return path->count;
}

/* "20 ls and 3 df". Returns how many threads those are. */
static size_t add_programs(struct buffer *text, struct map *programs)
{
	struct program **sorted;
	size_t position = 0, total = 0, rest = 0, i;
	struct program *program;

	while ((program = map_next(programs, &position))) {
		program->order |= (uint64_t)(UINT32_MAX - program->threads) << 32;
		total += program->threads;
	}
	sorted = map_sorted(programs, map_by_first_u64);
	for (i = 0; i < programs->count; i++) {
		if (i >= MAX_PROGRAMS_NAMED) {
			rest += sorted[i]->threads;
			continue;
		}
		buffer_printf(text, "%s%s %s",
			      !i		       ? "" :
			      i + 1 == programs->count ? " and " :
							 ", ",
			      human_count(sorted[i]->threads).text, sorted[i]->name);
	}
	if (rest)
		buffer_printf(text, " and %s more", human_count(rest).text);
	free(sorted);
	return total;
}

/* "20 ls and 3 df wait for mkdir (812). ", if the chain does not name all victims. */
static void add_victims(struct buffer *text, const struct hang *hang, const struct path *path)
{
	size_t meeting = 0, start = text->size, index;
	const struct hang_wait *wait;
	struct map programs = { 0 };
	struct program *program;

	for (wait = hang->waits; wait < hang->waits + hang->count; wait++) {
		index = wait->is_victim && !is_parent(wait) ? find_meeting(path, wait) : 0;
		if (index && (index == path->count || path->waits[index] != wait))
			meeting = max_u64(meeting, index);
	}
	for (wait = hang->waits; meeting && wait < hang->waits + hang->count; wait++) {
		index = find_meeting(path, wait);
		if (!wait->is_victim || is_parent(wait) || is_in_deadlock(hang, wait) ||
		    (index >= meeting && index < path->count && path->waits[index] == wait))
			continue;
		program = map_get(&programs, &wait->wait->process, sizeof(void *), sizeof(*program),
				  NULL);
		*program = (struct program){ program->order ?: programs.count, program->threads + 1,
					     wait->wait->process };
	}
	if (add_programs(text, &programs) < 2) {
		text->size = start;
	} else if (meeting == path->count) {
		buffer_add_string(text, " are stuck for one reason. ");
	} else {
		buffer_add_string(text, " wait for ");
		add_thread(text, &path->waits[meeting]->wait->task, path->waits[meeting]->wait);
		buffer_add_string(text, ". ");
	}
	map_clear(&programs);
}

static void add_sentence(struct buffer *text, struct profile *profile, const struct hang_wait *wait,
			 const struct hang_wait *before)
{
	const struct event *event = wait->wait;

	add_thread(text, &event->task, event);
	buffer_add_string(text, before && before->is_inferred ? ", its likeliest thread, " : " ");
	add_hang_wait(text, profile, wait);
	buffer_add_string(text, ".");
}

static void add_path(struct buffer *text, struct profile *profile, const struct path *path)
{
	size_t skipped = path->count - min_u64(path->count, MAX_SENTENCES), i;

	for (i = 0; i < path->count; i++) {
		buffer_add_string(text, i ? " " : "");
		if (skipped && i == MAX_SENTENCES / 2) {
			buffer_printf(text, "%zu more threads follow. ", skipped);
			i += skipped;
		}
		add_sentence(text, profile, path->waits[i], i ? path->waits[i - 1] : NULL);
	}
}

/* A holder that has no wait was on a CPU, or was about to be. Its last record shows where. */
static const struct event *find_running(const struct profile *profile, const struct event *wait)
{
	const struct actor *holder = actors_find(&profile->actors, wait->actor, wait->holder.tid);
	const struct event *last = holder ? timelines_find_before(&profile->timelines,
								  TIMELINE_OF(holder),
								  wait->time_ns + 1, 0) :
					    NULL;

	return last && event_is_on_cpu(last) ? last : NULL;
}

/* A question that TCP is not sending again has reached the peer. */
static enum network_part network_part_of(const struct hang_wait *wait)
{
	const struct event *event = wait->wait;

	if (event->network || event->holder.comm || event->relation)
		return event->holder.comm ? NETWORK_NONE : network_part_find(event->network);
	return event_has_evidence(event, EVIDENCE_ANSWER) && peer_is_tcp(event->object.name) &&
			       !peer_is_loopback(event->object.name) && !wait->is_retried &&
			       event->object.identity.kind == IDENTITY_ENDS ?
		       NETWORK_PEER :
		       NETWORK_NONE;
}

static void add_ending(struct buffer *text, struct profile *profile, const struct hang *hang,
		       const struct path *path)
{
	const struct hang_wait *last = path->waits[path->count - 1];
	const struct event *running = NULL;
	size_t i = path->count;

	if (hang->deadlock.count) {
		buffer_add_string(text, " Only killing one of them ends it.");
		return;
	}
	if (last->wait->holder.comm && !last->next &&
	    !event_relation_has(last->wait, RELATION_IS_ROOT))
		running = find_running(profile, last->wait);
	if (running)
		buffer_printf(text, " %s runs, in %s.", running->task.comm,
			      place_of(profile, running->user, running->kernel));
	if (path->is_cycle)
		buffer_add_string(
			text, " They wait for one another, but something else could still end it.");
	else if (!strcmp(last->wait->sleep_cause, CAUSE_IDLE) && i == 2 &&
		 relation_find(path->waits[i - 2]->wait->relation) == RELATION_UNANSWERED)
		buffer_add_string(text, " That may be a long poll.");
	add_network_verdict(text, profile->explanation, last->wait, network_part_of(last));
	while (i-- && !add_hang_remedy(text, path->waits[i]))
		continue;
}

static void make_chain(struct finding *finding, struct profile *profile, const struct path *path)
{
	struct explanation *explanation = profile->explanation;
	const struct hang_wait *last = path->waits[path->count - 1], *wait;
	size_t count = min_u64(path->count, MAX_LINKS - 1), i;
	const struct link *links[MAX_LINKS];
	const struct event *running;

	for (i = 0; i < count; i++) {
		wait = path->waits[i < count / 2 ? i : i + path->count - count];
		links[i] = explanation_link(explanation, wait->wait, PART_SLEEP);
		finding->waited_ns[i] = wait->ns;
	}
	if (last->wait->holder.comm && !last->next &&
	    !event_relation_has(last->wait, RELATION_IS_ROOT)) {
		running = find_running(profile, last->wait);
		links[count++] = running ? explanation_link(explanation, running, PART_ON_CPU) :
					   explanation_unknown(explanation, &last->wait->holder,
							       UNKNOWN_NO_RECORD);
	}
	finding->chain = explanation_chain(explanation, links, count);
}

static void add_headline(struct buffer *text, const struct hang *hang)
{
	if (hang->deadlock.count == 1)
		buffer_add_string(text, "DEADLOCK: a thread waits for something that it holds. ");
	else if (hang->deadlock.count)
		buffer_printf(text,
			      "DEADLOCK: %zu threads wait for one another, and none can go on. ",
			      hang->deadlock.count);
	else
		buffer_add_string(text, "HANG: ");
}

static void judge_path(struct finding *finding, const struct path *path)
{
	const struct event *victim = path->waits[0]->wait;
	size_t i;

	finding->victim = victim;
	finding->rank = finding->deadlock			     ? RANK_DEADLOCK :
			event_is_stopped(victim) && path->count == 1 ? RANK_MAY_BE_MEANT :
								       RANK_AWAITED;
	for (i = 0; i < path->count && !finding->deadlock; i++) {
		if (event_relation_has(path->waits[i]->wait, RELATION_IS_GUESS))
			finding->certainty = GUESSED;
		else if (path->waits[i]->is_inferred && !finding->certainty)
			finding->certainty = LIKELY;
	}
}

static void find_hang(struct profile *profile, const struct hang *hang, uint64_t recorded_ns)
{
	struct finding finding = { hang->deadlock.count ? FINDING_DEADLOCK : FINDING_HANG,
				   .deadlock = hang->deadlock.count ? &hang->deadlock : NULL,
				   .hang = hang };
	struct path *path = xzalloc(sizeof(*path));
	struct buffer text = { 0 };
	size_t i;

	for (i = 0; i < hang->count; i++)
		if (hang->waits[i].is_victim)
			finding.lost_ns += min_u64(hang->waits[i].ns, recorded_ns);
	follow_path(path, hang, choose_victim(hang));
	judge_path(&finding, path);
	add_headline(&text, hang);
	add_victims(&text, hang, path);
	add_path(&text, profile, path);
	add_ending(&text, profile, hang, path);
	if (profile->explanation)
		make_chain(&finding, profile, path);
	findings_add(profile, finding, &text);
	free(path);
}

void find_hangs(struct profile *profile, const struct profile_end *end)
{
	size_t i;

	for (i = 0; i < profile->nr_hangs; i++)
		find_hang(profile, &profile->hangs[i], profile_recorded_ns(profile, end));
}
