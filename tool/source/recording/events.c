// SPDX-License-Identifier: GPL-2.0
/* As in parser.c, every number is checked here, so that no view has to. */
#include <endian.h>

#include "model/attribute.h"
#include "source/recording/events.h"
#include "source/recording/fields.h"

static struct stack *take_stack(const struct parser *parser, struct bytes *in)
{
	uint64_t id = take_up_to(in, parser->nr_stacks);

	return id ? parser->stacks[id - 1] : &empty_stack;
}

static void take_context(struct bytes *in, struct context *context)
{
	uint32_t known = take_u32(in), value, i;

	context->known = known & ((1U << OFFCPU_NR_CONTEXTS) - 1);
	for (i = 0; known; i++, known >>= 1) {
		value = known & 1 ? take_u32(in) : 0;
		if (i < OFFCPU_NR_CONTEXTS)
			context->values[i] = value;
	}
}

static void take_optional(struct parser *parser, struct bytes *in, uint64_t flags)
{
	struct event *event = &parser->event;
	uint32_t parallelism;

	event->has_waker = flags & EVENT_WAKER;
	if (event->has_waker) {
		event->waker.kind = take_up_to(in, OFFCPU_WAKER_HARDIRQ);
		event->waker.time_ns = event->time_ns - take_up_to(in, event->time_ns);
		take_task(parser, in, &event->waker.task);
	}
	if (flags & EVENT_WAKER_STACKS) {
		event->waker.kernel = take_stack(parser, in);
		event->waker.user = take_stack(parser, in);
	}
	if (flags & EVENT_PREEMPTOR)
		take_task(parser, in, &event->preemptor);
	event->futex = flags & EVENT_FUTEX ? bytes_uleb(in) : 0;
	event->age_ns = flags & EVENT_AGE ? take_ns(in) : 0;
	parallelism = flags & EVENT_PARALLELISM ? take_u32(in) : 0;
	if (event->kind == KIND_SAMPLE)
		event->parallelism = parallelism;
	if (flags & EVENT_CONTEXT) {
		take_context(in, &event->context[0]);
		take_context(in, &event->context[1]);
	}
	event->trimmed_ns = flags & EVENT_TRIMMED ?
				    take_up_to(in, event->time_ns - event->duration_ns) :
				    0;
}

/* A newer writer may know more attributes. */
static void take_attributes(struct parser *parser, struct bytes *in)
{
	uint64_t count = take_up_to(in, in->left);
	const char *name, *value;
	int id;

	while (count--) {
		name = take_string(parser, in);
		value = take_string_or_null(parser, in);
		id = attribute_find(name, strlen(name), USE_IN_RECORDINGS);
		if (id >= 0)
			ATTRIBUTE_MEMBER(&attributes[id], &parser->event) = value;
	}
}

static struct longest take_longest(struct bytes *in, uint64_t span_ns)
{
	uint64_t before_end_ns = take_up_to(in, span_ns);

	return (struct longest){ take_up_to(in, span_ns - before_end_ns), before_end_ns };
}

static void take_sum(struct event *event, struct bytes *in, bool is_proven)
{
	struct event_sum *sum = &event->sum;

	*sum = (struct event_sum){ take_up_to(in, event_end_ns(event)), is_proven };
	if (is_proven) {
		sum->longest_sleep = take_longest(in, sum->span_ns);
		sum->longest_runq = take_longest(in, sum->span_ns);
	}
	event->kind = sum->span_ns ? KIND_SUM : KIND_WAIT;
}

static void take_socket_end(struct socket_end *end, struct bytes *in)
{
	uint64_t halves[2];

	halves[0] = htobe64(bytes_uleb(in));
	halves[1] = htobe64(bytes_uleb(in));
	memcpy(end->address, halves, sizeof(halves));
	end->port = take_up_to(in, UINT16_MAX);
}

/* A newer writer may know more kinds. */
static void take_identity(struct identity *identity, struct bytes *in)
{
	uint64_t kind = bytes_uleb(in);

	identity->kind = kind < NR_IDENTITY_KINDS ? kind : IDENTITY_NONE;
	if (kind == IDENTITY_INODE) {
		identity->inode.device = take_u32(in);
		identity->inode.number = bytes_uleb(in);
	} else if (kind == IDENTITY_ENDS) {
		take_socket_end(&identity->ends[0], in);
		take_socket_end(&identity->ends[1], in);
	} else if (kind == IDENTITY_ADDRESS) {
		identity->address = bytes_uleb(in);
	}
}

