// SPDX-License-Identifier: GPL-2.0
/* One JSON object a line. */
#include <stdlib.h>

#include "analysis/digest/digest.h"
#include "model/result.h"
#include "view/json_contention.h"
#include "view/json_writer.h"
#include "view/stack_cache.h"

static void open_line(struct buffer *out, const char *type)
{
	buffer_add_string(out, "{");
	add_string(out, "type", type);
}

static void add_named_object(struct buffer *out, const char *name, const char *device)
{
	if (!name)
		return;
	open_object(out, "object");
	add_string(out, "name", name);
	add_string(out, "device", device);
	close_object(out);
}

static void add_task(struct buffer *out, const struct task *task)
{
	add_number(out, "pid", task->pid);
	add_number(out, "tid", task->tid);
	add_string(out, "comm", task->comm);
}

static void add_other_task(struct buffer *out, const char *key, const struct task *task)
{
	if (!task->comm)
		return;
	open_object(out, key);
	add_task(out, task);
	close_object(out);
}

static void add_frames(struct buffer *out, const struct stack *stack)
{
	const struct frame *frame;

	buffer_add_string(out, "[");
	for (frame = stack->frames; frame < stack->frames + stack->count; frame++) {
		buffer_add_string(out, frame == stack->frames ? "{" : ",{");
		add_string(out, "name", frame->name);
		add_string(out, "dso", frame->dso);
		add_address(out, "addr", frame->address);
		if (frame->language)
			add_string(out, "lang", language_name(frame->language));
		if (frame->file)
			add_string(out, "file", frame->file);
		if (frame->file && (frame->line || !frame->language))
			add_number(out, "line", frame->line);
		add_flag(out, "inlined", frame->inlined);
		close_object(out);
	}
	buffer_add_string(out, "]");
}

static void add_stack(struct view *view, const char *key, const struct stack *stack)
{
	add_key(&view->out, key);
	add_rendered(view, stack, add_frames);
}

static void add_waker(struct view *view, const struct waker *waker)
{
	struct buffer *out = &view->out;

	open_object(out, "waker");
	add_string(out, "kind", waker_kind_name(waker->kind));
	if (waker->kind == OFFCPU_WAKER_TASK)
		add_task(out, &waker->task);
	add_other_task(out, "sender", &waker->sender);
	if (waker->kernel) {
		add_flag(out, "truncated", waker->kernel->truncation || waker->user->truncation);
		add_stack(view, "kernel", waker->kernel);
		add_stack(view, "user", waker->user);
	}
	close_object(out);
}

static void add_host(struct buffer *out, const struct host *host)
{
	open_line(out, "host");
	add_string(out, "host", host->name);
	if (host->is_aligned) {
		add_key(out, "clock_ahead_ns");
		buffer_printf(out, "%lld", (long long)host->ahead_ns);
	}
	buffer_add_string(out, "}\n");
}

static void json_start(struct view *view, const struct profile_start *start)
{
	struct buffer *out = &view->out;
	size_t i;

	open_line(out, "start");
	add_number(out, "time_ns", start->time_ns);
	add_number(out, "realtime_ns", start->realtime_ns);
	add_string(out, "host", start->host);
	add_string(out, "kernel", start->kernel);
	add_string(out, "user_walk", start->user_walk);
	add_flag(out, "reduced", start->is_reduced);
	if (start->labels.count) {
		open_object(out, "labels");
		for (i = 0; i < start->labels.count; i++)
			add_string(out, start->labels.items[i].key, start->labels.items[i].value);
		close_object(out);
	}
	buffer_add_string(out, "}\n");
	for (i = 0; i < start->nr_hosts; i++)
		add_host(out, &start->hosts[i]);
}

static void add_context(struct buffer *out, const char *key, const struct context *context)
{
	uint32_t value;
	size_t i;

	if (!context->known)
		return;
	open_object(out, key);
	for (i = 0; i < OFFCPU_NR_CONTEXTS; i++) {
		value = context->values[i];
		if (!(context->known >> i & 1))
			continue;
		add_number(out, context_specs[i].key,
			   context_specs[i].in_hundredths ? value / 100 : value);
		if (context_specs[i].in_hundredths)
			buffer_printf(out, ".%02u", value % 100);
	}
	close_object(out);
}

