// SPDX-License-Identifier: GPL-2.0
/* Writes a recording. A string or a stack is written once, just before its first use. */
#include <endian.h>
#include <string.h>
#include <zlib.h>

#include "view/raw_writer.h"

/* A reader needs memory in proportion to this. */
#define MAX_TABLE_BYTES (4U << 20)
#define MAX_SERIALS 500000
#define CHECK_EVERY (1U << 20)

static void put_record(struct writer *writer, enum record_type type, const void *body, size_t size)
{
	struct buffer *out = &writer->view.out;
	size_t start = out->size;

	PUT(out, type, size);
	buffer_add(out, body, size);
	writer->crc = crc32(writer->crc, (const unsigned char *)out->data + start,
			    out->size - start);
	writer->unchecked += out->size - start;
}

void writer_finish_record(struct writer *writer, enum record_type type)
{
	put_record(writer, type, writer->body.data, writer->body.size);
	writer->body.size = 0;
}

static void put_check(struct writer *writer)
{
	PUT(&writer->body, writer->crc);
	writer_finish_record(writer, RECORD_CHECK);
	writer->unchecked = 0;
}

void writer_put_string(struct writer *writer, struct buffer *out, const char *text)
{
	bool added = false;
	uint64_t *id = text ? map_get(&writer->strings, &text, sizeof(text), sizeof(*id), &added) :
			      NULL;

	if (id && added) {
		*id = writer->strings.count;
		put_record(writer, RECORD_STRING, text, strlen(text));
		writer->table_bytes += strlen(text) + 1;
	}
	PUT(out, id ? *id : 0);
}

static uint64_t define_stack(struct writer *writer, const struct stack *stack)
{
	const struct frame *frame;
	struct buffer body = { 0 };
	uint64_t *id;

	PUT(&body, stack->truncation, stack->count);
	for (frame = stack->frames; frame < stack->frames + stack->count; frame++) {
		PUT(&body,
		    (frame->has_symbol ? FRAME_HAS_SYMBOL : 0) |
			    (frame->inlined ? FRAME_INLINED : 0) |
			    frame->language << FRAME_LANGUAGE_SHIFT,
		    frame->address, frame->offset, frame->line);
		writer_put_string(writer, &body, frame->name);
		writer_put_string(writer, &body, frame->dso);
		writer_put_string(writer, &body, frame->build_id);
		writer_put_string(writer, &body, frame->file);
	}
	id = map_get(&writer->stacks, body.data, body.size, sizeof(*id), NULL);
	if (!*id) {
		*id = writer->stacks.count;
		put_record(writer, RECORD_STACK, body.data, body.size);
		writer->table_bytes += body.size;
	}
	buffer_deinit(&body);
	return *id;
}

static void put_stack(struct writer *writer, const struct stack *stack)
{
	uint64_t *id = map_get(&writer->serials, &stack->serial, sizeof(stack->serial), sizeof(*id),
			       NULL);

	if (!*id && (stack->count || stack->truncation))
		*id = define_stack(writer, stack);
	PUT(&writer->body, *id);
}

void writer_put_task(struct writer *writer, const struct task *task)
{
	PUT(&writer->body, task->pid, task->tid);
	writer_put_string(writer, &writer->body, task->comm);
}

static void forget_tables(struct writer *writer)
{
	map_clear(&writer->strings);
	map_clear(&writer->stacks);
	map_clear(&writer->serials);
	map_clear(&writer->links);
	writer->table_bytes = 0;
}

void writer_bound_tables(struct writer *writer)
{
	if (writer->table_bytes > MAX_TABLE_BYTES) {
		writer_finish_record(writer, RECORD_FORGET);
		forget_tables(writer);
	}
	if (writer->serials.count > MAX_SERIALS)
		map_clear(&writer->serials);
}

static void put_hosts(struct writer *writer, const struct profile_start *start)
{
	const struct host *host;

	PUT(&writer->body, start->nr_hosts);
	for (host = start->hosts; host < start->hosts + start->nr_hosts; host++) {
		writer_put_string(writer, &writer->body, host->name);
		PUT(&writer->body, host->is_aligned, host->ahead_ns > 0 ? host->ahead_ns : 0,
		    host->ahead_ns < 0 ? -host->ahead_ns : 0);
	}
}