void take_event(struct parser *parser, struct bytes *in, uint64_t before_ns)
{
	struct event *event = &parser->event;
	uint64_t flags = bytes_uleb(in);

	*event = (struct event){
		.time_ns = before_ns + take_up_to(in, MAX_NS - before_ns),
		.sampled = flags & EVENT_SAMPLED,
		.open_start = flags & EVENT_OPEN_START,
		.open_end = flags & EVENT_OPEN_END,
		.kind = flags & EVENT_ON_CPU ? KIND_SAMPLE : KIND_WAIT,
		.kernel_thread = flags & EVENT_KERNEL_THREAD,
		.throttled = flags & EVENT_THROTTLED,
		.timed_out = flags & EVENT_TIMED_OUT,
		.serves = flags & EVENT_SERVES,
		.in_request = flags & EVENT_IN_REQUEST,
	};
	event->cpu = take_u32(in);
	event->state = take_up_to(in, OFFCPU_NR_STATES - 1);
	event->duration_ns = take_up_to(in, event_is_on_cpu(event) ? 0 : event->time_ns);
	event->weight_ns = take_ns(in);
	event->sleep_ns = take_up_to(in, event_is_on_cpu(event) ? 0 : event->weight_ns);
	take_task(parser, in, &event->task);
	event->process = take_string(parser, in);
	event->syscall = take_string_or_null(parser, in);
	event->cgroup = take_string_or_null(parser, in);
	event->kernel = take_stack(parser, in);
	event->user = take_stack(parser, in);
	take_optional(parser, in, flags);
	if (flags & EVENT_ATTRIBUTES)
		take_attributes(parser, in);
	if (flags & EVENT_HOLDER)
		take_task(parser, in, &event->holder);
	event->needs_holder = flags & EVENT_HOLDER && flags & EVENT_NEEDS_HOLDER;
	if (flags & EVENT_SENDER)
		take_task(parser, in, &event->waker.sender);
	if (flags & EVENT_SPAN && event->sampled && event->kind == KIND_WAIT)
		take_sum(event, in, flags & EVENT_PROVEN_SUM);
	if (flags & EVENT_IDENTITY)
		take_identity(&event->object.identity, in);
	in->broken |= (!event_is_on_cpu(event) && !event->sampled &&
		       event->weight_ns != event->duration_ns) ||
		      event->time_ns < parser->time_ns;
	if (!in->broken)
		parser->chain_time_ns = parser->time_ns = event->time_ns;
}

void take_chain_event(struct parser *parser, struct bytes *in)
{
	static const enum event_kind kinds[] = {
		[ROLE_STATE] = KIND_WAITING,
		[ROLE_INSTANT] = KIND_INSTANT,
		[ROLE_BIRTH] = KIND_BIRTH,
		[ROLE_EXEC] = KIND_EXEC,
	};
	enum chain_role role = take_up_to(in, ROLE_EXEC);
	struct event *event = &parser->event;
	uint64_t ran_on_ns = take_u32(in);
	bool is_running;

	take_event(parser, in, parser->chain_time_ns);
	is_running = event->kind == KIND_SAMPLE;
	event->kind = is_running ? KIND_RUNNING : kinds[role];
	event->ran_on_ns = ran_on_ns;
	in->broken |= !role || (is_running ? role != ROLE_STATE : ran_on_ns) ||
		      (role == ROLE_BIRTH && !event->has_waker);
}

void take_tasks(struct parser *parser, struct bytes *in)
{
	uint64_t chain_time_ns = parser->chain_time_ns;
	struct event *event = &parser->event;

	take_event(parser, in, parser->time_ns);
	parser->chain_time_ns = chain_time_ns;
	in->broken |= event->kind != KIND_WAIT || !event->sampled || event_is_open(event);
	event->kind = KIND_TASKS;
}

static void take_traffic(struct traffic *traffic, struct bytes *in)
{
	struct traffic_counts *counts = &traffic->counts;
	uint64_t code = 0, step;
	size_t i;

	traffic->ago_ns = take_ns(in);
	take_counts(in, counts, &traffic->max_ns);
	counts->answered = take_up_to(in, MAX_TRAFFIC_LENGTHS);
	for (i = 0; i < counts->answered; i++) {
		step = take_u32(in);
		code = step % 2 ? code - (step + 1) / 2 : code + step / 2;
		in->broken |= code > MAX_LENGTH_CODE;
		traffic->lengths[i] = code;
	}
}

