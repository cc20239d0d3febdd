// SPDX-License-Identifier: GPL-2.0
/* A heat map of all requests of each service, and the steps of those that were explained. */
#include <stdlib.h>

#include "model/chain_words.h"
#include "model/finding.h"
#include "view/json_writer.h"
#include "view/page/requests.h"

/* Those with a finding are shown besides. */
#define MAX_SERVICES_SHOWN 100
/* Rows begin at about a microsecond. Each power of two has four, or two if there are many of those. */
#define FIRST_POWER 10
#define MAX_FINE_POWERS 8
#define MAX_EDGES (4 * NR_SAMPLES)
#define MAX_ROOTS 1024

struct writer {
	struct buffer *out;
	struct page_chains *chains;
	uint64_t begin_ns;
	size_t most_in_sample;
	const struct chain *roots[MAX_ROOTS]; /* a chain for each root cause of the service */
	size_t nr_roots;
	struct map root_numbers; /* by a chain's ID */
};

static bool is_shown(const struct profile *profile, size_t index)
{
	const struct service *service = profile->explanation->services[index];
	size_t i;

	for (i = 0; i < profile->nr_findings; i++)
		if (profile->findings[i].service == service)
			return true;
	return !service->endpoint.is_peer && index < MAX_SERVICES_SHOWN;
}

size_t page_service_number(const struct profile *profile, const struct service *service)
{
	size_t number = 0, i;

	for (i = 0; profile->explanation->services[i] != service; i++)
		number += is_shown(profile, i);
	return number;
}

static const struct request_sample *sample_at(const struct service *service, size_t index)
{
	return index < NR_SAMPLES      ? &service->answered[index] :
	       index == NR_SAMPLES     ? &service->abandoned :
	       index == NR_SAMPLES + 1 ? &service->open :
					 NULL;
}

static struct span range_of_lengths(const struct service *service)
{
	struct span range = { service->counts.answered ? service->lengths.min_ns : UINT64_MAX,
			      max_u64(service->lengths.max_ns, service->max_ns) };
	const struct request_sample *sample;
	size_t index, i;

	for (index = 0; (sample = sample_at(service, index)); index++) {
		for (i = 0; i < sample->count; i++) {
			range.begin_ns = min_u64(range.begin_ns, sample->items[i].duration_ns);
			range.end_ns = max_u64(range.end_ns, sample->items[i].duration_ns);
		}
	}
	range.end_ns = min_u64(range.end_ns, 1ULL << 60);
	range.begin_ns = min_u64(range.begin_ns, range.end_ns);
	return range;
}

/* The least slow length is an edge too, so that a box can hold just the report's slow requests. */
static size_t find_edges(const struct service *service, uint64_t edges[MAX_EDGES])
{
	uint64_t slow_ns = histogram_bucket_of(service->slow_ns), ns;
	struct span range = range_of_lengths(service);
	size_t first = max_u64(sample_index(range.begin_ns), FIRST_POWER);
	size_t last = max_u64(sample_index(range.end_ns), first), count = 0;
	unsigned int shift = last - first < MAX_FINE_POWERS ? 2 : 1;

	for (ns = 1ULL << first; ns <= 2ULL << last; ns += 1ULL << (sample_index(ns) - shift)) {
		if (count && edges[count - 1] < slow_ns && slow_ns < ns)
			edges[count++] = slow_ns;
		edges[count++] = ns;
	}
	return count;
}

static void write_heat(struct buffer *out, const struct service *service)
{
	const struct lengths_over_time *over_time = &service->over_time;
	uint64_t edges[MAX_EDGES];
	size_t count = find_edges(service, edges), slot, row;
	struct histogram_range range;

	add_number(out, "slot", over_time->slot_ns ?: NS_PER_S);
	add_number(out, "slow", histogram_bucket_of(service->slow_ns));
	add_key(out, "edges");
	buffer_add_string(out, "[");
	for (row = 0; row < count; row++)
		page_add_item(out, edges[row]);
	buffer_add_string(out, "],\"cells\":[");
	for (slot = 0; slot < over_time->count; slot++) {
		for (row = 0; row + 1 < count; row++) {
			range = histogram_range(&over_time->slots[slot], row ? edges[row] : 0,
						edges[row + 1]);
			if (!range.count)
				continue;
			page_add_item(out, slot);
			page_add_item(out, row);
			page_add_item(out, range.count);
			page_add_item(out, range.ns);
		}
	}
	buffer_add_string(out, "]\n");
}

