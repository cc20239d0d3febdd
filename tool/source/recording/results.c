// SPDX-License-Identifier: GPL-2.0
/* As in parser.c, every number is checked here, so that no view has to. */
#include "source/recording/fields.h"
#include "source/recording/results.h"

static const struct stored_link *take_link(const struct parser *parser, struct bytes *in)
{
	uint64_t id = take_up_to(in, parser->nr_links);

	return id ? &parser->links[id - 1] : NULL;
}

static void take_chain(const struct parser *parser, struct bytes *in, struct stored_chain *chain)
{
	size_t i;

	chain->count = take_up_to(in, MAX_LINKS);
	for (i = 0; i < chain->count; i++) {
		chain->links[i] = take_link(parser, in);
		in->broken |= !chain->links[i];
	}
}

static void take_subject(const struct parser *parser, struct bytes *in, struct result *result)
{
	uint64_t flags = bytes_uleb(in);

	result->endpoint.is_peer = flags & ENDPOINT_PEER;
	result->endpoint.hides_queue = flags & ENDPOINT_HIDES_QUEUE;
	result->endpoint.network = take_u32(in);
	result->endpoint.name = take_string_or_null(parser, in);
	result->subject = take_link(parser, in);
	in->broken |= result->endpoint.name ? !result->subject : result->kind != RESULT_FINDING;
}

static void take_service(struct bytes *in, struct stored_service *service)
{
	struct traffic_counts *counts = &service->counts;
	uint64_t code = 0, left, count;

	histogram_deinit(&service->lengths);
	*service = (struct stored_service){ { 0 } };
	take_counts(in, counts, &service->max_ns);
	counts->overflows = take_u32(in);
	for (left = take_up_to(in, MAX_LENGTH_CODE + 1); left; left--) {
		code += take_up_to(in, MAX_LENGTH_CODE - code);
		count = take_u32(in);
		histogram_add_code(&service->lengths, code, count);
		counts->answered += count;
	}
}

static void take_slow_request(const struct parser *parser, struct bytes *in,
			      struct stored_request *request)
{
	size_t i;

	request->ago_ns = take_up_to(in, parser->reduced_ns);
	request->queued_ns = take_ns(in);
	request->outcome = take_up_to(in, REQUEST_OPEN);
	take_task(parser, in, &request->task);
	request->duration_ns = 0;
	request->nr_parts = take_up_to(in, MAX_RESULT_PARTS);
	for (i = 0; i < request->nr_parts; i++) {
		request->parts[i].stage = take_up_to(in, NR_STAGES - 1);
		request->parts[i].ns = take_up_to(in, MAX_NS - request->duration_ns);
		request->duration_ns += request->parts[i].ns;
		take_chain(parser, in, &request->parts[i].chain);
		in->broken |= !request->parts[i].chain.count;
	}
	in->broken |= !request->nr_parts || request->queued_ns > request->duration_ns;
}

static void take_long_wait(const struct parser *parser, struct bytes *in, struct stored_wait *wait)
{
	uint64_t flags = bytes_uleb(in);

	wait->open_start = flags & LONG_WAIT_OPEN_START;
	wait->open_end = flags & LONG_WAIT_OPEN_END;
	wait->has_others = flags & LONG_WAIT_HAS_OTHERS;
	wait->offset_ns = take_up_to(in, parser->reduced_ns);
	wait->ns = take_up_to(in, parser->reduced_ns - wait->offset_ns);
	wait->age_ns = take_ns(in);
	take_task(parser, in, &wait->task);
	wait->program = take_string(parser, in);
	wait->cause = take_string(parser, in);
	wait->object = take_string_or_null(parser, in);
	wait->device = take_string_or_null(parser, in);
	wait->place = take_string(parser, in);
	wait->chain_ns = take_up_to(in, wait->ns);
	take_chain(parser, in, &wait->chain);
}

static void take_total(const struct parser *parser, struct bytes *in, struct cause_total *total)
{
	total->is_dormant = bytes_uleb(in) & TOTAL_DORMANT;
	total->program = take_string(parser, in);
	total->cause = take_string(parser, in);
	total->ns = take_ns(in);
}

/* A newer writer may know more ranks, and doubts that are stronger than a guess. */
static void take_finding(const struct parser *parser, struct bytes *in, struct result *result)
{
	struct finding *finding = &result->finding;
	size_t i;

	*finding = (struct finding){ take_string(parser, in) };
	result->text = take_string(parser, in);
	finding->lost_ns = take_ns(in);
	finding->rank = min_u64(bytes_uleb(in), RANK_PLANNED);
	finding->certainty = min_u64(bytes_uleb(in), GUESSED);
	finding->cause = take_string_or_null(parser, in);
	take_chain(parser, in, &result->chain);
	for (i = 0; i < result->chain.count; i++)
		finding->waited_ns[i] = take_ns(in);
}

void take_result(struct parser *parser, enum record_type type, struct bytes *in)
{
	struct result *result = parser->result ?: xzalloc(sizeof(*result));

	parser->result = result;
	result->kind = (enum result_kind)(RESULT_SERVICE + (type - RECORD_SERVICE));
	if (result->kind != RESULT_WAIT && result->kind != RESULT_TOTAL)
		take_subject(parser, in, result);
	switch (result->kind) {
	case RESULT_SERVICE:
		take_service(in, &result->service);
		break;
	case RESULT_REQUEST:
		take_slow_request(parser, in, &result->request);
		break;
	case RESULT_WAIT:
		take_long_wait(parser, in, &result->wait);
		break;
	case RESULT_TOTAL:
		take_total(parser, in, &result->total);
		break;
	case RESULT_FINDING:
		take_finding(parser, in, result);
		break;
	}
}
