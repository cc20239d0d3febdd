// SPDX-License-Identifier: GPL-2.0
/* Perfetto's own format, with track events. Each name and each stack is written only once. */
#include <stdlib.h>

#include "model/chain_words.h"
#include "util/text.h"
#include "view/protobuf.h"
#include "view/slices.h"
#include "view/task_ids.h"
#include "view/view.h"

/* The numbers of fields and values in Perfetto's .proto files. */
enum {
	TRACE_PACKET = 1,
	PACKET_CLOCKS = 6,
	PACKET_TIMESTAMP = 8,
	PACKET_SEQUENCE = 10,
	PACKET_EVENT = 11,
	PACKET_INTERNED = 12,
	PACKET_FLAGS = 13,
	PACKET_TRACK = 60,
	FLAG_STATE_CLEARED = 1,
	FLAG_NEEDS_STATE = 2,
	CLOCKS_CLOCK = 1,
	CLOCK_FIELD_ID = 1,
	CLOCK_FIELD_TIME = 2,
	CLOCK_ID_REAL = 1,
	CLOCK_ID_TRACE = 6,
	TRACK_UUID = 1,
	TRACK_NAME = 2,
	TRACK_PROCESS = 3,
	TRACK_THREAD = 4,
	TRACK_PARENT = 5,
	TASK_PID = 1,
	TASK_TID = 2,
	THREAD_NAME = 5,
	PROCESS_NAME = 6,
	EVENT_CATEGORY = 3,
	EVENT_ARGUMENT = 4,
	EVENT_TYPE = 9,
	EVENT_NAME = 10,
	EVENT_TRACK = 11,
	EVENT_FLOW_START = 47,
	EVENT_FLOW_END = 48,
	TYPE_BEGIN = 1,
	TYPE_END = 2,
	TYPE_INSTANT = 3,
	ARGUMENT_NAME = 1,
	ARGUMENT_NUMBER = 3,
	ARGUMENT_STRING = 17,
	INTERNED_CATEGORY = 1,
	INTERNED_EVENT_NAME = 2,
	INTERNED_ARGUMENT_NAME = 3,
	INTERNED_STRING = 29,
	INTERNED_ID = 1,
	INTERNED_TEXT = 2,
};

#define TITLE_ID (INTERRUPTS_ID + 16)
#define WIRE_FIXED64 1
#define FIRST_LANE_UUID (1ULL << 40)

struct perfetto {
	struct view view;
	struct map tracks; /* of threads and processes, by PID and TID */
	struct map
		ids; /* of what has been interned, by its field and the address or ID of its text */
	struct buffer interned; /* for the next packet */
	struct buffer event;
	uint64_t flows;
	uint64_t lanes; /* the tracks of requests */
};

struct track {
	uint64_t uuid;
	const char *name;
	uint64_t busy_ns;
};

static void add_text(struct buffer *out, unsigned int field, const char *text)
{
	struct buffer plain = { 0 };

	add_plain(&plain, text, "");
	protobuf_message(out, field, &plain);
}

static void add_packet(struct perfetto *perfetto, struct buffer *packet, unsigned int field,
		       struct buffer *message)
{
	protobuf_number(packet, PACKET_SEQUENCE, 1);
	protobuf_message(packet, field, message);
	protobuf_message(&perfetto->view.out, TRACE_PACKET, packet);
}

/* 0 means that the caller must now give the text, to define_id(). */
static uint64_t *id_of(struct perfetto *perfetto, unsigned int field, uint64_t one, uint64_t other)
{
	const uint64_t key[] = { field, one, other };

	return map_get(&perfetto->ids, key, sizeof(key), sizeof(uint64_t), NULL);
}

static uint64_t define_id(struct perfetto *perfetto, unsigned int field, struct buffer *text)
{
	struct buffer entry = { 0 };

	protobuf_number(&entry, INTERNED_ID, perfetto->ids.count);
	protobuf_message(&entry, INTERNED_TEXT, text);
	protobuf_message(&perfetto->interned, field, &entry);
	return perfetto->ids.count;
}

/* @text must stay at its address. */
static uint64_t text_id(struct perfetto *perfetto, unsigned int field, const char *text)
{
	uint64_t *id = id_of(perfetto, field, (uintptr_t)text, 0);
	struct buffer plain = { 0 };

	if (!*id) {
		add_plain(&plain, text, "");
		*id = define_id(perfetto, field, &plain);
	}
	return *id;
}