void writer_start(struct writer *writer, const struct profile_start *start,
		  const struct profile_end *end)
{
	struct buffer *body = &writer->body;
	size_t i;

	buffer_printf(&writer->view.out, "%s%c", RECORDING_MAGIC, RECORDING_VERSION);
	PUT(body,
	    (start->has_waker_stacks ? START_WAKER_STACKS : 0) |
		    (start->has_parallelism ? START_PARALLELISM : 0) |
		    (start->has_objects ? START_OBJECTS : 0) |
		    (start->has_chains ? START_CHAINS : 0) |
		    (start->job_is_running && start->job_pid ? START_JOB_IS_RUNNING : 0) |
		    (start->is_chosen && !start->has_chains ? START_CHOSEN : 0) |
		    (start->nr_hosts ? START_HOSTS : 0) | (end ? START_REDUCED : 0) |
		    (start->system_wide ? START_SYSTEM_WIDE : 0),
	    start->time_ns, start->realtime_ns, start->period_ns);
	writer_put_string(writer, body, start->host);
	writer_put_string(writer, body, start->kernel);
	writer_put_string(writer, body, start->boot);
	writer_put_string(writer, body, start->user_walk);
	PUT(body, start->labels.count);
	for (i = 0; i < start->labels.count; i++) {
		writer_put_string(writer, body, start->labels.items[i].key);
		writer_put_string(writer, body, start->labels.items[i].value);
	}
	if (start->has_chains)
		PUT(body, start->job_pid);
	if (start->nr_hosts)
		put_hosts(writer, start);
	if (end)
		PUT(body, end->duration_ns);
	writer_finish_record(writer, RECORD_START);
	writer->plain_time_ns = start->time_ns;
	writer->chain_time_ns = start->time_ns;
	writer->time_ns = start->time_ns;
}

static void raw_start(struct view *view, const struct profile_start *start)
{
	writer_start((struct writer *)view, start, NULL);
}

static bool is_recorded(const struct attribute *attribute, const struct event *event)
{
	return attribute->uses & USE_IN_RECORDINGS && ATTRIBUTE_MEMBER(attribute, event);
}

static size_t count_attributes(const struct event *event)
{
	size_t count = 0, id;

	for (id = 0; id < NR_ATTRIBUTES; id++)
		count += is_recorded(&attributes[id], event);
	return count;
}

static void put_attributes(struct writer *writer, const struct event *event)
{
	const struct attribute *attribute;

	PUT(&writer->body, count_attributes(event));
	for (attribute = attributes; attribute < attributes + NR_ATTRIBUTES; attribute++) {
		if (!is_recorded(attribute, event))
			continue;
		writer_put_string(writer, &writer->body, attribute->name);
		writer_put_string(writer, &writer->body, ATTRIBUTE_MEMBER(attribute, event));
	}
}

static uint64_t flags_of(const struct writer *writer, const struct event *event)
{
	return (event->has_waker ? EVENT_WAKER : 0) |
	       (event->has_waker && event->waker.kernel ? EVENT_WAKER_STACKS : 0) |
	       (event->preemptor.comm ? EVENT_PREEMPTOR : 0) | (event->futex ? EVENT_FUTEX : 0) |
	       (event->age_ns ? EVENT_AGE : 0) |
	       (event->kind == KIND_SAMPLE && event->parallelism ? EVENT_PARALLELISM : 0) |
	       (event->context[0].known || event->context[1].known ? EVENT_CONTEXT : 0) |
	       (event->trimmed_ns ? EVENT_TRIMMED : 0) | (event->sampled ? EVENT_SAMPLED : 0) |
	       (event->open_start ? EVENT_OPEN_START : 0) | (event->open_end ? EVENT_OPEN_END : 0) |
	       (event_is_on_cpu(event) ? EVENT_ON_CPU : 0) |
	       (event->kernel_thread ? EVENT_KERNEL_THREAD : 0) |
	       (event->throttled ? EVENT_THROTTLED : 0) |
	       (count_attributes(event) ? EVENT_ATTRIBUTES : 0) |
	       (event->holder.comm ? EVENT_HOLDER : 0) |
	       (event->waker.sender.comm ? EVENT_SENDER : 0) |
	       (event->kind == KIND_SUM ? EVENT_SPAN : 0) |
	       (event_is_proven_sum(event) ? EVENT_PROVEN_SUM : 0) |
	       (event->object.identity.kind ? EVENT_IDENTITY : 0) |
	       (event->serves && writer->view.start.has_chains ? EVENT_SERVES : 0) |
	       (event->in_request && writer->view.start.has_chains ? EVENT_IN_REQUEST : 0) |
	       (event->timed_out ? EVENT_TIMED_OUT : 0) |
	       (event->needs_holder ? EVENT_NEEDS_HOLDER : 0);
}

