// SPDX-License-Identifier: GPL-2.0
/*
 * Waits of threads: who waits, on what, how much, where and why. Whoever asks about some threads gets their
 * heaviest wait that was not planned. Of a whole machine, each program that is held back gets a finding.
 */
#include <stdlib.h>

#include "analysis/findings/findings.h"
#include "analysis/findings/victims.h"
#include "model/contention_words.h"
#include "model/network_words.h"
#include "model/process_words.h"

/* An unclear sleep ranks above a wait for a CPU if it is this many times longer. */
#define ANSWER_TO_CPU 4
/* One wait of this length is worth a finding, however long the trace is. */
#define LEAST_STALL_NS (100 * NS_PER_MS)
/* Finding the root of each takes a pass over all chains. */
#define MAX_SUSPECTS 100

static uint64_t time_of(const struct sum *sum)
{
	return sum->weights[WEIGHT_TOTAL];
}

static bool stands_out(const struct sum *group, uint64_t duration_ns)
{
	return time_of(group) >= duration_ns / LEAST_PART ||
	       group->lengths.max_ns >= LEAST_STALL_NS;
}

static bool is_for_cpu(const char *cause)
{
	return !strcmp(cause, CAUSE_CPU);
}

/*
 * The heaviest stall, or else the heaviest planned wait. Every program that sleeps also waits a
 * little for a CPU, so that counts before a planned wait only if it is a fair part of it.
 */
static const struct sum *choose_group(const struct sums *groups, uint64_t duration_ns)
{
	struct sum **sorted = sums_heaviest_first(groups);
	const struct sum *stall = NULL, *planned = NULL;
	const char *cause;
	size_t i;

	for (i = 0; i < groups->rows.count && !stall; i++) {
		cause = sum_string(groups, sorted[i], ATTRIBUTE_CAUSE);
		if (!stands_out(sorted[i], duration_ns))
			continue;
		if (cause_has(cause, TRAIT_PLANNED)) {
			/* A parent that waits for a child says less than the child's own sleep. */
			if (!planned ||
			    (!strcmp(sum_string(groups, planned, ATTRIBUTE_CAUSE), "child") &&
			     strcmp(cause, CAUSE_CHILD) != 0))
				planned = sorted[i];
		} else if (!planned || !is_for_cpu(cause) ||
			   time_of(sorted[i]) >= duration_ns / 5) {
			stall = sorted[i];
		}
	}
	free(sorted);
	return stall ?: planned;
}

static void add_scale(struct buffer *out, uint64_t ns, uint64_t duration_ns)
{
	if (ns <= duration_ns)
		buffer_printf(out, " That is %s of the trace's %s.", percent(ns, duration_ns).text,
			      human_time(duration_ns).text);
	else if (duration_ns)
		buffer_printf(out, " That is %.1f threads on average, over %s.",
			      (double)ns / (double)duration_ns, human_time(duration_ns).text);
}

/* Each of the three sums regroups the one before it. */
struct levels {
	struct sums places, objects, groups;
};

static const struct event *example_of(const struct digest *digest, const struct sum *group)
{
	return digest_example(digest, group->heaviest_part->heaviest_part->heaviest_part);
}

static bool is_spread(const struct sum *group)
{
	return group->heaviest_part->weight < group->weight / 2;
}

static struct subject subject_of(const struct levels *levels, const struct sum *group)
{
	const struct sum *what = is_spread(group) ? group : group->heaviest_part;

	return (struct subject){
		sum_string(&levels->groups, group, ATTRIBUTE_PROGRAM),
		sum_string(&levels->groups, group, ATTRIBUTE_CAUSE),
		is_spread(group) ? NULL : sum_string(&levels->objects, what, ATTRIBUTE_OBJECT),
		NULL,
		time_of(what),
		sum_string(&levels->groups, group, ATTRIBUTE_CGROUP),
	};
}

