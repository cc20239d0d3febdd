// SPDX-License-Identifier: GPL-2.0
/* Idle sleeps and dormant threads are most of any profile, so they are set apart. */
#include <stdlib.h>
#include <string.h>

#include "analysis/digest/digest.h"
#include "analysis/findings/findings.h"

static struct sum *add_to(struct digest *digest, enum list list, const struct share *share)
{
	digest->list_ns[list] += share->weights[WEIGHT_TOTAL];
	return sums_add(&digest->lists[list], share);
}

static void note_length(struct digest *digest, const struct share *share, const char *place,
			const struct event *whole)
{
	const struct event *event = share->event;
	struct profile *profile = digest->step.profile;
	bool is_sleep = share->part == PART_SLEEP;
	struct long_wait wait = {
		.begin_ns = is_sleep ? event_begin_ns(event) : event_sleep_end_ns(event),
		.ns = share->weights[WEIGHT_TOTAL],
		.age_ns = is_sleep ? event->age_ns : 0,
		.thread = attribute_get(ATTRIBUTE_THREAD, profile, share),
		.program = event_program(event),
		.cause = share->cause,
		.object = is_sleep ? event->object.name : NULL,
		.device = is_sleep ? event->object.device : NULL,
		.place = place,
		.event_span = { whole->kind == KIND_SUM ? event_span_begin_ns(whole) :
							  event_begin_ns(whole),
				event_end_ns(whole) },
		.is_timeout = event_is_timeout(event),
		.open_start = event->open_start && (is_sleep || !event->sleep_ns),
		.open_end = event->open_end && (!is_sleep || event->sleep_ns == event->weight_ns),
	};
	const struct main_chain *heaviest = explanation_main_chain(profile->explanation, event);

	if (heaviest && is_sleep)
		wait.main = *heaviest;
	digest_note_long_wait(digest, &wait);
}

static void add_listed(struct digest *digest, const struct share *share)
{
	const char *place = digest_add_to_group(digest, share);
	struct share longest;
	struct event wait;

	time_sums_add(&digest->over_time, share);
	if (digest->config->nr_keys)
		add_to(digest, LIST_BY, share);
	if (share_longest(share, &longest, &wait))
		note_length(digest, &longest, place, share->event);
}

static void add_idle(struct digest *digest, const struct share *share)
{
	const struct event *event = share->event;

	if (event_is_unproven_sum(event))
		digest->unproven_idle_ns += share->weights[WEIGHT_TOTAL];
	/*
	 * Idle kernel threads are only counted, so that the report never names one as the main
	 * sleeper.
	 */
	if (event->kernel_thread)
		digest->list_ns[LIST_IDLE] += share->weights[WEIGHT_TOTAL];
	else
		add_to(digest, event_may_await_answer(event) ? LIST_UNCLEAR : LIST_IDLE, share);
}

static void see(struct digest *digest, const struct actor *actor, uint32_t pid)
{
	if (actor_set_add(&digest->threads, actor))
		actor_set_add(&digest->processes,
			      actors_get(&digest->step.profile->actors, actor->host, pid));
}

/* Recordings with gaps between them can each report the same dormant thread. It counts once. */
static void add_dormant(struct digest *digest, const struct event *event)
{
	struct share whole = event_whole(event);
	const struct sum *sum = add_to(digest, LIST_DORMANT, &whole);
	struct dormant_group *group = map_get(&digest->dormant_groups, &sum, sizeof(void *),
					      sizeof(*group), NULL);
	bool is_new = actor_set_add(&digest->dormant_threads, event->actor);

	if (!group->threads)
		group->first_thread = attribute_get(ATTRIBUTE_THREAD, digest->step.profile, &whole);
	group->threads += is_new || !group->threads;
	group->age_ns = max_u64(group->age_ns, event->age_ns);
	group->is_kernel = event->kernel_thread;
}

static void add_event(struct digest *digest, const struct event *event)
{
	const struct digest_config *options = digest->config;
	struct share shares[2];
	size_t count, i;

	see(digest, event->actor, event->task.pid);
	if (event->is_dormant) {
		add_dormant(digest, event);
		return;
	}
	count = event_shares(event, options->weight, shares);
	for (i = 0; i < count; i++) {
		/* By latency, a sample stands for less than its period. */
		if (event_is_on_cpu(event))
			shares[i].weights[WEIGHT_TOTAL] = shares[i].weights[options->weight];
		digest->weight += shares[i].weights[options->weight];
		if (shares[i].cause == digest->idle && !options->wants_idle)
			add_idle(digest, &shares[i]);
		else
			add_listed(digest, &shares[i]);
	}
}

