// SPDX-License-Identifier: GPL-2.0
/* Ranks the findings of all kinds, and makes one of those that have one root. */
#include <stdlib.h>

#include "analysis/findings/findings.h"
#include "model/contention.h"
#include "model/process_words.h"
#include "model/service.h"

#define MAX_ALSO_NAMED 3
/* A share that rests on fewer instants can be off by a fifth of itself. */
#define SURE_INSTANTS 100

static const struct {
	find_function *find;
	bool is_of_services;
} kinds[] = {
	{ find_hangs, false },		{ find_suffering_requests, true },
	{ find_longest_step, false },	{ find_waiting_tasks, false },
	{ find_heaviest_waits, false }, { find_overflows, true },
};

static size_t count_links(const struct finding *finding)
{
	return finding->chain ? finding->chain->count : 0;
}

/* Tiers that pass a request along can seem to lose the same, and the first tier says most. */
static int by_rank(const void *left, const void *right)
{
	const struct finding *a = left, *b = right;

	return compare_u64(a->rank, b->rank)			   ?:
		       compare_u64(b->lost_ns, a->lost_ns)	   ?:
		       compare_u64(count_links(b), count_links(a)) ?:
								     strcmp(a->text, b->text);
}

static bool is_same_program(const struct event *one, const struct event *other)
{
	return event_program(one) == event_program(other) && one->cgroup == other->cgroup;
}

static bool has_program(const struct hang *hang, const struct event *event)
{
	size_t i;

	for (i = 0; i < hang->count; i++)
		if (hang->waits[i].wait->is_stuck && is_same_program(hang->waits[i].wait, event))
			return true;
	return false;
}

/* The root's link, if that is known. */
static const struct link *root_link(const struct finding *finding)
{
	const struct link *root = finding->chain ?
					  finding->chain->links[chain_root(finding->chain)] :
					  NULL;

	return root && !root->unknown ? root : NULL;
}

static bool is_pinned(const struct link *link)
{
	return link->contention && (link->contention->constraints[CONSTRAINT_AFFINITY].ns ||
				    link->contention->constraints[CONSTRAINT_CPUSET].ns);
}

/* Two containers of one image have like roots, but not the same. */
static const char *root_cgroup(const struct finding *finding)
{
	return root_link(finding) ? root_link(finding)->share.event->cgroup : NULL;
}

/* All who wait for one disk, for the CPUs or for one cgroup's quota have the same root. */
static bool wait_for_same_resource(const struct link *one, const struct link *other)
{
	const struct event *a = one->share.event, *b = other->share.event;

	if (a->host != b->host || one->share.part != other->share.part ||
	    one->share.part == PART_ON_CPU)
		return false;
	if (one->share.part == PART_SLEEP)
		return cause_has(one->share.cause, TRAIT_DISK) &&
		       cause_has(other->share.cause, TRAIT_DISK) && a->object.device &&
		       a->object.device == b->object.device && a->cgroup == b->cgroup;
	return one->share.part == PART_RUNQ ? a->preemptor.comm == b->preemptor.comm ||
						      (!is_pinned(one) && !is_pinned(other)) :
					      a->cgroup == b->cgroup;
}

/* Hangs are told apart by their own step. */
static bool has_same_root(const struct finding *earlier, const struct finding *later)
{
	if (later->hang || later->is_of_job || earlier->is_of_job)
		return false;
	if (earlier->hang && later->victim && has_program(earlier->hang, later->victim) &&
	    (!later->service || !root_link(later)))
		return true;
	if (!earlier->chain || !later->chain || later->chain->links[0]->unknown)
		return false;
	return (chains_share_root(earlier->chain, later->chain) &&
		root_cgroup(earlier) == root_cgroup(later)) ||
	       (root_link(earlier) && root_link(later) &&
		wait_for_same_resource(root_link(earlier), root_link(later)));
}

static bool names_victim(const struct finding *finding, const struct event *victim)
{
	size_t i;

	for (i = 0; finding->chain && i < finding->chain->count; i++)
		if (is_same_program(finding->chain->links[i]->share.event, victim))
			return true;
	return (finding->victim && is_same_program(finding->victim, victim)) ||
	       (finding->hang && has_program(finding->hang, victim));
}

/* Drops the findings after @first that have its root, and names their victims in its text. */
static void merge_into(struct profile *profile, struct finding *first)
{
	struct finding *end = profile->findings + profile->nr_findings, *kept = first + 1, *other;
	const struct event *named[MAX_ALSO_NAMED];
	struct buffer text = { 0 };
	size_t count = 0, i;

	for (other = kept; other < end; other++) {
		if (!has_same_root(first, other)) {
			*kept++ = *other;
			continue;
		}
		for (i = 0; i < count && !is_same_program(named[i], other->victim);)
			i++;
		if (i == count && count < MAX_ALSO_NAMED && !names_victim(first, other->victim))
			named[count++] = other->victim;
		free(other->text);
	}
	profile->nr_findings = kept - profile->findings;
	if (!count)
		return;
	buffer_printf(&text, "%s The same root holds up ", first->text);
	for (i = 0; i < count; i++) {
		buffer_add_string(&text, !i ? "" : i + 1 < count ? ", " : " and ");
		add_process(&text, named[i]);
	}
	buffer_add_string(&text, ".");
	free(first->text);
	first->text = buffer_string(&text);
}

void findings_make(struct profile *profile, const struct profile_end *end)
{
	bool only_services = profile->explanation && profile->explanation->is_only_of_services;
	size_t i;

	for (i = 0; i < ARRAY_SIZE(kinds); i++)
		if (kinds[i].is_of_services || !only_services)
			kinds[i].find(profile, end);
	if (profile->findings)
		qsort(profile->findings, profile->nr_findings, sizeof(*profile->findings), by_rank);
	for (i = 0; i < profile->nr_findings; i++)
		merge_into(profile, &profile->findings[i]);
	/* A wait that the program chose is worth a word only if there is nothing else. */
	while (profile->nr_findings > 1 &&
	       profile->findings[profile->nr_findings - 1].rank == RANK_PLANNED &&
	       !profile->findings->is_of_job)
		free(profile->findings[--profile->nr_findings].text);
}

enum certainty certainty_of(const struct chain *chain, uint64_t instants, bool is_inferred)
{
	size_t i;

	for (i = 0; i < chain->count; i++)
		is_inferred |= network_part_find(chain->links[i]->share.event->network) ==
			       NETWORK_LIKELY;
	return is_inferred || instants < SURE_INSTANTS || chain->links[chain_root(chain)]->unknown ?
		       LIKELY :
		       CERTAIN;
}

void findings_add(struct profile *profile, struct finding finding, struct buffer *text)
{
	finding.text = xstrdup(buffer_string(text));
	buffer_deinit(text);
	*APPEND(profile->findings, profile->nr_findings) = finding;
}
