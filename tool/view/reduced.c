// SPDX-License-Identifier: GPL-2.0
/* Writes a reduced recording: what the analysis has found, and the threads' totals. */
#include <stdlib.h>

#include "analysis/digest/digest.h"
#include "model/result.h"
#include "view/raw_writer.h"

/* Of each service. The next recording often answers the open ones, so those count apart. */
#define MAX_ENDED_REQUESTS 5
#define MAX_OPEN_REQUESTS 2
/* Only the services with most time keep requests. */
#define MAX_SERVICES_WITH_REQUESTS 32
/* Of a request. Its other chains become one part for each stage. */
#define MAX_CHAINS (MAX_RESULT_PARTS - NR_STAGES)

struct reducer {
	struct writer writer;
	struct sums totals[2]; /* by whether their threads are dormant */
	struct thread_totals *threads; /* held back, because the start needs the duration */
	size_t nr_threads;
};

static void reduced_start(struct view *view, const struct profile_start *start)
{
	struct reducer *reducer = (struct reducer *)view;
	size_t i;

	for (i = 0; i < ARRAY_SIZE(reducer->totals); i++) {
		sums_init(&reducer->totals[i], view->profile, WEIGHT_TOTAL);
		SUMS_ADD_KEYS(&reducer->totals[i], ATTRIBUTE_PROGRAM, ATTRIBUTE_CAUSE);
	}
}

static void reduced_event(struct view *view, const struct event *event)
{
	struct share shares[2];
	size_t count = event_is_on_cpu(event) ? 0 : event_shares(event, WEIGHT_TOTAL, shares);

	while (count--)
		sums_add(&((struct reducer *)view)->totals[event->is_dormant], &shares[count]);
}

/* No wait keeps its record, so all waiting counts as filtered out. Time then adds up for any reader. */
static void reduced_thread(struct view *view, const struct thread_totals *thread)
{
	struct reducer *reducer = (struct reducer *)view;
	struct thread_totals *held = APPEND(reducer->threads, reducer->nr_threads);
	uint64_t waited_ns = min_u64(thread->totals.sleep_ns + thread->totals.runq_ns, MAX_NS);

	*held = *thread;
	held->totals.filtered_ns = waited_ns - min_u64(thread->totals.lost_ns, waited_ns);
	held->totals.dropped_ns = min_u64(thread->totals.dropped_ns, held->totals.filtered_ns);
}

/* What says who a thread is and what it was doing, without anything that changes from wait to wait. */
static struct event timeless(const struct event *given)
{
	struct event event = *given;

	event.kind = event_is_on_cpu(given) ? KIND_SAMPLE : KIND_WAIT;
	event.parallelism = event.cpu = 0;
	event.duration_ns = event.weight_ns = event.sleep_ns = 0;
	event.trimmed_ns = event.age_ns = event.futex = 0;
	event.sampled = event.open_start = event.open_end = event.has_waker = false;
	event.waker = (struct waker){ 0 };
	event.context[0].known = event.context[1].known = 0;
	event.object.identity.kind = IDENTITY_NONE;
	event.conditions = (struct conditions){ NULL };
	return event;
}

/* Adds the link's ID to the body. A new link gets its record at once, as a string does. */
static void put_link(struct writer *writer, const struct link *link)
{
	const struct event *given = link->share.event;
	const uintptr_t key[] = { (uintptr_t)given, link->share.part,
				  (uintptr_t)link->share.cause };
	uint64_t *id = map_get(&writer->links, key, sizeof(key), sizeof(*id), NULL);
	struct buffer outer = writer->body;
	struct event event;

	if (!*id) {
		*id = writer->links.count;
		event = timeless(given);
		writer->body = (struct buffer){ 0 };
		PUT(&writer->body, link->share.part, given->kind == KIND_TASKS);
		writer_put_string(writer, &writer->body, link->share.cause);
		writer_put_string(writer, &writer->body, link->unknown);
		writer_put_event(writer, &event, 0);
		writer_finish_record(writer, RECORD_LINK);
		writer->table_bytes += sizeof(event);
		buffer_deinit(&writer->body);
		writer->body = outer;
	}
	PUT(&writer->body, *id);
}

/* Takes NULL too. */
static void put_chain(struct writer *writer, const struct chain *chain)
{
	size_t i;

	PUT(&writer->body, chain ? chain->count : 0);
	for (i = 0; chain && i < chain->count; i++)
		put_link(writer, chain->links[i]);
}

