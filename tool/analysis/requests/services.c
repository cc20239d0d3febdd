// SPDX-License-Identifier: GPL-2.0
/* Every request is counted. Of those that have a record, a bounded and even choice is explained. */
#include <stdlib.h>

#include "analysis/network/division.h"
#include "analysis/requests/explain.h"
#include "analysis/requests/services.h"

#define MAX_SERVICES 4096
#define MAX_IN_SAMPLE 512
/* Beyond this many in all, each sample keeps only a few. */
#define MAX_EXPLAINED 65536
#define LEAST_IN_SAMPLE 8
/* Each slot of time has a histogram, so services get only a few once there are many services. */
#define MAX_SLOTS 128
#define MAX_WITH_ALL_SLOTS 256
#define FEW_SLOTS 16
#define OTHER_ENDPOINTS "[other endpoints]"

struct service_key {
	const char *name, *program;
	uint32_t host, network;
	uint64_t is_peer;
};

struct overflowed {
	uint64_t order; /* first, for map_by_first_u64() */
	struct event *event; /* a copy of the first */
	uint64_t count;
};

struct service *services_get(struct services *services, struct explanation *explanation,
			     const struct endpoint *endpoint, const struct event *event)
{
	struct service_key key = { endpoint->name, event->process, event->actor->host,
				   endpoint->network, endpoint->is_peer };
	struct service **service = map_find(&services->by_key, &key, sizeof(key));

	if (!service && explanation->nr_services >= MAX_SERVICES)
		key = (struct service_key){ intern(OTHER_ENDPOINTS), intern("[others]"),
					    .is_peer = endpoint->is_peer };
	service = service ?: map_get(&services->by_key, &key, sizeof(key), sizeof(void *), NULL);
	if (!*service) {
		*service = xzalloc(sizeof(**service));
		**service = (struct service){ *endpoint, key.host, { .comm = key.program } };
		(*service)->endpoint.name = key.name;
		*APPEND(explanation->services, explanation->nr_services) = *service;
	}
	if (!(*service)->process.pid || event->task.pid < (*service)->process.pid) {
		(*service)->process.pid = event->task.pid;
		event_destroy((*service)->owner);
		(*service)->owner = event_copy(event);
		(*service)->owner->process = (*service)->process.comm;
	}
	return *service;
}

/* No process is known of a request that none has read. It goes to a program that listens there. */
static struct service *service_of(struct services *services, struct explanation *explanation,
				  const struct endpoint *endpoint, const struct event *event)
{
	struct event unowned = *event;
	struct service *service;
	size_t i;

	if (event->task.pid)
		return services_get(services, explanation, endpoint, event);
	for (i = 0; i < explanation->nr_services; i++) {
		service = explanation->services[i];
		if (service->endpoint.name == endpoint->name && service->process.pid &&
		    service->endpoint.network == endpoint->network &&
		    service->endpoint.is_peer == endpoint->is_peer &&
		    service->host == event->actor->host)
			return service;
	}
	unowned.process = intern("[unknown]");
	return services->wants_unowned ? services_get(services, explanation, endpoint, &unowned) :
					 NULL;
}

void service_add_counts(struct service *service, const struct traffic_counts *more, uint64_t max_ns)
{
	struct traffic_counts *counts = &service->counts;

	service->max_ns = max_u64(service->max_ns, max_ns);
	counts->answered += more->answered;
	counts->total_ns += more->total_ns;
	counts->queued_ns += more->queued_ns;
	counts->opening += more->opening;
	counts->irregular += more->irregular;
	counts->abandoned += more->abandoned;
	counts->missed += more->missed;
}

/* Requests that are open at the end of a recording are added once it is known that none continues it. */
static void add_traffic(struct service *service, const struct traffic *traffic)
{
	size_t i;

	for (i = 0; i < traffic->counts.answered; i++)
		histogram_add(&service->lengths, histogram_length_of(traffic->lengths[i]), 1);
	service_add_counts(service, &traffic->counts, traffic->max_ns);
}

static void add_over_time(const struct explanation *explanation, struct service *service,
			  const struct event *event)
{
	const struct profile_start *start = &explanation->profile->start;
	uint64_t begin_ns = max_u64(start->time_ns, start->from_ns);
	struct histogram *slot;
	size_t i;

	if (service->endpoint.is_peer)
		return;
	slot = lengths_at(&service->over_time,
			  max_u64(event_requests_end_ns(event), begin_ns) - begin_ns,
			  explanation->nr_services <= MAX_WITH_ALL_SLOTS ? MAX_SLOTS : FEW_SLOTS);
	for (i = 0; i < event->traffic->counts.answered; i++)
		histogram_add(slot, histogram_length_of(event->traffic->lengths[i]), 1);
}