static void add_frames(struct buffer *out, const struct stack *stack)
{
	const struct frame *frame;

	for (frame = stack->frames; frame < stack->frames + stack->count; frame++) {
		buffer_add_string(out, out->size ? "\n" : "");
		add_plain(out, frame->name, "");
		if (!frame->file)
			continue;
		buffer_add_string(out, " (");
		add_plain(out, frame->file, "");
		buffer_printf(out, ":%u)", frame->line);
	}
	if (stack->truncation)
		buffer_printf(out, "%s[truncated]", out->size ? "\n" : "");
}

static void add_argument(struct perfetto *perfetto, const char *name, unsigned int field,
			 uint64_t value)
{
	struct buffer argument = { 0 };

	protobuf_number(&argument, ARGUMENT_NAME, text_id(perfetto, INTERNED_ARGUMENT_NAME, name));
	/* Also a 0, which protobuf_number() would leave out. */
	buffer_add_uleb(&argument, field << 3);
	buffer_add_uleb(&argument, value);
	protobuf_message(&perfetto->event, EVENT_ARGUMENT, &argument);
}

static void add_string_argument(struct perfetto *perfetto, const char *name, const char *value)
{
	if (value)
		add_argument(perfetto, name, ARGUMENT_STRING,
			     text_id(perfetto, INTERNED_STRING, value));
}

/* A line for each frame, the leaf first. */
static void add_stack_argument(struct perfetto *perfetto, struct stack *kernel, struct stack *user)
{
	struct stack_store *store = &perfetto->view.profile->stacks;
	uint64_t *id = id_of(perfetto, INTERNED_STRING, stack_store_frames_id(store, kernel),
			     stack_store_frames_id(store, user));
	struct buffer text = { 0 };

	if (!*id) {
		add_frames(&text, kernel);
		add_frames(&text, user);
		*id = define_id(perfetto, INTERNED_STRING, &text);
	}
	add_argument(perfetto, "stack", ARGUMENT_STRING, *id);
}

static void name_event(struct perfetto *perfetto, const char *category, const char *name)
{
	protobuf_number(&perfetto->event, EVENT_CATEGORY,
			text_id(perfetto, INTERNED_CATEGORY, category));
	protobuf_number(&perfetto->event, EVENT_NAME, text_id(perfetto, INTERNED_EVENT_NAME, name));
}

static void add_flow(struct perfetto *perfetto, unsigned int field)
{
	buffer_add_uleb(&perfetto->event, field << 3 | WIRE_FIXED64);
	buffer_add(&perfetto->event, &perfetto->flows, sizeof(perfetto->flows));
}

static void finish_event(struct perfetto *perfetto, unsigned int type, uint64_t uuid,
			 uint64_t time_ns)
{
	struct buffer packet = { 0 };

	protobuf_number(&perfetto->event, EVENT_TYPE, type);
	protobuf_number(&perfetto->event, EVENT_TRACK, uuid);
	protobuf_number(&packet, PACKET_TIMESTAMP, max_u64(time_ns, 1));
	protobuf_number(&packet, PACKET_FLAGS, FLAG_NEEDS_STATE);
	if (perfetto->interned.size)
		protobuf_message(&packet, PACKET_INTERNED, &perfetto->interned);
	add_packet(perfetto, &packet, PACKET_EVENT, &perfetto->event);
}

/* A process has 0 for its @tid. */
static struct track *named_track(struct perfetto *perfetto, uint32_t pid, uint32_t tid,
				 const char *name)
{
	const uint32_t key[] = { pid, tid };
	struct track *track = map_get(&perfetto->tracks, key, sizeof(key), sizeof(*track), NULL);
	struct buffer task = { 0 }, descriptor = { 0 };

	if (track->name == name)
		return track;
	track->uuid = track->uuid ?: perfetto->tracks.count;
	track->name = name;
	protobuf_number(&task, TASK_PID, pid);
	protobuf_number(&task, TASK_TID, tid);
	add_text(&task, tid ? THREAD_NAME : PROCESS_NAME, name);
	protobuf_number(&descriptor, TRACK_UUID, track->uuid);
	protobuf_message(&descriptor, tid ? TRACK_THREAD : TRACK_PROCESS, &task);
	add_packet(perfetto, &(struct buffer){ 0 }, PACKET_TRACK, &descriptor);
	return track;
}