/* Begins a record. Without @service, the subject is @victim, which may be NULL too. */
static void put_subject(struct writer *writer, const struct service *service,
			const struct event *victim)
{
	struct endpoint endpoint = service ? service->endpoint : (struct endpoint){ NULL };
	const struct event *subject = service ? service->owner : victim;

	writer_bound_tables(writer);
	PUT(&writer->body,
	    (endpoint.is_peer ? ENDPOINT_PEER : 0) |
		    (endpoint.hides_queue ? ENDPOINT_HIDES_QUEUE : 0),
	    endpoint.network);
	writer_put_string(writer, &writer->body, endpoint.name);
	if (subject)
		put_link(writer, &(struct link){ { subject, PART_SLEEP, subject->sleep_cause } });
	else
		PUT(&writer->body, 0);
}

static uint64_t as_count(uint64_t count)
{
	return min_u64(count, UINT32_MAX);
}

static uint64_t as_time(uint64_t ns)
{
	return min_u64(ns, MAX_NS);
}

static void put_service(struct writer *writer, const struct service *service)
{
	const struct traffic_counts *counts = &service->counts;
	unsigned int last = 0, code;
	uint64_t count;
	size_t i;

	put_subject(writer, service, NULL);
	PUT(&writer->body, as_time(counts->total_ns), as_time(counts->queued_ns),
	    min_u64(service->max_ns, counts->total_ns), as_count(counts->opening),
	    as_count(counts->irregular), as_count(counts->abandoned), as_count(counts->open),
	    as_count(counts->missed), as_count(counts->overflows), service->lengths.nr_buckets);
	for (i = 0; i < service->lengths.nr_buckets; i++, last = code) {
		count = histogram_code_at(&service->lengths, i, &code);
		PUT(&writer->body, code - last, as_count(count));
	}
	writer_finish_record(writer, RECORD_SERVICE);
}

static void put_parts(struct writer *writer, const struct explained_request *request)
{
	size_t kept = min_u64(request->nr_parts, MAX_CHAINS), nr_rests = 0, i;
	uint64_t rest_ns[NR_STAGES] = { 0 };

	for (i = kept; i < request->nr_parts; i++)
		rest_ns[request->parts[i].stage] += request->parts[i].ns;
	for (i = 0; i < NR_STAGES; i++)
		nr_rests += !!rest_ns[i];
	PUT(&writer->body, kept + nr_rests);
	for (i = 0; i < kept; i++) {
		PUT(&writer->body, request->parts[i].stage, request->parts[i].ns);
		put_chain(writer, request->parts[i].chain);
	}
	for (i = 0; i < NR_STAGES; i++) {
		if (!rest_ns[i])
			continue;
		PUT(&writer->body, i, rest_ns[i], 1);
		put_link(writer, explanation_unknown(writer->view.profile->explanation, NULL,
						     UNKNOWN_REDUCED));
	}
}

static int slowest_first(const void *left, const void *right)
{
	const struct explained_request *a = *(void *const *)left, *b = *(void *const *)right;

	return compare_u64(explained_request_active_ns(b), explained_request_active_ns(a)) ?:
		       compare_u64(a->end_ns, b->end_ns);
}

/* Writes the slowest of the open requests, or of all others. */
static void put_slowest(struct writer *writer, const struct service *service, struct span whole,
			bool of_open)
{
	size_t most = of_open ? MAX_OPEN_REQUESTS : MAX_ENDED_REQUESTS, count = 0, i, j;
	const struct explained_request **all = NULL, *request;
	const struct request_sample *sample;

	for (i = of_open ? NR_SAMPLES : 0; i <= NR_SAMPLES; i++) {
		sample = i < NR_SAMPLES ? &service->answered[i] :
			 of_open	? &service->open :
					  &service->abandoned;
		for (j = 0; j < sample->count; j++)
			if (sample->items[j].nr_parts)
				*APPEND(all, count) = &sample->items[j];
	}
	if (all)
		qsort(all, count, sizeof(void *), slowest_first);
	for (i = 0; i < min_u64(count, most); i++) {
		request = all[i];
		put_subject(writer, service, NULL);
		PUT(&writer->body,
		    span_overlap(whole, (struct span){ request->end_ns, UINT64_MAX }),
		    request->queued_ns, request->outcome);
		writer_put_task(writer, &request->task);
		put_parts(writer, request);
		writer_finish_record(writer, RECORD_SLOW_REQUEST);
	}
	free(all);
}