/* Chains get one number if the report would add them up as one cause. Past the limit, they get 0. */
static size_t root_number(struct writer *writer, const struct chain *chain)
{
	bool added;
	size_t *number = map_get(&writer->root_numbers, &chain->id, sizeof(chain->id),
				 sizeof(*number), &added);
	size_t i = 0;

	if (!added)
		return *number;
	while (i < writer->nr_roots && !chains_share_root(writer->roots[i], chain))
		i++;
	if (i == MAX_ROOTS)
		return 0;
	if (i == writer->nr_roots)
		writer->roots[writer->nr_roots++] = chain;
	*number = i + 1;
	return *number;
}

static void write_request(struct writer *writer, const struct explained_request *request)
{
	const struct task *task = &request->task;
	const struct request_part *step;
	struct buffer *out = writer->out;

	page_next_item(out);
	buffer_add_string(out, "[");
	page_add_item(out, max_u64(request->end_ns, writer->begin_ns) - writer->begin_ns);
	page_add_item(out, request->duration_ns);
	page_add_item(out, request->queued_ns);
	page_add_item(out, request->outcome);
	page_add_item(out, request->instants);
	page_add_item(out,
		      page_name_of_value(writer->chains->names,
					 (struct value){ task->tid ? task->comm : NULL,
							 (uint64_t)task->pid << 32 | task->tid }));
	for (step = request->steps; step < request->steps + request->nr_steps; step++) {
		page_add_item(out, page_chains_number(writer->chains, step->chain));
		page_add_item(out, root_number(writer, step->chain));
		page_add_item(out, step->stage);
		page_add_item(out, step->ns);
	}
	buffer_add_string(out, "]");
}

static void write_requests(struct writer *writer, const struct service *service)
{
	const struct request_sample *sample;
	size_t index, count, i;

	writer->nr_roots = 0;
	add_key(writer->out, "requests");
	buffer_add_string(writer->out, "[");
	for (index = 0; (sample = sample_at(service, index)); index++) {
		count = min_u64(sample->count, writer->most_in_sample);
		for (i = 0; i < count; i++)
			write_request(writer, &sample->items[i * sample->count / count]);
	}
	buffer_add_string(writer->out, "]\n");
	map_clear(&writer->root_numbers);
}

static void write_figures(struct buffer *out, const struct service *service)
{
	add_number(out, "answered", service->counts.answered);
	add_number(out, "unanswered", service_unanswered(service));
	add_number(out, "p50", service_percentile(service, 50));
	add_number(out, "p99", service_percentile(service, 99));
	add_number(out, "max", service->max_ns);
	add_flag(out, "hidesQueue", service->endpoint.hides_queue);
}

void page_write_services(struct buffer *out, struct page_chains *chains, uint64_t begin_ns,
			 size_t most_in_sample)
{
	const struct explanation *explanation = chains->profile->explanation;
	struct writer writer = { out, chains, begin_ns, most_in_sample };
	const struct service *service;
	struct buffer name = { 0 };
	size_t i;

	for (i = 0; i < NR_STAGES; i++)
		buffer_printf(out, "%s\"%s\"", i ? "," : ",\"stages\":[", stage_names[i]);
	buffer_add_string(out, "],\n\"services\":[");
	for (i = 0; i < explanation->nr_services; i++) {
		if (!is_shown(chains->profile, i))
			continue;
		service = explanation->services[i];
		page_next_item(out);
		buffer_add_string(out, "{");
		name.size = 0;
		add_service(&name, service);
		page_add_text(out, "name", buffer_string(&name));
		if (service_is_request_and_answer(service)) {
			write_figures(out, service);
			write_heat(out, service);
			write_requests(&writer, service);
		}
		close_object(out);
	}
	buffer_add_string(out, "]");
	buffer_deinit(&name);
}