static void put_context(struct buffer *body, const struct context *context)
{
	size_t i;

	PUT(body, context->known);
	for (i = 0; i < OFFCPU_NR_CONTEXTS; i++)
		if (context->known >> i & 1)
			PUT(body, context->values[i]);
}

static void put_socket_end(struct buffer *body, const struct socket_end *end)
{
	uint64_t halves[2];

	memcpy(halves, end->address, sizeof(halves));
	PUT(body, be64toh(halves[0]), be64toh(halves[1]), end->port);
}

static void put_identity(struct buffer *body, const struct identity *identity)
{
	PUT(body, identity->kind);
	if (identity->kind == IDENTITY_INODE) {
		PUT(body, identity->inode.device, identity->inode.number);
	} else if (identity->kind == IDENTITY_ENDS) {
		put_socket_end(body, &identity->ends[0]);
		put_socket_end(body, &identity->ends[1]);
	} else {
		PUT(body, identity->address);
	}
}

static void put_optional(struct writer *writer, const struct event *event, uint64_t flags)
{
	struct buffer *body = &writer->body;

	if (flags & EVENT_WAKER) {
		PUT(body, event->waker.kind, writer->time_ns - event->waker.time_ns);
		writer_put_task(writer, &event->waker.task);
	}
	if (flags & EVENT_WAKER_STACKS) {
		put_stack(writer, event->waker.kernel);
		put_stack(writer, event->waker.user);
	}
	if (flags & EVENT_PREEMPTOR)
		writer_put_task(writer, &event->preemptor);
	if (flags & EVENT_FUTEX)
		PUT(body, event->futex);
	if (flags & EVENT_AGE)
		PUT(body, event->age_ns);
	if (flags & EVENT_PARALLELISM)
		PUT(body, event->parallelism);
	if (flags & EVENT_CONTEXT) {
		put_context(body, &event->context[0]);
		put_context(body, &event->context[1]);
	}
	if (flags & EVENT_TRIMMED)
		PUT(body, event->trimmed_ns);
	if (flags & EVENT_ATTRIBUTES)
		put_attributes(writer, event);
	if (flags & EVENT_HOLDER)
		writer_put_task(writer, &event->holder);
	if (flags & EVENT_SENDER)
		writer_put_task(writer, &event->waker.sender);
	if (flags & EVENT_SPAN)
		PUT(body, event->sum.span_ns);
	if (flags & EVENT_PROVEN_SUM)
		PUT(body, event->sum.longest_sleep.before_end_ns, event->sum.longest_sleep.ns,
		    event->sum.longest_runq.before_end_ns, event->sum.longest_runq.ns);
	if (flags & EVENT_IDENTITY)
		put_identity(body, &event->object.identity);
}

static void put_host(struct writer *writer, const struct actor *actor)
{
	if (writer->host == actor->host)
		return;
	writer->host = actor->host;
	PUT(&writer->body, writer->host);
	writer_finish_record(writer, RECORD_BOOT);
}

/* Like lengths follow each other, so each is a difference, with its sign in the lowest bit. */
static void put_traffic(struct buffer *body, const struct traffic *traffic)
{
	const struct traffic_counts *counts = &traffic->counts;
	unsigned int last = 0, code;
	size_t i;

	PUT(body, traffic->ago_ns, counts->total_ns, counts->queued_ns, traffic->max_ns,
	    counts->opening, counts->irregular, counts->abandoned, counts->open, counts->missed,
	    counts->answered);
	for (i = 0; i < counts->answered; i++, last = code) {
		code = traffic->lengths[i];
		PUT(body, code >= last ? 2 * (code - last) : 2 * (last - code) - 1);
	}
	if (counts->overflows)
		PUT(body, counts->overflows);
}