static void add_longest(struct buffer *out, const char *key, const struct event *sum,
			const struct longest *longest)
{
	if (!longest->ns)
		return;
	open_object(out, key);
	add_number(out, "time_ns", event_end_ns(sum) - longest->before_end_ns);
	add_number(out, "duration_ns", longest->ns);
	close_object(out);
}

static void add_sum(struct buffer *out, const struct event *sum)
{
	add_number(out, "span_ns", sum->sum.span_ns);
	add_flag(out, "proven", sum->sum.is_proven);
	add_longest(out, "longest_sleep", sum, &sum->sum.longest_sleep);
	add_longest(out, "longest_runq", sum, &sum->sum.longest_runq);
}

static void add_wait(struct view *view, const struct event *event)
{
	struct buffer *out = &view->out;

	add_string(out, "state", state_name(event->state));
	if (event->trimmed_ns)
		add_number(out, "end_ns", event_end_ns(event));
	add_number(out, "duration_ns", event->duration_ns);
	add_number(out, "weight_ns", event->weight_ns);
	add_number(out, "sleep_ns", event->sleep_ns);
	add_number(out, "runq_ns", event->weight_ns - event->sleep_ns);
	add_bool(out, "sampled", event->sampled);
	if (event->kind == KIND_SUM)
		add_sum(out, event);
	add_bool(out, "open", event_is_open(event));
	add_flag(out, "open_start", event->open_start);
	add_flag(out, "open_end", event->open_end);
	if (event->age_ns)
		add_number(out, "age_ns", event->age_ns);
	if (event->weight_ns > event->sleep_ns)
		add_string(out, "runq_cause", event->runq_cause);
	if (event->futex)
		add_address(out, "futex", event->futex);
	if (event->has_waker)
		add_waker(view, &event->waker);
	add_other_task(out, "preempted_by", &event->preemptor);
	add_other_task(out, "holder", &event->holder);
	if (event->context[0].known || event->context[1].known) {
		open_object(out, "context");
		add_context(out, "out", &event->context[0]);
		add_context(out, "in", &event->context[1]);
		close_object(out);
	}
}

/*
 * The attributes whose keys are "OBJECT.KEY" lie together in their table.
 * Only keys that start with @prefix are added.
 */
static void add_attributes(struct view *view, struct share share, const char *prefix)
{
	const char *key, *value, *dot, *open = NULL;
	struct buffer *out = &view->out;
	size_t id;

	for (id = 0; id < NR_ATTRIBUTES; id++) {
		key = attributes[id].json;
		value = key && starts_with(key, prefix) ?
				attribute_get(id, view->profile, &share).string :
				NULL;
		if (!value)
			continue;
		dot = strchr(key, '.');
		if (open && (!dot || strncmp(open, key, dot + 1 - key) != 0)) {
			close_object(out);
			open = NULL;
		}
		if (dot && !open) {
			buffer_printf(out, ",\"%.*s\":{", (int)(dot - key), key);
			open = key;
		}
		add_string(out, dot ? dot + 1 : key, value);
	}
	if (open)
		close_object(out);
}

static void json_event(struct view *view, const struct event *event)
{
	struct buffer *out = &view->out;

	open_line(out, event_is_on_cpu(event) ? "cpu" : "wait");
	add_number(out, "time_ns", event->time_ns);
	add_task(out, &event->task);
	add_string(out, "host", event->host);
	add_number(out, "cpu", event->cpu);
	if (event_is_on_cpu(event))
		add_number(out, "weight_ns", event->weight_ns);
	else
		add_wait(view, event);
	if (event->kind == KIND_SAMPLE && event->parallelism)
		add_number(out, "parallelism", event->parallelism);
	add_attributes(view, event_whole(event), "");
	add_string(out, "process", event->process != event->task.comm ? event->process : NULL);
	add_bool(out, "truncated", event->kernel->truncation || event->user->truncation);
	add_stack(view, "kernel", event->kernel);
	add_stack(view, "user", event->user);
	buffer_add_string(out, "}\n");
}

