// SPDX-License-Identifier: GPL-2.0
/* Every number is checked here, so that no view has to. */
#include <endian.h>
#include <stdlib.h>

#include "model/attribute.h"
#include "model/histogram.h"
#include "source/recording/fields.h"
#include "source/recording/results.h"

#define LEAST_FRAME_SIZE 8
#define MAX_STACK_FRAMES (1U << 18)
/* A string counts at each use, because a view writes it out each time. */
#define MAX_STACK_STRING_BYTES (16U << 20)
/* Our own writer resets the tables long before this. */
#define MAX_HELD (256U << 20)
#define ENTRY_OVERHEAD 96

static struct stack *take_stack(const struct parser *parser, struct bytes *in)
{
	uint64_t id = take_up_to(in, parser->nr_stacks);

	return id ? parser->stacks[id - 1] : &empty_stack;
}

static void take_hosts(struct parser *parser, struct bytes *in)
{
	struct profile_start *start = &parser->start;
	uint64_t count = take_up_to(in, MAX_BOOTS);
	struct host *host;

	while (count--) {
		host = APPEND(parser->hosts, start->nr_hosts);
		host->name = take_string(parser, in);
		host->is_aligned = take_up_to(in, 1);
		host->ahead_ns = (int64_t)take_ns(in);
		host->ahead_ns -= (int64_t)take_ns(in);
	}
	start->hosts = parser->hosts;
}

static void take_start(struct parser *parser, struct bytes *in)
{
	struct profile_start *start = &parser->start;
	uint64_t flags = bytes_uleb(in), count;
	const char *key;

	start->has_waker_stacks = flags & START_WAKER_STACKS;
	start->has_parallelism = flags & START_PARALLELISM;
	start->has_objects = flags & START_OBJECTS;
	start->has_chains = flags & START_CHAINS;
	start->job_is_running = flags & START_JOB_IS_RUNNING;
	start->is_chosen = flags & START_CHOSEN;
	start->system_wide = flags & START_SYSTEM_WIDE;
	start->time_ns = take_ns(in);
	start->realtime_ns = take_ns(in);
	start->period_ns = take_ns(in);
	start->host = take_string(parser, in);
	start->kernel = take_string(parser, in);
	start->boot = take_string(parser, in);
	start->user_walk = take_string(parser, in);
	for (count = take_up_to(in, MAX_LABELS); count; count--) {
		key = take_string(parser, in);
		in->broken |= !label_key_is_valid(key);
		labels_set(&start->labels, key, take_string(parser, in));
	}
	start->job_pid = start->has_chains ? take_u32(in) : 0;
	if (flags & START_HOSTS)
		take_hosts(parser, in);
	start->is_reduced = flags & START_REDUCED;
	in->broken |= start->is_reduced && (!start->has_chains || start->nr_hosts);
	parser->reduced_ns = start->is_reduced ? take_ns(in) : 0;
	parser->time_ns = start->time_ns;
	parser->chain_time_ns = start->time_ns;
	parser->plain_time_ns = start->time_ns;
}

static void hold(struct parser *parser, size_t size)
{
	parser->held += size + ENTRY_OVERHEAD;
	if (parser->held > MAX_HELD)
		parser->excess = "over 256 MB of strings and stacks in use at once";
}

static void define_string(struct parser *parser, const char *body, size_t size)
{
	size = strnlen(body, size);
	*APPEND(parser->strings,
		parser->nr_strings) = (struct parser_string){ intern_name_n(body, size), size };
	hold(parser, size);
}

static void take_frame(const struct parser *parser, struct bytes *in, struct frame *frame,
		       size_t *text_size)
{
	uint64_t flags = bytes_uleb(in);

	frame->has_symbol = flags & FRAME_HAS_SYMBOL;
	frame->inlined = flags & FRAME_INLINED;
	/* A newer writer may know more languages. */
	flags = flags >> FRAME_LANGUAGE_SHIFT & FRAME_LANGUAGE_MASK;
	frame->language = flags < NR_LANGUAGES ? flags : LANGUAGE_NATIVE;
	frame->address = bytes_uleb(in);
	frame->offset = bytes_uleb(in);
	frame->line = take_u32(in);
	frame->name = take_measured(parser, in, text_size) ?: intern("");
	frame->dso = take_measured(parser, in, text_size) ?: intern("");
	frame->build_id = take_measured(parser, in, text_size);
	frame->file = take_measured(parser, in, text_size);
}