/* Of a smooth request over loopback, TCP shows nothing that the analysis would use. */
static uint64_t flags_of_request(const struct request *request)
{
	const struct transport *transport = &request->transport;

	return (request->is_sent_alone ? REQUEST_SENT_ALONE : 0) |
	       (request->listener.is_peer || transport->address || transport->retransmits ||
				transport->blocked_us ?
			REQUEST_TRANSPORT :
			0) |
	       (transport->is_connect ? REQUEST_CONNECT : 0) |
	       (transport->is_resending ? REQUEST_RESENDING : 0);
}

static void put_transport(struct writer *writer, const struct transport *transport)
{
	writer_put_string(writer, &writer->body, transport->address);
	PUT(&writer->body, transport->key, transport->local_port, transport->retransmits,
	    transport->resent_us, transport->blocked_us, transport->sent_us, transport->ack_us,
	    transport->least_rtt_us);
}

static void put_request(struct writer *writer, const struct request *request)
{
	PUT(&writer->body, request->ago_ns, request->duration_ns, request->outcome,
	    request->read_ns, request->shared_ns - request->read_ns,
	    request->duration_ns - request->answer_ns, request->writer_pid, request->writer_tid);
	writer_put_string(writer, &writer->body, request->peer);
	if (request->peer)
		PUT(&writer->body, request->call_begin_ns,
		    request->duration_ns - request->call_end_ns, request->callee_pid,
		    request->callee_tid, request->is_callee_shared);
	if (flags_of_request(request) & REQUEST_TRANSPORT)
		put_transport(writer, &request->transport);
}

static void put_requests(struct writer *writer, const struct event *event, uint64_t step)
{
	const struct endpoint *endpoint = event_endpoint(event);
	bool is_traffic = event->kind == KIND_TRAFFIC;
	struct buffer *body = &writer->body;

	PUT(body,
	    (endpoint->is_peer ? ENDPOINT_PEER : 0) |
		    (endpoint->hides_queue ? ENDPOINT_HIDES_QUEUE : 0) |
		    (is_traffic && event->traffic->counts.overflows ? TRAFFIC_OVERFLOWS : 0) |
		    (is_traffic ? 0 : flags_of_request(event->request)),
	    step, endpoint->network);
	writer_put_string(writer, body, endpoint->name);
	writer_put_task(writer, &event->task);
	writer_put_string(writer, body, event->process);
	writer_put_string(writer, body, event->cgroup);
	if (is_traffic)
		put_traffic(body, event->traffic);
	else
		put_request(writer, event->request);
	if (count_attributes(event))
		put_attributes(writer, event);
	writer_finish_record(writer, is_traffic ? RECORD_TRAFFIC : RECORD_REQUEST);
}

/* No later time counts from this record's, so a reader may skip it. */
static void put_disk(struct writer *writer, const struct event *event, uint64_t step)
{
	const struct disk_turn *disk = event->disk;
	struct buffer *body = &writer->body;

	PUT(body, disk->flags, event->kernel_thread, step, disk->served_ns, disk->latency_ns);
	writer_put_string(writer, body, disk->name);
	writer_put_string(writer, body, disk->volumes);
	writer_put_task(writer, &event->task);
	writer_put_string(writer, body, event->process);
	writer_put_string(writer, body, event->cgroup);
	writer_put_string(writer, body, event->object.name);
	PUT(body, disk->load.requests, disk->load.bytes, disk->load.latency_ns, disk->load.busy_ns);
	writer_finish_record(writer, RECORD_DISK);
}

void writer_put_event(struct writer *writer, const struct event *event, uint64_t step)
{
	uint64_t flags = flags_of(writer, event);
	struct buffer *body = &writer->body;

	PUT(body, flags, step, event->cpu, event->state, event->duration_ns, event->weight_ns,
	    event->sleep_ns);
	writer_put_task(writer, &event->task);
	writer_put_string(writer, body, event->process);
	writer_put_string(writer, body, event->syscall);
	writer_put_string(writer, body, event->cgroup);
	put_stack(writer, event->kernel);
	put_stack(writer, event->user);
	put_optional(writer, event, flags);
}