static void json_thread(struct view *view, const struct thread_totals *thread)
{
	const struct offcpu_totals *totals = &thread->totals;
	struct buffer *out = &view->out;

	open_line(out, "thread");
	add_task(out, &thread->task);
	add_string(out, "host", profile_host(&view->start, thread->actor));
	add_number(out, "traced_ns", totals->traced_ns);
	add_number(out, "oncpu_ns", totals->oncpu_ns);
	add_number(out, "sleep_ns", totals->sleep_ns);
	add_number(out, "runq_ns", totals->runq_ns);
	add_number(out, "filtered_ns", totals->filtered_ns);
	add_number(out, "dropped_ns", totals->dropped_ns);
	add_number(out, "lost_ns", totals->lost_ns);
	add_number(out, "waits", totals->waits);
	buffer_add_string(out, "}\n");
}

static void add_deadlock(struct view *view, const struct deadlock *deadlock)
{
	struct buffer *out = &view->out;
	const struct event *wait;
	size_t i;

	open_line(out, "deadlock");
	add_key(out, "threads");
	for (i = 0; i < deadlock->count; i++) {
		wait = deadlock->waits[i];
		buffer_add_string(out, i ? ",{" : "[{");
		add_task(out, &wait->task);
		add_string(out, "host", wait->host);
		add_attributes(view, event_whole(wait), "object.");
		add_stack(view, "kernel", wait->kernel);
		add_stack(view, "user", wait->user);
		close_object(out);
	}
	buffer_add_string(out, "]}\n");
}

static void add_location(struct buffer *out, const struct event *event)
{
	add_string(out, "host", event->host);
	add_string(out, "container", event->container);
	if (event->inner_pid)
		add_number(out, "container_pid", strtoul(event->inner_pid, NULL, 10));
}

static void add_link(struct view *view, const struct link *link)
{
	const struct event *event = link->share.event;
	struct buffer *out = &view->out;

	add_task(out, &event->task);
	add_string(out, "process", event->process != event->task.comm ? event->process : NULL);
	add_location(out, event);
	add_flag(out, "kernel_thread", event->kernel_thread);
	add_string(out, "lang", event->language);
	add_string(out, "cause", link->share.cause);
	add_string(out, "reason", link->unknown);
	add_attributes(view, link->share, "object.");
	add_attributes(view, link->share, "relation");
	add_attributes(view, link->share, "note");
	add_attributes(view, link->share, "network");
	add_other_task(out, "preempted_by", &event->preemptor);
	add_json_contention(out, link->contention);
	add_flag(out, "truncated", event->kernel->truncation || event->user->truncation);
	add_stack(view, "kernel", event->kernel);
	add_stack(view, "user", event->user);
}

/* @waited_ns has a time for each link, or is NULL. */
static void add_links(struct view *view, const struct chain *chain, const uint64_t *waited_ns)
{
	struct buffer *out = &view->out;
	size_t i;

	add_key(out, "links");
	buffer_add_string(out, "[");
	for (i = 0; chain && i < chain->count; i++) {
		buffer_add_string(out, i ? ",{" : "{");
		add_link(view, chain->links[i]);
		if (waited_ns && waited_ns[i])
			add_number(out, "waited_ns", waited_ns[i]);
		close_object(out);
	}
	buffer_add_string(out, "]");
}

static void add_chain(struct view *view, const struct chain *chain)
{
	struct buffer *out = &view->out;

	open_line(out, "chain");
	add_number(out, "weight_ns", chain->weight_ns);
	add_number(out, "instants", chain->instants);
	add_links(view, chain, NULL);
	buffer_add_string(out, "}\n");
}

static void add_finding(struct view *view, const struct finding *finding)
{
	struct buffer *out = &view->out;

	open_line(out, "finding");
	add_string(out, "kind", finding->kind);
	add_string(out, "text", finding->text);
	add_number(out, "lost_ns", finding->lost_ns);
	add_string(out, "certainty", certainty_names[finding->certainty]);
	add_string(out, "listener", finding->service ? finding->service->endpoint.name : NULL);
	if (finding->nr_recordings) {
		add_number(out, "time_ns", finding->span.end_ns);
		add_number(out, "duration_ns", finding->span.end_ns - finding->span.begin_ns);
		add_number(out, "intervals", finding->nr_recordings);
		add_string(out, "host", finding->victim ? finding->victim->host : NULL);
	}
	add_links(view, finding->chain, finding->waited_ns);
	buffer_add_string(out, "}\n");
}