static void digest_event(struct sink *sink, const struct event *event)
{
	struct digest *digest = (struct digest *)sink;

	add_event(digest, event);
	digest->step.next->event(digest->step.next, event);
}

static void digest_thread(struct sink *sink, const struct thread_totals *thread)
{
	struct digest *digest = (struct digest *)sink;

	see(digest, thread->actor, thread->task.pid);
	totals_add(&digest->totals, &thread->totals);
	digest->step.next->thread(digest->step.next, thread);
}

static void digest_start(struct sink *sink, struct profile *profile)
{
	struct digest *digest = (struct digest *)sink;
	struct sums *lists = digest->lists;
	size_t i;

	profile->digest = digest;
	step_pass_start(sink, profile);
	digest->idle = intern(CAUSE_IDLE);
	digest->is_narrow = !profile->start.system_wide || digest->config->is_filtered ||
			    profile->start.is_chosen;
	for (i = 0; i < NR_LISTS; i++) {
		sums_init(&lists[i], profile, digest->config->weight);
		lists[i].has_lengths = i < LIST_IDLE && i != LIST_STACKS;
	}
	SUMS_ADD_KEYS(&lists[LIST_DETAILS], WHAT_KEYS, ATTRIBUTE_CGROUP, ATTRIBUTE_PLACE,
		      ATTRIBUTE_HOLDER, ATTRIBUTE_MEMORY_LIMIT, ATTRIBUTE_CPU_LIMIT);
	SUMS_ADD_KEYS(&lists[LIST_THREADS], ATTRIBUTE_PROGRAM, ATTRIBUTE_PROCESS, ATTRIBUTE_POOL,
		      ATTRIBUTE_THREAD);
	SUMS_ADD_KEYS(&lists[LIST_CGROUPS], ATTRIBUTE_CGROUP, ATTRIBUTE_CONTAINER,
		      ATTRIBUTE_MEMORY_LIMIT, ATTRIBUTE_CPU_LIMIT);
	SUMS_ADD_KEYS(&lists[LIST_WAKERS], ATTRIBUTE_WAKER_PROGRAM, ATTRIBUTE_WAKER_PROCESS,
		      ATTRIBUTE_PROGRAM, ATTRIBUTE_WAKER_PLACE, ATTRIBUTE_PART);
	SUMS_ADD_KEYS(&lists[LIST_STACKS], ATTRIBUTE_PROGRAM, ATTRIBUTE_USER, ATTRIBUTE_KERNEL,
		      ATTRIBUTE_CAUSE);
	sums_add_keys(&lists[LIST_BY], digest->config->keys, digest->config->nr_keys);
	for (i = LIST_IDLE; i < NR_LISTS; i++)
		SUMS_ADD_KEYS(&lists[i], WHAT_KEYS, ATTRIBUTE_PLACE);
	digest_init_groups(digest);
	time_sums_init(&digest->over_time, profile, digest->config->weight, &profile->start);
	SUMS_ADD_KEYS(&digest->over_time.sums, ATTRIBUTE_CAUSE);
}

static void digest_end(struct sink *sink, const struct profile_end *end)
{
	struct digest *digest = (struct digest *)sink;

	digest_flush_groups(digest);
	digest_flush_timeouts(digest);
	if (!digest->step.profile->start.has_incidents)
		findings_make(digest->step.profile, end);
	digest->step.next->end(digest->step.next, end);
	digest_deinit(digest);
}

struct sink *digest_init(struct digest *digest, struct sink *next,
			 const struct digest_config *config)
{
	*digest = (struct digest){ .config = config };
	step_init(&digest->step,
		  (struct sink){ digest_start, digest_event, digest_thread, digest_end }, next);
	return config->is_wanted ? &digest->step.sink : next;
}

void digest_deinit(struct digest *digest)
{
	struct event **example;
	size_t i = 0;

	while ((example = map_next(&digest->examples, &i)))
		event_destroy(*example);
	map_clear(&digest->examples);
	free(digest->doubt);
	digest_flush_groups(digest);
	for (i = 0; i < NR_LISTS; i++)
		sums_deinit(&digest->lists[i]);
	time_sums_deinit(&digest->over_time);
	free(digest->threads.flags);
	free(digest->processes.flags);
	free(digest->dormant_threads.flags);
	map_clear(&digest->dormant_groups);
	map_clear(&digest->timeouts);
	free(digest->longest);
	*digest = (struct digest){ digest->step, digest->config };
}