/* @process may be NULL. */
static struct track *track_of(struct perfetto *perfetto, const struct task *task,
			      const char *process)
{
	if (process)
		named_track(perfetto, task->pid, 0, process);
	return named_track(perfetto, task->pid, task->tid, task->comm);
}

static void add_wakeup(struct perfetto *perfetto, const struct waker *waker,
		       const struct slices *slices)
{
	const struct track *track = track_of(perfetto, &slices->waker, slices->waker_process);

	perfetto->flows++;
	name_event(perfetto, "wakeup", "wakeup");
	if (waker->kernel)
		add_stack_argument(perfetto, waker->kernel, waker->user);
	add_flow(perfetto, EVENT_FLOW_START);
	finish_event(perfetto, TYPE_INSTANT, track->uuid, slices->wakeup_ns);
}

static void describe_share(struct perfetto *perfetto, const struct share *share)
{
	const struct event *event = share->event;

	/* On a timeline, "cpu" would read as running. */
	name_event(perfetto, part_names[share->part],
		   strcmp(share->cause, CAUSE_CPU) != 0 ? share->cause : "waiting for a CPU");
	add_argument(perfetto, "weight_ns", ARGUMENT_NUMBER, share->weights[WEIGHT_TOTAL]);
	add_stack_argument(perfetto, event->kernel, event->user);
	add_string_argument(perfetto, "kind",
			    event->sampled	 ? "sampled" :
			    event_is_open(event) ? "open" :
						   NULL);
	if (share->part != PART_SLEEP) {
		add_argument(perfetto, "cpu", ARGUMENT_NUMBER, event->cpu);
		add_string_argument(perfetto, "preempted_by", event->preemptor.comm);
		return;
	}
	add_string_argument(perfetto, "state", state_name(event->state));
	add_string_argument(perfetto, "syscall", event->syscall);
	add_string_argument(perfetto, "object", event->object.name);
	add_string_argument(perfetto, "device", event->object.device);
	add_string_argument(perfetto, "holder", event->holder.comm);
}

static void perfetto_event(struct view *view, const struct event *given)
{
	const struct event apart = event_apart(given), *event = &apart;
	struct perfetto *perfetto = (struct perfetto *)view;
	struct track *track = track_of(perfetto, &event->task, event->process);
	struct slices slices;
	size_t i;

	slices_of(&slices, event, &track->busy_ns);
	if (slices.has_arrow)
		add_wakeup(perfetto, &event->waker, &slices);
	for (i = 0; i < slices.count; i++) {
		describe_share(perfetto, &slices.shares[i]);
		finish_event(perfetto, event_is_on_cpu(event) ? TYPE_INSTANT : TYPE_BEGIN,
			     track->uuid, slices.spans[i].begin_ns);
		/* On a slice's beginning, an arrow could end before it starts. */
		if (slices.has_arrow && i + 1 == slices.count)
			add_flow(perfetto, EVENT_FLOW_END);
		if (!event_is_on_cpu(event))
			finish_event(perfetto, TYPE_END, track->uuid, slices.spans[i].end_ns);
		perfetto->event.size = 0;
	}
}

static void add_clock(struct buffer *clocks, unsigned int id, uint64_t time_ns)
{
	struct buffer clock = { 0 };

	protobuf_number(&clock, CLOCK_FIELD_ID, id);
	protobuf_number(&clock, CLOCK_FIELD_TIME, time_ns);
	protobuf_message(clocks, CLOCKS_CLOCK, &clock);
}

static void perfetto_start(struct view *view, const struct profile_start *start)
{
	struct buffer clocks = { 0 }, packet = { 0 };

	add_clock(&clocks, CLOCK_ID_TRACE, start->time_ns);
	add_clock(&clocks, CLOCK_ID_REAL, start->realtime_ns);
	protobuf_number(&packet, PACKET_FLAGS, FLAG_STATE_CLEARED);
	add_packet((struct perfetto *)view, &packet, PACKET_CLOCKS, &clocks);
}