static void define_stack(struct parser *parser, struct bytes *in)
{
	uint64_t truncation = bytes_uleb(in), count = bytes_uleb(in);
	size_t text_size = 0, kept = 0, i;
	struct frame *frames;

	if (count > MAX_STACK_FRAMES)
		parser->excess = "a stack of over 262,144 frames";
	in->broken |= count > in->left / LEAST_FRAME_SIZE;
	if (parser->excess || in->broken)
		return;
	frames = xzalloc(count * sizeof(*frames));
	for (i = 0; i < count; i++) {
		take_frame(parser, in, &frames[i], &text_size);
		kept += text_size <= MAX_STACK_STRING_BYTES;
	}
	/* A traced program can make such a stack, so it is no damage. */
	if (kept < count) {
		warn_later("a stack has over 16 MB of names, and is cut short there");
		truncation = TRUNCATED_DEPTH;
	}
	/* A newer writer may know more reasons. */
	parser->stacks = grow_array(parser->stacks, parser->nr_stacks, sizeof(void *));
	parser->stacks[parser->nr_stacks++] = stack_create(
		frames, kept, truncation < NR_TRUNCATIONS ? truncation : TRUNCATED_MEMORY);
	hold(parser, kept * sizeof(*frames));
	free(frames);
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

/* The event's time is stored as a difference from @before_ns. */
static void take_event(struct parser *parser, struct bytes *in, uint64_t before_ns)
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

static void take_chain_event(struct parser *parser, struct bytes *in)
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

static void take_tasks(struct parser *parser, struct bytes *in)
{
	uint64_t chain_time_ns = parser->chain_time_ns;
	struct event *event = &parser->event;

	take_event(parser, in, parser->time_ns);
	parser->chain_time_ns = chain_time_ns;
	in->broken |= event->kind != KIND_WAIT || !event->sampled || event_is_open(event);
	event->kind = KIND_TASKS;
}

static void define_link(struct parser *parser, struct bytes *in)
{
	struct stored_link link = { .part = take_up_to(in, NR_PARTS - 1) };
	bool is_of_tasks = take_up_to(in, 1);
	const char *cause = take_string(parser, in);
	struct event *event = &parser->event;

	link.unknown = take_string_or_null(parser, in);
	take_event(parser, in, parser->time_ns);
	in->broken |= event->time_ns != parser->start.time_ns || event->weight_ns ||
		      event->sampled || event->has_waker || event->waker.kernel;
	if (in->broken)
		return;
	event->kind = is_of_tasks ? KIND_TASKS : event->kind;
	event->sleep_cause = event->runq_cause = cause;
	link.event = event_copy(event);
	*APPEND(parser->links, parser->nr_links) = link;
	hold(parser, sizeof(*event));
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

static void take_requests(struct parser *parser, struct bytes *in, enum event_kind kind)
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

static void take_disk(struct parser *parser, struct bytes *in)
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

static void take_thread(struct parser *parser, struct bytes *in)
{
	struct offcpu_totals *totals = &parser->thread.totals;

	parser->thread.kernel_thread = bytes_uleb(in) & THREAD_KERNEL;
	take_task(parser, in, &parser->thread.task);
	totals->oncpu_ns = take_ns(in);
	totals->sleep_ns = take_ns(in);
	totals->runq_ns = take_ns(in);
	totals->filtered_ns = take_ns(in);
	totals->dropped_ns = take_up_to(in, totals->filtered_ns);
	totals->lost_ns = take_ns(in);
	totals->waits = bytes_uleb(in);
	totals->traced_ns = totals->oncpu_ns + totals->sleep_ns + totals->runq_ns;
}

static void take_end(struct profile_end *end, struct bytes *in)
{
	uint64_t flags = bytes_uleb(in);

	end->cut_short = flags & END_CUT_SHORT;
	end->over_rate = flags & END_OVER_RATE;
	end->interrupted = flags & END_INTERRUPTED;
	end->kept_rare = flags & END_KEPT_RARE;
	end->duration_ns = take_ns(in);
	end->lost = bytes_uleb(in);
	end->lost_ns = bytes_uleb(in);
	end->lost_samples = bytes_uleb(in);
	end->threshold_ns = take_ns(in);
	end->max_threshold_ns = take_ns(in);
	end->untracked_threads = bytes_uleb(in);
	end->reordered = in->left ? bytes_uleb(in) : 0;
}

static void take_gap(struct parser *parser, struct bytes *in)
{
	struct span gap;

	gap.begin_ns = take_ns(in);
	gap.end_ns = gap.begin_ns + take_up_to(in, MAX_NS - gap.begin_ns);
	in->broken |= parser->nr_gaps && gap.begin_ns < parser->gaps[parser->nr_gaps - 1].end_ns;
	if (parser->nr_gaps == MAX_GAPS)
		parser->excess = "over 1,048,576 gaps";
	else if (!in->broken)
		*APPEND(parser->gaps, parser->nr_gaps) = gap;
}

static void take_boot(struct parser *parser, struct bytes *in)
{
	uint64_t boot = bytes_uleb(in);

	if (boot >= MAX_BOOTS)
		parser->excess = "over 4,096 hosts or boots";
	else
		parser->boot = boot;
}

static void forget_tables(struct parser *parser)
{
	while (parser->nr_stacks)
		stack_put(parser->stacks[--parser->nr_stacks]);
	while (parser->nr_links)
		event_destroy(parser->links[--parser->nr_links].event);
	parser->nr_strings = 0;
	parser->held = 0;
}

bool parser_take(struct parser *parser, uint64_t type, const void *body, size_t size)
{
	struct bytes in = bytes_at(body, size, 0);

	if (parser->start.is_reduced ? record_is_event(type) :
				       type == RECORD_LINK || record_is_result(type))
		return false;
	switch (type) {
	case RECORD_START:
		take_start(parser, &in);
		break;
	case RECORD_STRING:
		define_string(parser, body, size);
		break;
	case RECORD_STACK:
		define_stack(parser, &in);
		break;
	case RECORD_FORGET:
		forget_tables(parser);
		break;
	case RECORD_EVENT:
		take_event(parser, &in, parser->plain_time_ns);
		parser->plain_time_ns = parser->time_ns;
		break;
	case RECORD_CHAIN_EVENT:
		take_chain_event(parser, &in);
		break;
	case RECORD_TASKS:
		take_tasks(parser, &in);
		break;
	case RECORD_TRAFFIC:
	case RECORD_REQUEST:
		take_requests(parser, &in, type == RECORD_TRAFFIC ? KIND_TRAFFIC : KIND_REQUEST);
		break;
	case RECORD_DISK:
		take_disk(parser, &in);
		break;
	case RECORD_THREAD:
		take_thread(parser, &in);
		break;
	case RECORD_GAP:
		take_gap(parser, &in);
		break;
	case RECORD_BOOT:
		take_boot(parser, &in);
		break;
	case RECORD_END:
		take_end(&parser->end, &in);
		break;
	case RECORD_LINK:
		define_link(parser, &in);
		break;
	default:
		if (record_is_result(type))
			take_result(parser, type, &in);
	}
	return !in.broken && !parser->excess;
}

void parser_deinit(struct parser *parser)
{
	forget_tables(parser);
	if (parser->result)
		histogram_deinit(&parser->result->service.lengths);
	free(parser->result);
	free(parser->links);
	free(parser->gaps);
	free(parser->hosts);
	free(parser->stacks);
	free(parser->strings);
}