static void raw_event(struct view *view, const struct event *event)
{
	static const enum chain_role roles[] = {
		[KIND_WAITING] = ROLE_STATE,   [KIND_RUNNING] = ROLE_STATE,
		[KIND_INSTANT] = ROLE_INSTANT, [KIND_BIRTH] = ROLE_BIRTH,
		[KIND_EXEC] = ROLE_EXEC,
	};
	struct writer *writer = (struct writer *)view;
	uint64_t step = max_u64(event->time_ns, writer->time_ns) - writer->time_ns;
	struct buffer *body = &writer->body;
	enum record_type type;

	put_host(writer, event->actor);
	writer_bound_tables(writer);
	if (event->kind == KIND_DISK) {
		put_disk(writer, event, step);
		return;
	}
	writer->time_ns += step;
	if (event_is_of_requests(event)) {
		put_requests(writer, event, step);
		return;
	}
	type = event->kind == KIND_TASKS  ? RECORD_TASKS :
	       event_is_for_chains(event) ? RECORD_CHAIN_EVENT :
					    RECORD_EVENT;
	/* A reader that skips requests and tasks, or all events for chains, must still get the others' times right. */
	if (type == RECORD_CHAIN_EVENT) {
		PUT(body, roles[event->kind], event->kind == KIND_RUNNING ? event->ran_on_ns : 0);
		step = writer->time_ns - writer->chain_time_ns;
		writer->chain_time_ns = writer->time_ns;
	} else if (type == RECORD_EVENT) {
		step = writer->time_ns - writer->plain_time_ns;
		writer->chain_time_ns = writer->plain_time_ns = writer->time_ns;
	}
	writer_put_event(writer, event, step);
	writer_finish_record(writer, type);
	if (writer->unchecked > CHECK_EVERY)
		put_check(writer);
}

static void raw_thread(struct view *view, const struct thread_totals *thread)
{
	const struct offcpu_totals *totals = &thread->totals;
	struct writer *writer = (struct writer *)view;

	put_host(writer, thread->actor);
	writer_bound_tables(writer);
	PUT(&writer->body, thread->kernel_thread ? THREAD_KERNEL : 0);
	writer_put_task(writer, &thread->task);
	PUT(&writer->body, totals->oncpu_ns, totals->sleep_ns, totals->runq_ns, totals->filtered_ns,
	    totals->dropped_ns, totals->lost_ns, totals->waits);
	writer_finish_record(writer, RECORD_THREAD);
}

static void put_gaps(struct writer *writer, const struct profile_end *end)
{
	const struct profile *profile = writer->view.profile;
	uint64_t begin_ns = profile->start.time_ns, ns;
	size_t i;

	for (i = 0; i < profile->nr_gaps; i++) {
		ns = span_overlap(profile->gaps[i],
				  (struct span){ begin_ns, begin_ns + end->duration_ns });
		if (!ns)
			continue;
		PUT(&writer->body, profile->gaps[i].begin_ns - begin_ns, ns);
		writer_finish_record(writer, RECORD_GAP);
	}
}

static void raw_end(struct view *view, const struct profile_end *end)
{
	struct writer *writer = (struct writer *)view;

	put_gaps(writer, end);
	PUT(&writer->body,
	    (end->cut_short ? END_CUT_SHORT : 0) | (end->over_rate ? END_OVER_RATE : 0) |
		    (end->interrupted ? END_INTERRUPTED : 0) | (end->kept_rare ? END_KEPT_RARE : 0),
	    end->duration_ns, end->lost, end->lost_ns, end->lost_samples, end->threshold_ns,
	    end->max_threshold_ns, end->untracked_threads);
	if (end->reordered)
		PUT(&writer->body, end->reordered);
	writer_finish_record(writer, RECORD_END);
	put_check(writer);
}

static void raw_deinit(struct view *view)
{
	forget_tables((struct writer *)view);
	buffer_deinit(&((struct writer *)view)->body);
}

const struct view_type raw_view = {
	.name = "raw",
	.extension = ".offcpu",
	.help = "a recording for -i; FILE.offcpu.gz is compressed",
	.streamed = true,
	.binary = true,
	.whole_file = true,
	.unfiltered = true,
	.size = sizeof(struct writer),
	.start = raw_start,
	.event = raw_event,
	.thread = raw_thread,
	.end = raw_end,
	.deinit = raw_deinit,
};