static void add_lane(struct perfetto *perfetto, const struct service *service)
{
	struct task process = task_apart(service->owner, &service->process);
	uint64_t parent = named_track(perfetto, process.pid, 0, process.comm)->uuid;
	char *name = xasprintf("slow requests on %s", service->endpoint.name);
	struct buffer descriptor = { 0 };

	protobuf_number(&descriptor, TRACK_UUID, FIRST_LANE_UUID + perfetto->lanes++);
	add_text(&descriptor, TRACK_NAME, name);
	protobuf_number(&descriptor, TRACK_PARENT, parent);
	add_packet(perfetto, &(struct buffer){ 0 }, PACKET_TRACK, &descriptor);
	free(name);
}

static void add_request(struct perfetto *perfetto, const struct explained_request *request,
			uint64_t uuid)
{
	const struct chain *chain = request->nr_parts ? request->parts->chain : NULL;
	struct buffer root = { 0 };

	name_event(perfetto, "request",
		   request->outcome == REQUEST_ANSWERED ? "request" : "unanswered request");
	add_argument(perfetto, "queued_ns", ARGUMENT_NUMBER, request->queued_ns);
	add_argument(perfetto, "tid", ARGUMENT_NUMBER, request->task.tid);
	if (chain) {
		add_link(&root, chain->links[chain_root(chain)], true);
		add_string_argument(perfetto, "mostly",
				    profile_object_name(perfetto->view.profile,
							buffer_string(&root)));
	}
	finish_event(perfetto, TYPE_BEGIN, uuid, request->end_ns - request->duration_ns);
	finish_event(perfetto, TYPE_END, uuid, request->end_ns);
	buffer_deinit(&root);
}

/* Slices of one track cannot overlap, so each request takes the first lane that is free. */
static void add_requests(struct perfetto *perfetto, const struct service *service)
{
	uint64_t first_uuid = FIRST_LANE_UUID + perfetto->lanes, *busy_ns = NULL;
	size_t count, nr_lanes = 0, lane, i;
	const struct explained_request **slow = service_slow_requests(service, &count);

	for (i = 0; i < count; i++) {
		for (lane = 0;
		     lane < nr_lanes && busy_ns[lane] > slow[i]->end_ns - slow[i]->duration_ns;)
			lane++;
		if (lane == nr_lanes) {
			*APPEND(busy_ns, nr_lanes) = 0;
			add_lane(perfetto, service);
		}
		busy_ns[lane] = slow[i]->end_ns;
		add_request(perfetto, slow[i], first_uuid + lane);
	}
	free(busy_ns);
	free(slow);
}

/* The name of a process shows the host, the time of day and the labels. Other tracks start folded. */
static void perfetto_end(struct view *view, const struct profile_end *end)
{
	struct perfetto *perfetto = (struct perfetto *)view;
	struct span window = profile_window(&view->start, end);
	struct buffer title = { 0 };
	uint64_t uuid;
	size_t i;

	for (i = 0; view->start.has_chains && i < view->profile->explanation->nr_services; i++)
		add_requests(perfetto, view->profile->explanation->services[i]);
	buffer_add_string(&title, "offcpu: ");
	add_title(&title, view, end);
	uuid = named_track(perfetto, TITLE_ID, 0, buffer_string(&title))->uuid;
	name_event(perfetto, "trace", buffer_string(&title));
	add_string_argument(perfetto, "kernel", view->start.kernel);
	add_argument(perfetto, "lost_ns", ARGUMENT_NUMBER, end->lost_ns);
	finish_event(perfetto, TYPE_BEGIN, uuid, window.begin_ns);
	finish_event(perfetto, TYPE_END, uuid, window.end_ns);
	buffer_deinit(&title);
}

static void perfetto_deinit(struct view *view)
{
	struct perfetto *perfetto = (struct perfetto *)view;

	map_clear(&perfetto->tracks);
	map_clear(&perfetto->ids);
	buffer_deinit(&perfetto->interned);
	buffer_deinit(&perfetto->event);
}

const struct view_type perfetto_view = {
	.name = "perfetto",
	.extension = ".pftrace",
	.help = "a timeline for Perfetto, with arrows from wakers",
	.streamed = true,
	.binary = true,
	.whole_file = true,
	.size = sizeof(struct perfetto),
	.start = perfetto_start,
	.event = perfetto_event,
	.end = perfetto_end,
	.deinit = perfetto_deinit,
};