static void add_service(struct buffer *out, const struct service *service)
{
	const struct traffic_counts *counts = &service->counts;
	bool is_peer = service->endpoint.is_peer, is_timed = service_is_request_and_answer(service);

	open_line(out, is_peer ? "upstream" : "service");
	add_string(out, is_peer ? "peer" : "listener", service->endpoint.name);
	add_number(out, "pid", service->process.pid);
	add_string(out, "comm", service->process.comm);
	add_location(out, service->owner);
	add_bool(out, "request_and_answer", is_timed);
	add_number(out, "requests", counts->answered);
	add_number(out, "unanswered", service_unanswered(service));
	add_number(out, "irregular", counts->irregular);
	add_number(out, "missed", counts->missed);
	add_number(out, "opening", counts->opening);
	if (is_timed && counts->answered) {
		add_number(out, "p50_ns", service_percentile(service, 50));
		add_number(out, "p99_ns", service_percentile(service, 99));
		add_number(out, "max_ns", service->max_ns);
	}
	if (is_timed)
		add_number(out, "total_ns", counts->total_ns);
	if (is_timed && !service->endpoint.hides_queue)
		add_number(out, "queued_ns", counts->queued_ns);
	if (counts->overflows)
		add_number(out, "overflows", counts->overflows);
	if (is_timed && service->network.recorded_ns) {
		add_number(out, "network_ns", service->network.by_side[SIDE_NETWORK]);
		add_number(out, "peer_ns", service->network.by_side[SIDE_PEER]);
		add_number(out, "unclear_ns", service->network.by_side[SIDE_UNCLEAR]);
	}
	if (service->network.least_rtt_ns)
		add_number(out, "least_rtt_ns", service->network.least_rtt_ns);
	if (is_timed && !is_peer) {
		add_number(out, "slow_ns", service->slow_ns);
		add_number(out, "slow", service->groups[GROUP_SLOW].count);
	}
	buffer_add_string(out, "}\n");
}

static void add_request(struct view *view, const struct service *service,
			const struct explained_request *request)
{
	const struct request_part *part;
	struct buffer *out = &view->out;

	open_line(out, "request");
	add_number(out, "time_ns", request->end_ns);
	add_string(out, "listener", service->endpoint.name);
	add_task(out, &request->task);
	add_string(out, "host", service->owner->host);
	add_number(out, "duration_ns", request->duration_ns);
	add_number(out, "queued_ns", request->queued_ns);
	add_bool(out, "open", request->outcome == REQUEST_OPEN);
	add_flag(out, "abandoned", request->outcome == REQUEST_ABANDONED);
	add_key(out, "chains");
	buffer_add_string(out, "[");
	for (part = request->parts; part < request->parts + request->nr_parts; part++) {
		buffer_add_string(out, part == request->parts ? "{" : ",{");
		add_number(out, "weight_ns", part->ns);
		add_string(out, "stage", stage_names[part->stage]);
		add_flag(out, "inferred", stage_is_inferred(part->stage));
		add_links(view, part->chain, NULL);
		close_object(out);
	}
	buffer_add_string(out, "]}\n");
}

static void add_services(struct view *view, const struct explanation *explanation)
{
	const struct explained_request **slow;
	size_t count, i, j;

	for (i = 0; i < explanation->nr_services; i++) {
		add_service(&view->out, explanation->services[i]);
		slow = service_slow_requests(explanation->services[i], &count);
		for (j = 0; j < count; j++)
			add_request(view, explanation->services[i], slow[j]);
		free(slow);
	}
}

static void add_step(struct buffer *out, const struct path_step *step)
{
	open_line(out, "step");
	add_number(out, "time_ns", step->end_ns);
	add_number(out, "duration_ns", step->duration_ns);
	add_task(out, &step->task);
	add_string(out, "command", step->command ?: step->task.comm);
	add_string(out, "cause", step->cause);
	add_named_object(out, step->object, step->device);
	buffer_add_string(out, "}\n");
}

