// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>

#include "analysis/digest/digest.h"
#include "analysis/reduced/restore.h"
#include "analysis/reduced/results.h"

#define MAX_TOTALS 100000
#define MAX_OPEN_WAITS 4096

static struct service *service_of(struct results *results, const struct result *result)
{
	struct profile *profile = results->step.profile;
	struct event owner;

	if (!result->endpoint.name)
		return NULL;
	owner = restore_event(profile, result->host, result->subject);
	return services_get(results->services, profile->explanation, &result->endpoint, &owner);
}

/* A request that is open at the end of a recording counts in the next one, if there is one. */
static void add_service(struct service *service, const struct result *result)
{
	const struct stored_service *stored = &result->service;

	service_add_counts(service, &stored->counts, stored->max_ns);
	histogram_merge(&service->lengths, &stored->lengths);
	service->counts.overflows += stored->counts.overflows;
	service->counts.open += result->is_continued ? 0 : stored->counts.open;
}

static void add_request(struct profile *profile, struct service *service,
			const struct result *result)
{
	const struct stored_request *stored = &result->request;
	struct request_sample *slowest = &service->slowest;
	struct request_part parts[MAX_RESULT_PARTS];
	struct explained_request request = { result->span.end_ns - stored->ago_ns,
					     stored->duration_ns,
					     stored->queued_ns,
					     stored->task,
					     stored->outcome,
					     .parts = parts,
					     .nr_parts = stored->nr_parts };
	size_t most = profile->digest->config->nr_longest, place = slowest->count, i;

	for (i = 0; i < stored->nr_parts; i++)
		parts[i] = (struct request_part){ NULL, stored->parts[i].stage,
						  stored->parts[i].ns };
	while (place && explained_request_active_ns(&slowest->items[place - 1]) <
				explained_request_active_ns(&request))
		place--;
	if (place >= most || (stored->outcome == REQUEST_OPEN && result->is_continued))
		return;
	for (i = 0; i < stored->nr_parts; i++)
		parts[i].chain = restore_chain(profile, result->host, &stored->parts[i].chain);
	request.parts = xcopy(parts, stored->nr_parts * sizeof(*parts));
	if (slowest->count == most)
		explained_request_deinit(&slowest->items[--slowest->count]);
	else
		slowest->items = grow_array(slowest->items, slowest->count, sizeof(request));
	memmove(slowest->items + place + 1, slowest->items + place,
		(slowest->count++ - place) * sizeof(request));
	slowest->items[place] = request;
}

static struct long_wait restore_wait(const struct profile *profile, const struct result *result)
{
	const struct stored_wait *stored = &result->wait;

	return (struct long_wait){
		.begin_ns = result->span.begin_ns + stored->offset_ns,
		.ns = stored->ns,
		.age_ns = stored->age_ns,
		.thread = { restore_name(profile, result->host, stored->task.comm),
			    (uint64_t)stored->task.pid << 32 | stored->task.tid },
		.program = restore_name(profile, result->host, stored->program),
		.cause = stored->cause,
		.object = stored->object,
		.device = stored->device,
		.place = stored->place,
		.main.weight_ns = stored->chain_ns,
		.open_start = stored->open_start,
		.open_end = stored->open_end,
		.has_others = stored->has_others,
	};
}

/* Makes @wait the whole of which @earlier is the first part. Returns false if it is no such part. */
static bool join_parts(struct long_wait *wait, const struct long_wait *earlier)
{
	if (!wait->open_start || wait->cause != earlier->cause ||
	    wait->begin_ns != earlier->begin_ns + earlier->ns)
		return false;
	if (earlier->main.chain == wait->main.chain)
		wait->main.weight_ns += earlier->main.weight_ns;
	else if (earlier->main.weight_ns > wait->main.weight_ns)
		wait->main = earlier->main;
	wait->begin_ns = earlier->begin_ns;
	wait->ns += earlier->ns;
	wait->age_ns = earlier->age_ns;
	wait->open_start = earlier->open_start;
	wait->has_others |= earlier->has_others;
	return true;
}

static int by_begin(const void *left, const void *right)
{
	const struct long_wait *a = *(void *const *)left, *b = *(void *const *)right;

	return compare_u64(a->begin_ns, b->begin_ns) ?:
		       compare_u64(a->thread.number, b->thread.number);
}

static void flush_open_waits(struct results *results)
{
	struct long_wait **all = map_sorted(&results->open_waits, by_begin);
	size_t i;

	for (i = 0; i < results->open_waits.count; i++)
		digest_note_long_wait(results->step.profile->digest, all[i]);
	free(all);
	map_clear(&results->open_waits);
}

