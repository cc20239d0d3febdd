// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>

#include "model/service.h"

/* With one irregular turn for so many answers, the turns are not taken for requests. */
#define IRREGULAR_PART 10

const char *const stage_names[NR_STAGES] = { "queued", "behind", "served", "helped",
					     "called", "task",	 "client", "parked" };

bool service_is_request_and_answer(const struct service *service)
{
	const struct traffic_counts *counts = &service->counts;

	return !counts->irregular || counts->irregular * IRREGULAR_PART < counts->answered;
}

/* A lock's name is left out, because in a JVM each waiter has one of its own. */
static const char *root_object(const struct link *root)
{
	return root->share.part == PART_SLEEP && strcmp(root->share.cause, CAUSE_LOCK) != 0 ?
		       root->share.event->object.name :
		       NULL;
}

/* An unknown link says nothing, so the one before it counts. */
static const struct link *last_known(const struct chain *chain)
{
	size_t root = chain_root(chain);

	return chain->links[root - (root && chain->links[root]->unknown)];
}

bool chain_is_collection(const struct chain *chain)
{
	static const char *const operations[] = { "VM_G1",	   "VM_GC",	    "VM_GenCollect",
						  "VM_ParallelGC", "VM_Shenandoah", "VM_Z" };
	const struct event *event;
	size_t i, j;

	for (i = 1; i < chain->count; i++) {
		event = chain->links[i]->share.event;
		for (j = 0; j < ARRAY_SIZE(operations) && !strcmp(event->task.comm, "VM Thread");
		     j++)
			if (stack_has_frame(event->user, operations[j]))
				return true;
	}
	return false;
}

bool chains_share_root(const struct chain *one, const struct chain *other)
{
	const struct link *a = last_known(one), *b = last_known(other);

	if (event_program(a->share.event) != event_program(b->share.event) ||
	    a->share.event->network != b->share.event->network)
		return false;
	if (chain_is_collection(one))
		return chain_is_collection(other);
	return a->share.cause == b->share.cause && root_object(a) == root_object(b) &&
	       (a->share.part != PART_SLEEP || a->place == b->place);
}

static void add_slow(const struct explained_request ***slow, size_t *count,
		     const struct request_sample *sample, uint64_t least_ns)
{
	size_t i;

	for (i = 0; i < sample->count; i++)
		if (sample->items[i].duration_ns >= least_ns)
			*APPEND(*slow, *count) = &sample->items[i];
}

const struct explained_request **service_slow_requests(const struct service *service, size_t *count)
{
	const struct explained_request **slow = NULL;
	size_t i;

	*count = 0;
	if (!service_is_request_and_answer(service))
		return NULL;
	for (i = 0; i < NR_SAMPLES; i++)
		add_slow(&slow, count, &service->answered[i], service->slow_ns);
	add_slow(&slow, count, &service->abandoned, 0);
	add_slow(&slow, count, &service->open, 0);
	add_slow(&slow, count, &service->slowest, 0);
	if (slow)
		qsort(slow, *count, sizeof(void *), map_by_first_u64);
	return slow;
}

const struct service *upstream_find(const struct explanation *explanation,
				    const struct event *caller, const char *name)
{
	const struct service *other;
	size_t i;

	for (i = 0; i < explanation->nr_services; i++) {
		other = explanation->services[i];
		if (other->endpoint.is_peer && other->endpoint.name == name && caller->actor &&
		    other->host == caller->actor->host && other->process.comm == caller->process)
			return other;
	}
	return NULL;
}

static void widen_slots(struct lengths_over_time *over_time)
{
	struct histogram *slots = over_time->slots;
	size_t i;

	for (i = 1; i < over_time->count; i++) {
		if (i % 2) {
			histogram_merge(&slots[i / 2], &slots[i]);
			histogram_deinit(&slots[i]);
		} else {
			slots[i / 2] = slots[i];
		}
	}
	over_time->count = (over_time->count + 1) / 2;
	over_time->slot_ns *= 2;
}

struct histogram *lengths_at(struct lengths_over_time *over_time, uint64_t ns, size_t most)
{
	/* The module counts requests in batches of up to a second. */
	over_time->slot_ns = over_time->slot_ns ?: NS_PER_S;
	while (ns / over_time->slot_ns >= most)
		widen_slots(over_time);
	while (over_time->count <= ns / over_time->slot_ns)
		*APPEND(over_time->slots, over_time->count) = (struct histogram){ 0 };
	return &over_time->slots[ns / over_time->slot_ns];
}

uint64_t explained_request_active_ns(const struct explained_request *request)
{
	uint64_t ns = 0;
	size_t i;

	for (i = 0; i < request->nr_parts; i++)
		ns += request->parts[i].stage == STAGE_PARKED ? 0 : request->parts[i].ns;
	return ns;
}

void explained_request_deinit(struct explained_request *request)
{
	free(request->parts);
	free(request->steps);
}

void request_sample_deinit(struct request_sample *sample)
{
	while (sample->count)
		explained_request_deinit(&sample->items[--sample->count]);
	free(sample->items);
	*sample = (struct request_sample){ NULL };
}

void service_forget_groups(struct service *service)
{
	size_t i;

	for (i = 0; i < NR_GROUPS; i++)
		free(service->groups[i].causes);
	memset(service->groups, 0, sizeof(service->groups));
}

void service_destroy(struct service *service)
{
	size_t i;

	for (i = 0; i < NR_SAMPLES; i++)
		request_sample_deinit(&service->answered[i]);
	request_sample_deinit(&service->abandoned);
	request_sample_deinit(&service->open);
	request_sample_deinit(&service->slowest);
	service_forget_groups(service);
	event_destroy(service->owner);
	histogram_deinit(&service->lengths);
	for (i = 0; i < service->over_time.count; i++)
		histogram_deinit(&service->over_time.slots[i]);
	free(service->over_time.slots);
	free(service->network.recorded_ns);
	map_clear(&service->workers);
	map_clear(&service->helpers);
	free(service);
}