static void put_services(struct writer *writer, struct span whole)
{
	const struct explanation *explanation = writer->view.profile->explanation;
	const struct service *service;
	size_t i;

	for (i = 0; explanation && i < explanation->nr_services; i++) {
		service = explanation->services[i];
		put_service(writer, service);
		if (i >= MAX_SERVICES_WITH_REQUESTS || !service_is_request_and_answer(service))
			continue;
		put_slowest(writer, service, whole, false);
		put_slowest(writer, service, whole, true);
	}
}

static void put_long_wait(struct writer *writer, const struct long_wait *wait, struct span whole)
{
	uint64_t ns = span_overlap(whole,
				   (struct span){ wait->begin_ns, wait->begin_ns + wait->ns });
	const char *const words[] = { wait->program, wait->cause, wait->object, wait->device,
				      wait->place };
	size_t i;

	writer_bound_tables(writer);
	PUT(&writer->body,
	    (wait->open_start ? LONG_WAIT_OPEN_START : 0) |
		    (wait->open_end ? LONG_WAIT_OPEN_END : 0) |
		    (wait->has_others ? LONG_WAIT_HAS_OTHERS : 0),
	    span_overlap(whole, (struct span){ 0, wait->begin_ns }), ns, as_time(wait->age_ns));
	writer_put_task(writer, &(struct task){ value_pid(wait->thread), value_tid(wait->thread),
						wait->thread.string });
	for (i = 0; i < ARRAY_SIZE(words); i++)
		writer_put_string(writer, &writer->body, words[i]);
	PUT(&writer->body, min_u64(wait->main.weight_ns, ns));
	put_chain(writer, wait->main.chain);
	writer_finish_record(writer, RECORD_LONG_WAIT);
}

static void put_totals(struct writer *writer, const struct sums *sums, bool are_dormant)
{
	struct sum **rows = sums_heaviest_first(sums);
	size_t i;

	for (i = 0; i < sums->rows.count; i++) {
		writer_bound_tables(writer);
		PUT(&writer->body, are_dormant ? TOTAL_DORMANT : 0);
		writer_put_string(writer, &writer->body,
				  sum_string(sums, rows[i], ATTRIBUTE_PROGRAM));
		writer_put_string(writer, &writer->body,
				  sum_string(sums, rows[i], ATTRIBUTE_CAUSE));
		PUT(&writer->body, as_time(rows[i]->weight));
		writer_finish_record(writer, RECORD_TOTAL);
	}
	free(rows);
}

static void put_finding(struct writer *writer, const struct finding *finding)
{
	size_t i;

	put_subject(writer, finding->service, finding->victim);
	writer_put_string(writer, &writer->body, finding->kind);
	writer_put_string(writer, &writer->body, finding->text);
	PUT(&writer->body, as_time(finding->lost_ns), finding->rank, finding->certainty);
	writer_put_string(writer, &writer->body, finding->cause);
	put_chain(writer, finding->chain);
	for (i = 0; finding->chain && i < finding->chain->count; i++)
		PUT(&writer->body, as_time(finding->waited_ns[i]));
	writer_finish_record(writer, RECORD_FINDING);
}

static void reduced_end(struct view *view, const struct profile_end *end)
{
	struct span whole = { view->start.time_ns, view->start.time_ns + end->duration_ns };
	struct reducer *reducer = (struct reducer *)view;
	const struct profile *profile = view->profile;
	struct writer *writer = &reducer->writer;
	struct profile_start start = view->start;
	size_t i;

	/* The job has been selected already. */
	start.job_pid = 0;
	start.has_chains = true;
	writer_start(writer, &start, end);
	put_services(writer, whole);
	for (i = 0; i < profile->nr_findings; i++)
		put_finding(writer, &profile->findings[i]);
	for (i = 0; i < profile->digest->nr_longest; i++)
		put_long_wait(writer, &profile->digest->longest[i], whole);
	put_totals(writer, &reducer->totals[false], false);
	put_totals(writer, &reducer->totals[true], true);
	for (i = 0; i < reducer->nr_threads; i++)
		raw_view.thread(view, &reducer->threads[i]);
	raw_view.end(view, end);
}

static void reduced_deinit(struct view *view)
{
	struct reducer *reducer = (struct reducer *)view;

	sums_deinit(&reducer->totals[false]);
	sums_deinit(&reducer->totals[true]);
	free(reducer->threads);
	raw_view.deinit(view);
}

const struct view_type reduced_view = {
	.name = "reduced",
	.binary = true,
	.shows_findings = true,
	.size = sizeof(struct reducer),
	.start = reduced_start,
	.event = reduced_event,
	.thread = reduced_thread,
	.end = reduced_end,
	.deinit = reduced_deinit,
};