/* Keeps every second request, and from now on takes only every second of those that it would have. */
static void thin_out(struct services *services, struct request_sample *sample)
{
	size_t kept = 0, i;

	for (i = 0; i < sample->count; i++) {
		if (i % 2)
			explained_request_deinit(&sample->items[i]);
		else
			sample->items[kept++] = sample->items[i];
	}
	services->nr_explained -= sample->count - kept;
	sample->count = kept;
	sample->halvings++;
}

static void add_request(struct services *services, struct explanation *explanation,
			struct service *service, const struct instants *instants,
			const struct event *event)
{
	const struct request *request = event->request;
	struct request_sample *sample = &service->answered[sample_index(request->duration_ns)];
	struct explained_request explained;

	if (request->outcome != REQUEST_ANSWERED)
		sample = request->outcome == REQUEST_OPEN ? &service->open : &service->abandoned;
	else
		map_get(&service->workers, &request->writer_tid, sizeof(uint32_t), 0, NULL);
	if (sample->count >=
	    (services->nr_explained < MAX_EXPLAINED ? MAX_IN_SAMPLE : LEAST_IN_SAMPLE))
		thin_out(services, sample);
	if (sample->offered++ & ((1ULL << sample->halvings) - 1))
		return;
	explained = request_explain(explanation, instants, event);
	*APPEND(sample->items, sample->count) = explained;
	if (explained.helper_tid)
		map_get(&service->helpers, &explained.helper_tid, sizeof(uint32_t), 0, NULL);
	services->nr_explained++;
}

static bool is_open(const struct event *event)
{
	return event->kind == KIND_TRAFFIC ? event->traffic->counts.open :
					     event->request->outcome == REQUEST_OPEN;
}

/* The listener's program may not be known yet, so these wait for the end. */
static void note_overflows(struct services *services, const struct event *event)
{
	const struct endpoint *listener = &event->traffic->endpoint;
	struct service_key key = { listener->name, NULL, event->actor->host, listener->network };
	struct overflowed *queue = map_find(&services->overflowed, &key, sizeof(key));

	if (!queue && services->overflowed.count == MAX_SERVICES)
		return;
	queue = map_get(&services->overflowed, &key, sizeof(key), sizeof(*queue), NULL);
	if (!queue->event)
		*queue = (struct overflowed){ services->overflowed.count, event_copy(event) };
	queue->count += event->traffic->counts.overflows;
}

static void add_overflows(struct services *services, struct explanation *explanation)
{
	struct overflowed **queues = map_sorted(&services->overflowed, map_by_first_u64);
	struct service *service;
	size_t i;

	for (i = 0; i < services->overflowed.count; i++) {
		service = service_of(services, explanation, event_endpoint(queues[i]->event),
				     queues[i]->event);
		if (service)
			service->counts.overflows += queues[i]->count;
	}
	free(queues);
}

void services_add(struct services *services, struct explanation *explanation,
		  const struct instants *instants, const struct event *event)
{
	struct service *service;

	if (event->kind == KIND_REQUEST && event->request->outcome == REQUEST_OVERDUE)
		return;
	if (event->kind == KIND_TRAFFIC && event->traffic->counts.overflows) {
		note_overflows(services, event);
		return;
	}
	if (event_is_call(event)) {
		service = service_of(services, explanation, event_endpoint(event), event);
		if (service)
			upstream_add_call(service, explanation->exchanges, event);
		return;
	}
	if (is_open(event))
		*APPEND(services->open,
			services->nr_open) = (struct open_request){ event_copy(event), instants };
	service = event->task.pid || !is_open(event) ?
			  service_of(services, explanation, event_endpoint(event), event) :
			  NULL;
	if (service && event->kind == KIND_TRAFFIC) {
		add_traffic(service, event->traffic);
		add_over_time(explanation, service, event);
	} else if (service && !is_open(event)) {
		add_request(services, explanation, service, instants, event);
	}
}

static void forget_open(struct services *services)
{
	while (services->nr_open)
		event_destroy(services->open[--services->nr_open].event);
}