static void take_request(struct parser *parser, struct bytes *in)
{
	struct request *request = &parser->request;
	uint64_t ns;

	request->ago_ns = take_up_to(in, parser->event.time_ns);
	request->duration_ns = ns = take_up_to(in, parser->event.time_ns - request->ago_ns);
	request->outcome = take_up_to(in, REQUEST_OPEN);
	request->read_ns = take_up_to(in, ns);
	request->shared_ns = request->read_ns + take_up_to(in, ns - request->read_ns);
	request->answer_ns = ns - take_up_to(in, ns - request->shared_ns);
	request->writer_pid = take_u32(in);
	request->writer_tid = take_u32(in);
	request->peer = take_string_or_null(parser, in);
	if (request->peer) {
		request->call_begin_ns = take_up_to(in, ns);
		request->call_end_ns = ns - take_up_to(in, ns - request->call_begin_ns);
		request->callee_pid = take_u32(in);
		request->callee_tid = take_u32(in);
		request->is_callee_shared = take_up_to(in, 1);
	}
}

static void take_transport(struct parser *parser, struct bytes *in, uint64_t flags)
{
	struct transport *transport = &parser->request.transport;

	transport->is_connect = flags & REQUEST_CONNECT;
	transport->is_resending = flags & REQUEST_RESENDING;
	transport->address = take_string_or_null(parser, in);
	transport->key = bytes_uleb(in);
	transport->local_port = take_up_to(in, UINT16_MAX);
	transport->retransmits = take_up_to(in, UINT16_MAX);
	transport->resent_us = take_u32(in);
	transport->blocked_us = take_u32(in);
	transport->sent_us = take_u32(in);
	transport->ack_us = take_u32(in);
	transport->least_rtt_us = take_u32(in);
}

void take_requests(struct parser *parser, struct bytes *in, enum event_kind kind)
{
	uint64_t flags = bytes_uleb(in), step = take_up_to(in, MAX_NS - parser->time_ns);
	struct endpoint endpoint = { .network = take_u32(in),
				     .is_peer = flags & ENDPOINT_PEER,
				     .hides_queue = flags & ENDPOINT_HIDES_QUEUE };
	struct event *event = &parser->event;

	*event = (struct event){ .kind = kind,
				 .time_ns = parser->time_ns + step,
				 .kernel = &empty_stack,
				 .user = &empty_stack,
				 .sampled = true };
	endpoint.name = take_string(parser, in);
	take_task(parser, in, &event->task);
	event->process = take_string(parser, in);
	event->cgroup = take_string_or_null(parser, in);
	if (kind == KIND_TRAFFIC) {
		parser->traffic = (struct traffic){ endpoint };
		take_traffic(&parser->traffic, in);
		parser->traffic.counts.overflows = flags & TRAFFIC_OVERFLOWS ? take_u32(in) : 0;
		event->traffic = &parser->traffic;
	} else {
		parser->request = (struct request){ endpoint,
						    .is_sent_alone = flags & REQUEST_SENT_ALONE };
		take_request(parser, in);
		if (flags & REQUEST_TRANSPORT)
			take_transport(parser, in, flags);
		event->request = &parser->request;
	}
	if (in->left)
		take_attributes(parser, in);
	if (!in->broken)
		parser->time_ns = event->time_ns;
}

void take_disk(struct parser *parser, struct bytes *in)
{
	struct event *event = &parser->event;
	struct disk_turn *disk = &parser->disk;

	*event = (struct event){ .kind = KIND_DISK,
				 .kernel = &empty_stack,
				 .user = &empty_stack,
				 .disk = disk,
				 .sampled = true };
	disk->flags = take_u32(in);
	event->kernel_thread = take_up_to(in, 1);
	event->time_ns = parser->time_ns + take_up_to(in, MAX_NS - parser->time_ns);
	disk->served_ns = take_ns(in);
	disk->latency_ns = take_ns(in);
	disk->name = take_string(parser, in);
	disk->volumes = take_string(parser, in);
	take_task(parser, in, &event->task);
	event->process = take_string(parser, in);
	event->cgroup = take_string_or_null(parser, in);
	event->object.name = take_string_or_null(parser, in);
	disk->load.requests = take_ns(in);
	disk->load.bytes = take_ns(in);
	disk->load.latency_ns = take_ns(in);
	disk->load.busy_ns = take_ns(in);
}