static void add_part_of_wait(struct results *results, const struct result *result,
			     struct long_wait *wait)
{
	struct profile *profile = results->step.profile;
	const struct actor *actor = actors_get(&profile->actors, result->host,
					       result->wait.task.tid);
	struct long_wait *earlier = actor_map_find(&results->open_waits, actor);

	wait->main.chain = restore_chain(profile, result->host, &result->wait.chain);
	if (earlier && !join_parts(wait, earlier))
		digest_note_long_wait(profile->digest, earlier);
	if (earlier)
		map_remove(&results->open_waits, earlier);
	if (results->open_waits.count == MAX_OPEN_WAITS)
		flush_open_waits(results);
	if (wait->open_end && result->is_continued)
		*(struct long_wait *)actor_map_get(&results->open_waits, actor,
						   sizeof(*wait)) = *wait;
	else
		digest_note_long_wait(profile->digest, wait);
}

static void add_wait(struct results *results, const struct result *result)
{
	struct profile *profile = results->step.profile;
	struct long_wait wait = restore_wait(profile, result), *listed;
	struct digest *digest = profile->digest;
	size_t i;

	if (wait.open_start || wait.open_end) {
		add_part_of_wait(results, result, &wait);
		return;
	}
	digest_note_long_wait(digest, &wait);
	for (i = 0; i < digest->nr_longest; i++) {
		listed = &digest->longest[i];
		if (listed->begin_ns == wait.begin_ns && listed->ns == wait.ns &&
		    listed->thread.number == wait.thread.number &&
		    listed->thread.string == wait.thread.string)
			listed->main.chain = restore_chain(profile, result->host,
							   &result->wait.chain);
	}
}

static struct cause_total *total_of(struct map *totals, const char *program,
				    const struct cause_total *like, bool may_add)
{
	const uintptr_t key[] = { (uintptr_t)program, (uintptr_t)like->cause, like->is_dormant };
	struct cause_total *total = map_find(totals, key, sizeof(key));

	if (!total && may_add) {
		total = map_get(totals, key, sizeof(key), sizeof(*total), NULL);
		*total = (struct cause_total){ 0, program, like->cause, like->is_dormant };
	}
	return total;
}

static void add_total(struct results *results, const struct result *result)
{
	const struct cause_total *stored = &result->total;
	struct cause_total *total =
		total_of(&results->totals,
			 restore_name(results->step.profile, result->host, stored->program), stored,
			 results->totals.count < MAX_TOTALS);

	total = total ?: total_of(&results->totals, intern("[others]"), stored, true);
	total->ns += stored->ns;
}

static void results_result(struct sink *sink, const struct result *result)
{
	struct results *results = (struct results *)sink;
	struct profile *profile = results->step.profile;

	switch (result->kind) {
	case RESULT_SERVICE:
		add_service(service_of(results, result), result);
		break;
	case RESULT_REQUEST:
		add_request(profile, service_of(results, result), result);
		break;
	case RESULT_WAIT:
		add_wait(results, result);
		break;
	case RESULT_TOTAL:
		add_total(results, result);
		break;
	case RESULT_FINDING:
		incidents_add(&results->incidents, profile, result, service_of(results, result));
		break;
	}
}

static void results_event(struct sink *sink, const struct event *event)
{
	struct sink *next = ((struct step *)sink)->next;

	next->event(next, event);
}

static int heaviest_first(const void *left, const void *right)
{
	const struct cause_total *a = *(void *const *)left, *b = *(void *const *)right;

	return compare_u64(b->ns, a->ns)	      ?:
		       strcmp(a->program, b->program) ?:
		       strcmp(a->cause, b->cause)     ?:
							compare_u64(a->is_dormant, b->is_dormant);
}

static void results_end(struct sink *sink, const struct profile_end *end)
{
	struct results *results = (struct results *)sink;
	struct profile *profile = results->step.profile;

	flush_open_waits(results);
	incidents_give(&results->incidents, profile);
	profile->totals = map_sorted(&results->totals, heaviest_first);
	profile->nr_totals = results->totals.count;
	results->step.next->end(results->step.next, end);
	free(profile->totals);
	profile->totals = NULL;
	profile->nr_totals = 0;
	results_deinit(results);
}

struct sink *results_init(struct results *results, struct sink *next, struct services *services)
{
	*results = (struct results){ .services = services };
	step_init(&results->step,
		  (struct sink){ NULL, results_event, NULL, results_end, .result = results_result },
		  next);
	return &results->step.sink;
}

void results_deinit(struct results *results)
{
	incidents_deinit(&results->incidents);
	map_clear(&results->totals);
	map_clear(&results->open_waits);
}