static void count_open(struct services *services, struct explanation *explanation)
{
	const struct open_request *open;
	struct service *service;

	for (open = services->open; open < services->open + services->nr_open; open++) {
		service = service_of(services, explanation, event_endpoint(open->event),
				     open->event);
		if (service && open->event->kind == KIND_TRAFFIC)
			service->counts.open += open->event->traffic->counts.open;
		else if (service)
			add_request(services, explanation, service, open->instants, open->event);
	}
	forget_open(services);
}

void services_pass_time(struct services *services, struct explanation *explanation,
			uint64_t time_ns)
{
	uint64_t open_ns = services->nr_open ? services->open->event->time_ns : time_ns;

	if (time_ns <= open_ns)
		return;
	if (profile_stops_in(explanation->profile, (struct span){ open_ns, time_ns }))
		count_open(services, explanation);
	else
		forget_open(services);
}

/*
 * Whether the program makes as many calls as it has turns, which wait for nothing else, and the calls take longer.
 * Its answers are then to earlier questions, as when a client keeps several streams in flight.
 */
static bool is_outlasted_by_calls(const struct explanation *explanation,
				  const struct service *service)
{
	const struct breakdown *typical = &service->groups[GROUP_TYPICAL];
	bool is_parked = typical->by_stage[STAGE_PARKED] > typical->total_ns / 2;
	const char *awaited = typical->nr_causes ?
				      typical->causes->chain->links[0]->share.event->object.name :
				      NULL;
	const struct service *calls;
	size_t i;

	for (i = 0; i < explanation->nr_services; i++) {
		calls = explanation->services[i];
		if ((is_parked || calls->endpoint.name == awaited) && calls->endpoint.is_peer &&
		    calls->host == service->host && calls->process.comm == service->process.comm &&
		    calls->counts.answered >= service->counts.answered / 2 &&
		    service_percentile(calls, 50) > service_percentile(service, 50) * 3 / 2)
			return true;
	}
	return false;
}

static void judge_turns(const struct explanation *explanation, struct service *service)
{
	if (!is_outlasted_by_calls(explanation, service))
		return;
	service->counts.irregular = max_u64(service->counts.irregular, service->counts.answered);
	service_forget_groups(service);
}

static int by_time(const void *left, const void *right)
{
	const struct service *a = *(void *const *)left, *b = *(void *const *)right;

	return compare_u64(a->endpoint.is_peer, b->endpoint.is_peer)	   ?:
		       compare_u64(b->counts.total_ns, a->counts.total_ns) ?:
		       strcmp(a->endpoint.name, b->endpoint.name)	   ?:
		       compare_u64(a->process.pid, b->process.pid);
}

static bool has_listener(const struct explanation *explanation, const struct service *upstream)
{
	const struct service *service;
	size_t i;

	for (i = 0; i < explanation->nr_services; i++) {
		service = explanation->services[i];
		if (!service->endpoint.is_peer && service->host == upstream->host &&
		    service->process.comm == upstream->process.comm)
			return true;
	}
	return false;
}

/* The listeners come first, so none of them is moved. */
static void drop_other_programs_calls(struct explanation *explanation)
{
	struct service **services = explanation->services;
	size_t i = explanation->nr_services;

	while (i--) {
		if (has_listener(explanation, services[i]))
			continue;
		service_destroy(services[i]);
		memmove(services + i, services + i + 1,
			(--explanation->nr_services - i) * sizeof(void *));
	}
}

void services_end(struct services *services, struct explanation *explanation,
		  const struct selection *selection)
{
	size_t i;

	if (services->nr_open)
		count_open(services, explanation);
	add_overflows(services, explanation);
	for (i = 0; i < explanation->nr_services; i++) {
		upstream_divide(explanation->services[i]);
		service_break_down(explanation->services[i], selection->slow_ns);
		judge_turns(explanation, explanation->services[i]);
	}
	if (explanation->services)
		qsort(explanation->services, explanation->nr_services, sizeof(void *), by_time);
	if (selection->listeners.count)
		drop_other_programs_calls(explanation);
}

void services_deinit(struct services *services)
{
	struct overflowed *queue;
	size_t position = 0;

	while ((queue = map_next(&services->overflowed, &position)))
		event_destroy(queue->event);
	map_clear(&services->overflowed);
	forget_open(services);
	free(services->open);
	map_clear(&services->by_key);
	*services = (struct services){ services->wants_unowned };
}