/* Returns the sum that the sentence is about. */
static const struct sum *add_waiter(struct buffer *out, const struct digest *digest,
				    const struct levels *levels, const struct sum *group)
{
	const struct sum *what = group->heaviest_part, *where = what->heaviest_part;
	const char *cause = sum_string(&levels->groups, group, ATTRIBUTE_CAUSE);
	const char *object = sum_string(&levels->objects, what, ATTRIBUTE_OBJECT);
	const char *device = sum_string(&levels->objects, what, ATTRIBUTE_DEVICE);
	const struct sum *subject = is_spread(group) ? group : what;

	if (example_of(digest, group))
		add_process(out, example_of(digest, group));
	else
		value_describe(out, sum_value(&levels->groups, group, ATTRIBUTE_PROGRAM));
	buffer_printf(out, " %s %s ", strcmp(cause, CAUSE_ON_CPU) != 0 ? "waited" : "ran",
		      human_time(time_of(subject)).text);
	add_reason(out, cause, subject == group ? NULL : object, device);
	if (subject == group && object) {
		buffer_printf(out, ", on %s objects such as ", human_count(group->nr_parts).text);
		add_object(out, object, device);
	}
	buffer_printf(out, ", %s %s",
		      where->weight >= subject->weight / 10 * 9 ? "in" :
		      where->weight > subject->weight / 2	? "mostly in" :
								  "in part in",
		      sum_string(&levels->places, where, ATTRIBUTE_PLACE));
	add_holder_and_limit(out, &digest->lists[LIST_DETAILS],
			     subject == group ? &levels->groups : &levels->objects, subject);
	buffer_add_string(out, ".");
	return subject;
}

static void add_finding(struct profile *profile, struct buffer *text, const struct subject *subject,
			const struct chain_group *root, const struct event *victim)
{
	struct finding finding = {
		FINDING_WAIT,
		.lost_ns = subject->ns,
		.rank = cause_has(subject->cause, TRAIT_PLANNED) ? RANK_PLANNED : RANK_THREADS,
		.victim = victim,
		.chain = root->chain,
		.program = subject->program,
		.cause = subject->cause,
	};

	add_root(text, root, subject);
	add_contention(text, root->chain);
	add_network(text, profile->explanation, root->chain);
	if (root->chain)
		finding.certainty = certainty_of(root->chain,
						 chain_root(root->chain) ? root->instants :
									   UINT64_MAX,
						 subject->cause == profile->digest->idle);
	if (!victim && root->chain)
		finding.victim = root->chain->links[0]->share.event;
	findings_add(profile, finding, text);
}

/* A scheduler's thread that polls says less than the tasks that it polls for. */
static bool polls_for_tasks(const struct explanation *explanation, const struct event *wait)
{
	size_t i;

	for (i = 0; explanation && wait && wait->sleep_ns && i < explanation->nr_task_places; i++)
		if (explanation->task_places[i].event->task.pid == wait->task.pid &&
		    explanation->task_places[i].event->host == wait->host)
			return event_is_in_loop(wait) && wait->state == OFFCPU_STATE_S;
	return false;
}

static void find_in_group(struct profile *profile, const struct levels *levels,
			  const struct sum *group, uint64_t duration_ns)
{
	struct buffer text = { 0 };
	uint64_t unproven_ns = add_waiter(&text, profile->digest, levels, group)->unproven_ns;
	struct subject subject = subject_of(levels, group);
	struct chain_group root = root_of(profile, &subject);

	add_scale(&text, subject.ns, duration_ns);
	if (unproven_ns)
		buffer_printf(&text, " %s of it " UNPROVEN_WORDS, human_time(unproven_ns).text);
	add_finding(profile, &text, &subject, &root, example_of(profile->digest, group));
}

/* The unclear sleeps at the place where @first slept. */
static struct subject unclear_subject(const struct digest *digest, const struct link *first)
{
	struct subject subject = { event_program(first->share.event), digest->idle, NULL,
				   first->place };
	const struct sums *unclear = &digest->lists[LIST_UNCLEAR];
	const struct sum *sum;
	size_t position = 0;

	while ((sum = map_next(&unclear->rows, &position)))
		if (sum_string(unclear, sum, ATTRIBUTE_PROGRAM) == subject.program &&
		    sum_string(unclear, sum, ATTRIBUTE_PLACE) == subject.place)
			subject.ns += time_of(sum);
	return subject;
}