static void add_task_place(struct view *view, const struct task_place *place)
{
	const struct event *event = place->event;
	struct buffer *out = &view->out;

	open_line(out, "task");
	add_number(out, "pid", event->task.pid);
	add_string(out, "comm", event->process);
	add_string(out, "host", event->host);
	add_string(out, "lang", event->language);
	add_number(out, "weight_ns", place->weight_ns);
	add_number(out, "count", (uint64_t)(place->last.count + 0.5));
	add_string(out, "cause", place->cause);
	add_string(out, "reason", event->note);
	add_attributes(view, (struct share){ event, PART_SLEEP, place->cause }, "object.");
	add_flag(out, "truncated", event->user->truncation);
	add_stack(view, "user", event->user);
	buffer_add_string(out, "}\n");
}

static void add_explanation(struct view *view, const struct explanation *explanation)
{
	struct chain **chains = explanation_heaviest_first(explanation);
	size_t i;

	for (i = 0; i < view->profile->nr_findings; i++)
		add_finding(view, &view->profile->findings[i]);
	add_services(view, explanation);
	for (i = 0; i < explanation->nr_task_places; i++)
		add_task_place(view, &explanation->task_places[i]);
	for (i = 0; i < explanation->chains.count && chains[i]->weight_ns; i++)
		add_chain(view, chains[i]);
	for (i = 0; i < explanation->nr_steps; i++)
		add_step(&view->out, &explanation->steps[i]);
	free(chains);
}

static void add_long_wait(struct view *view, const struct long_wait *wait)
{
	struct buffer *out = &view->out;

	open_line(out, "long_wait");
	add_number(out, "time_ns", wait->begin_ns + wait->ns);
	add_task(out, &(struct task){ value_pid(wait->thread), value_tid(wait->thread),
				      wait->thread.string });
	add_number(out, "duration_ns", wait->ns);
	add_flag(out, "open_start", wait->open_start);
	add_flag(out, "open_end", wait->open_end);
	add_string(out, "cause", wait->cause);
	add_named_object(out, wait->object, wait->device);
	add_string(out, "place", wait->place);
	add_number(out, "chain_ns", wait->main.weight_ns);
	add_links(view, wait->main.chain, NULL);
	buffer_add_string(out, "}\n");
}

static void add_total(struct buffer *out, const struct cause_total *total)
{
	open_line(out, "total");
	add_string(out, "process", total->program);
	add_string(out, "cause", total->cause);
	add_flag(out, "dormant", total->is_dormant);
	add_number(out, "weight_ns", total->ns);
	buffer_add_string(out, "}\n");
}

/* What a reduced profile has in place of its waits. */
static void add_results(struct view *view)
{
	const struct profile *profile = view->profile;
	size_t i;

	for (i = 0; i < profile->digest->nr_longest; i++)
		add_long_wait(view, &profile->digest->longest[i]);
	for (i = 0; i < profile->nr_totals; i++)
		add_total(&view->out, profile->totals[i]);
}

static void json_end(struct view *view, const struct profile_end *end)
{
	struct buffer *out = &view->out;
	size_t i;

	for (i = 0; i < view->profile->nr_hangs; i++)
		if (view->profile->hangs[i].deadlock.count)
			add_deadlock(view, &view->profile->hangs[i].deadlock);
	if (view->start.has_chains)
		add_explanation(view, view->profile->explanation);
	if (view->start.is_reduced)
		add_results(view);
	open_line(out, "summary");
	add_number(out, "duration_ns", end->duration_ns);
	if (profile_unrecorded_ns(view->profile))
		add_number(out, "unrecorded_ns", profile_unrecorded_ns(view->profile));
	add_number(out, "records", end->records);
	add_number(out, "lost", end->lost);
	add_number(out, "lost_ns", end->lost_ns);
	add_number(out, "threshold_ns", end->threshold_ns);
	add_number(out, "max_threshold_ns", end->max_threshold_ns);
	add_number(out, "untracked_threads", end->untracked_threads);
	if (view->start.period_ns)
		add_number(out, "lost_samples", end->lost_samples);
	if (end->reordered)
		add_number(out, "reordered", end->reordered);
	add_flag(out, "cut_short", end->cut_short);
	buffer_add_string(out, "}\n");
}

const struct view_type json_view = {
	.name = "json",
	.extension = ".jsonl",
	.help = "one object a line, streamed",
	.streamed = true,
	.shows_reduced = true,
	.size = sizeof(struct rendering_view),
	.start = json_start,
	.event = json_event,
	.thread = json_thread,
	.end = json_end,
	.deinit = rendering_view_deinit,
};