/* An unclear sleep is a finding if its chain shows that another thread was working on the answer. */
static bool find_answer(struct profile *profile, uint64_t least_ns, uint64_t duration_ns)
{
	struct subject subject = { .cause = profile->digest->idle };
	struct chain_group root = root_of(profile, &subject);
	struct buffer text = { 0 };

	if (!root.chain)
		return false;
	subject = unclear_subject(profile->digest, root.chain->links[0]);
	root = root_of(profile, &subject);
	if (!subject.ns || !root.chain || root.weight_ns < least_ns)
		return false;
	add_process(&text, root.chain->links[0]->share.event);
	buffer_printf(&text, " waited %s for another thread, in %s.", human_time(subject.ns).text,
		      subject.place);
	add_scale(&text, subject.ns, duration_ns);
	add_finding(profile, &text, &subject, &root, NULL);
	return true;
}

/* How long a wait that may be for an answer must be, to be the finding in place of @group. */
static uint64_t least_answer_ns(const struct sums *groups, const struct sum *group,
				uint64_t duration_ns)
{
	const char *cause = group ? sum_string(groups, group, ATTRIBUTE_CAUSE) : NULL;

	if (!cause || cause_has(cause, TRAIT_PLANNED))
		return duration_ns / LEAST_PART;
	return is_for_cpu(cause) ? ANSWER_TO_CPU * time_of(group) : UINT64_MAX;
}

static void find_heaviest(struct profile *profile, const struct levels *levels,
			  uint64_t duration_ns)
{
	const struct sum *group = choose_group(&levels->groups, duration_ns);

	if (!find_answer(profile, least_answer_ns(&levels->groups, group, duration_ns),
			 duration_ns) &&
	    group && !polls_for_tasks(profile->explanation, example_of(profile->digest, group)))
		find_in_group(profile, levels, group, duration_ns);
}

static void note_doubt(struct profile *profile, const struct levels *levels,
		       const struct sum *group, const struct chain *chain)
{
	struct digest *digest = profile->digest;
	struct buffer text = { 0 };

	add_waiter(&text, digest, levels, group);
	add_network(&text, profile->explanation, chain);
	digest->doubt = buffer_string(&text);
}

static void find_all_victims(struct profile *profile, const struct levels *levels,
			     uint64_t duration_ns)
{
	struct sum **sorted = sums_heaviest_first(&levels->groups);
	size_t left = MAX_SUSPECTS, i;
	struct chain_group root;
	struct suspect suspect;
	struct subject subject;
	enum harm harm;

	for (i = 0; i < levels->groups.rows.count && left; i++) {
		subject = subject_of(levels, sorted[i]);
		suspect = (struct suspect){ sorted[i], subject.cause,
					    example_of(profile->digest, sorted[i]) };
		if (!suspect.example || !suspect_stands_out(profile, &suspect, duration_ns) ||
		    polls_for_tasks(profile->explanation, suspect.example))
			continue;
		left--;
		root = root_of(profile, &subject);
		harm = suspect_harm(profile, &suspect, &root);
		if (harm == HARM_DONE)
			find_in_group(profile, levels, sorted[i], duration_ns);
		else if (harm == HARM_UNKNOWN && !profile->digest->doubt &&
			 !suspect.example->is_stuck)
			note_doubt(profile, levels, sorted[i], root.chain);
	}
	free(sorted);
}

void find_heaviest_waits(struct profile *profile, const struct profile_end *end)
{
	const struct digest *digest = profile->digest;
	/* Two containers of one image are two programs, unless the user has chosen both. */
	enum attribute_id owner = digest->is_narrow ? ATTRIBUTE_PROGRAM : ATTRIBUTE_CGROUP;
	struct levels levels;

	SUMS_REGROUP(&levels.places, &digest->lists[LIST_DETAILS], WHAT_KEYS, owner,
		     ATTRIBUTE_PLACE);
	SUMS_REGROUP(&levels.objects, &levels.places, WHAT_KEYS, owner);
	SUMS_REGROUP(&levels.groups, &levels.objects, ATTRIBUTE_PROGRAM, ATTRIBUTE_CAUSE, owner);
	(digest->is_narrow ? find_heaviest : find_all_victims)(profile, &levels,
							       profile_recorded_ns(profile, end));
	sums_deinit(&levels.groups);
	sums_deinit(&levels.objects);
	sums_deinit(&levels.places);
}
