// SPDX-License-Identifier: GPL-2.0
/* Joins the stages that make events out of records. */
#include <stdlib.h>
#include <string.h>

#include "source/object/requests.h"
#include "source/pipeline.h"
#include "symbolize/name/syscall.h"

#define KERNEL_NAMES_NS (10 * NS_PER_S)
/* From when a CPU is announced until perf reports what is executed on it. */
#define UNREPORTED_NS (1500 * NS_PER_MS)

struct wakeup {
	uint64_t time_ns;
	struct stack *kernel;
	struct stack *user;
};

static void release_wakeup(struct wakeup *wakeup)
{
	stack_put(wakeup->kernel);
	stack_put(wakeup->user);
}

static void take_wakeup(struct pipeline *pipeline, const struct decoded *record)
{
	struct wakeup *wakeup = map_get(&pipeline->wakeups, &record->wakeup->tid, sizeof(uint32_t),
					sizeof(*wakeup), NULL);
	enum kernel_stack_kind kind = KERNEL_WAKING;

	if (record->wakeup->kind == OFFCPU_WAKER_SOFTIRQ)
		kind = KERNEL_WAKING_IN_SOFTIRQ;
	else if (record->wakeup->kind == OFFCPU_WAKER_HARDIRQ)
		kind = KERNEL_WAKING_IN_HARDIRQ;
	release_wakeup(wakeup);
	wakeup->time_ns = record->header->time_ns;
	wakeup->kernel = stack_get(kernel_stack(&pipeline->kernel, &record->kernel, kind));
	wakeup->user = stack_get(user_stack(&pipeline->user, record));
}

static void describe_waker(struct pipeline *pipeline, struct event *event,
			   const struct offcpu_waker *raw)
{
	const struct wakeup *wakeup = map_find(&pipeline->wakeups, &event->task.tid,
					       sizeof(uint32_t));

	event->has_waker = true;
	event->waker.kind = raw->kind <= OFFCPU_WAKER_HARDIRQ ? raw->kind : OFFCPU_WAKER_UNKNOWN;
	event->waker.time_ns = min_u64(raw->time_ns, event->time_ns);
	task_from_record(&event->waker.task, &raw->task);
	if (wakeup && wakeup->time_ns == raw->time_ns) {
		event->waker.kernel = wakeup->kernel;
		event->waker.user = wakeup->user;
	}
}

static void describe_context(struct event *event, const struct decoded *record)
{
	const struct offcpu_context *entry;
	struct context *context;
	size_t i;

	for (i = 0; i < record->nr_context; i++) {
		entry = &record->context[i];
		if (entry->id >= OFFCPU_NR_CONTEXTS)
			continue;
		context = &event->context[!!entry->at_switch_in];
		context->known |= 1U << entry->id;
		context->values[entry->id] = entry->value;
	}
}

static inline void describe_length(struct event *event, const struct offcpu_wait *wait)
{
	event->state = wait->state;
	event->duration_ns = wait->duration_ns;
	event->kind = wait->flags & OFFCPU_WAIT_FOR_CHAINS ? KIND_WAITING :
		      wait->flags & OFFCPU_WAIT_OVERDUE	   ? KIND_OVERDUE :
							     KIND_WAIT;
	event->weight_ns = event->kind == KIND_WAIT ? wait->weight_ns : wait->duration_ns;
	event->sleep_ns = scale(event->weight_ns, wait->sleep_ns, wait->duration_ns);
	event->sampled = wait->flags & OFFCPU_WAIT_SAMPLED;
	event->open_start = wait->flags & OFFCPU_WAIT_OPEN_START;
	event->open_end = wait->flags & OFFCPU_WAIT_OPEN_END;
	event->serves = wait->flags & OFFCPU_WAIT_SERVES;
	event->in_request = wait->flags & OFFCPU_WAIT_IN_REQUEST;
}

static void describe_wait(struct pipeline *pipeline, struct event *event,
			  const struct decoded *record)
{
	describe_length(event, record->wait);
	event->age_ns = record->age_ns ? *record->age_ns : 0;
	/* The futex of these two is their first argument. Others take a list. */
	if (record->syscall && starts_with(event->syscall, "futex") &&
	    (!event->syscall[strlen("futex")] || ends_with(event->syscall, "_time64")))
		event->futex = record->syscall->arg0;
	if (record->waker)
		describe_waker(pipeline, event, record->waker);
	if (record->sender)
		task_from_record(&event->waker.sender, record->sender);
	if (record->preemptor)
		task_from_record(&event->preemptor, record->preemptor);
	describe_context(event, record);
	objects_describe(&pipeline->objects, event, record);
}

/* A virtual CPU can be held up between a switch and its record. Time never goes back. */
static uint64_t time_of(struct pipeline *pipeline, const struct offcpu_record *header)
{
	pipeline->reordered += header->time_ns < pipeline->time_ns;
	pipeline->time_ns = max_u64(pipeline->time_ns, header->time_ns);
	return pipeline->time_ns;
}

static const struct actor *actor_of(struct pipeline *pipeline, const struct offcpu_record *header)
{
	return actors_get(&pipeline->objects.profile->actors, 0, header->task.tid);
}

/* After the event has its user stack. */
static void describe_by_runtime(struct pipeline *pipeline, struct event *event,
				const struct decoded *record)
{
	const char *lock = user_stacks_find_lock(&pipeline->user, event, record);

	if (lock) {
		event->object.kind = intern("lock");
		event->object.name = profile_object_name(pipeline->objects.profile, lock);
	}
	user_stacks_name_thread(&pipeline->user, &event->task);
	user_stacks_name_thread(&pipeline->user, &event->waker.task);
	user_stacks_name_thread(&pipeline->user, &event->waker.sender);
	user_stacks_name_thread(&pipeline->user, &event->holder);
	user_stacks_name_thread(&pipeline->user, &event->preemptor);
}

static void take_event(struct pipeline *pipeline, const struct decoded *record)
{
	const struct offcpu_record *header = record->header;
	struct event event = {
		.cpu = header->cpu,
		.kernel_thread = header->flags & OFFCPU_RECORD_KERNEL_THREAD,
		.actor = actor_of(pipeline, header),
		.syscall = record->syscall ? syscall_name(record->syscall) : NULL,
	};

	event.time_ns = time_of(pipeline, header);
	task_from_record(&event.task, &header->task);
	event.process = record->process ? intern_comm(record->process) : event.task.comm;
	event.kernel = kernel_stack(&pipeline->kernel, &record->kernel,
				    event_is_on_cpu(&event) ? KERNEL_RUNNING : KERNEL_WAITED);
	if (record->sample) {
		event.kind = KIND_SAMPLE;
		event.weight_ns = record->sample->weight_ns;
		event.parallelism = record->sample->parallelism;
	} else if (record->running) {
		event.kind = KIND_RUNNING;
		event.ran_on_ns =
			min_u64(max_u64(record->running->until_ns, event.time_ns) - event.time_ns,
				UINT32_MAX);
	} else {
		describe_wait(pipeline, &event, record);
	}
	cgroups_describe(&pipeline->cgroups, &event, record->cgroup ? *record->cgroup : 0);
	surroundings_describe(&pipeline->surroundings, &event);
	event.user = user_stack(&pipeline->user, record);
	if (pipeline->user.runtimes.count)
		describe_by_runtime(pipeline, &event, record);
	pipeline->records += event.kind != KIND_OVERDUE;
	pipeline->sink->event(pipeline->sink, &event);
	if (record->wait && record->template)
		templates_add(&pipeline->templates, &event, record, &pipeline->user);
}

/* Returns whether the record is one that can be dropped. */
static bool drop(struct pipeline *pipeline, const struct decoded *record)
{
	const struct offcpu_wait *wait = record->repeat ? &record->repeat->wait : record->wait;
	uint64_t weight_ns = record->sum ? record->sum->sleep_ns + record->sum->runq_ns :
			     wait	 ? wait->weight_ns :
					   0;

	pipeline->dropped.lost += !!weight_ns;
	pipeline->dropped.lost_ns += weight_ns;
	pipeline->dropped.lost_samples += !!record->sample;
	if (weight_ns)
		*(uint64_t *)map_get(&pipeline->dropped_ns, &record->header->task.tid,
				     sizeof(uint32_t), sizeof(uint64_t), NULL) += weight_ns;
	return !record->totals;
}

static bool is_aborting(const struct pipeline *pipeline)
{
	return pipeline->is_aborting && pipeline->is_aborting();
}

/* Passes on a copy of a template's event, for waits that ended by @last_ns. */
static void pass_like(struct pipeline *pipeline, struct wait_template *template,
		      struct event *event, uint64_t last_ns)
{
	event->user = template_user_stack(template, &pipeline->user, last_ns,
					  !is_aborting(pipeline));
	if (event->user == template->event->user)
		event->kept_causes = &template->causes;
	pipeline->records++;
	pipeline->sink->event(pipeline->sink, event);
	stack_put(event->user);
}

static void take_repeat(struct pipeline *pipeline, const struct decoded *record,
			struct wait_template *template)
{
	struct decoded whole;
	struct event event;

	if (!template->has_frames && !template_is_current(template, &pipeline->processes)) {
		template_expand(template, record, &whole);
		take_event(pipeline, &whole);
		return;
	}
	event = *template->event;
	event.time_ns = time_of(pipeline, record->header);
	event.cpu = record->header->cpu;
	describe_length(&event, &record->repeat->wait);
	event.waker.time_ns = event.has_waker ? min_u64(record->repeat->woken_ns, event.time_ns) :
						0;
	cgroups_describe(&pipeline->cgroups, &event, template->cgroup);
	surroundings_describe(&pipeline->surroundings, &event);
	template->event->cgroup = event.cgroup;
	pass_like(pipeline, template, &event, event.time_ns);
}

/* The bounds are for a broken record. */
static struct longest longest_within(const struct event *sum, uint64_t most_ns, uint64_t ns,
				     uint64_t end_ns)
{
	uint64_t before_ns = min_u64(event_end_ns(sum) - end_ns, sum->sum.span_ns);

	return (struct longest){ min_u64(min_u64(ns, most_ns), sum->sum.span_ns - before_ns),
				 before_ns };
}

/* No limit of a cgroup applies: a sum has only sleeps in state S, and short run-queue waits. */
static void take_sum(struct pipeline *pipeline, const struct decoded *record,
		     struct wait_template *template)
{
	const struct offcpu_longest *longest = record->longest;
	const struct offcpu_sum *sum = record->sum;
	struct event event = *template->event;
	uint64_t last_ns;

	event.time_ns = time_of(pipeline, record->header);
	event.cpu = record->header->cpu;
	last_ns = min_u64(sum->last_ns, event.time_ns);
	event.trimmed_ns = event.time_ns - last_ns;
	event.sum.span_ns = last_ns - min_u64(sum->first_ns, last_ns - !!last_ns);
	event.weight_ns = sum->sleep_ns + sum->runq_ns;
	event.sleep_ns = sum->sleep_ns;
	event.duration_ns = min_u64(event.weight_ns / (sum->count ?: 1), event.sum.span_ns);
	event.waker.time_ns = last_ns;
	event.sampled = event.sum.is_proven = true;
	event.open_start = event.open_end = event.throttled = false;
	event.cpu_limit = event.memory_limit = NULL;
	event.conditions = (struct conditions){ NULL };
	event.kind = KIND_SUM;
	event.sum.longest_sleep = longest_within(&event, sum->sleep_ns, longest->sleep_ns,
						 longest->sleep_end_ns);
	event.sum.longest_runq = longest_within(&event, sum->runq_ns, longest->runq_ns,
						longest->runq_end_ns);
	pass_like(pipeline, template, &event, last_ns);
}

/* A sum is taken even during an abort: that is quick, and it may hold all of its thread's waits. */
static void take_repeat_or_sum(struct pipeline *pipeline, const struct decoded *record)
{
	struct wait_template *template =
		templates_find(&pipeline->templates, record->header->task.tid,
			       record->sum ? record->sum->site : record->repeat->original);

	if (!template || (record->repeat && is_aborting(pipeline)))
		drop(pipeline, record);
	else if (record->sum)
		take_sum(pipeline, record, template);
	else
		take_repeat(pipeline, record, template);
}

/* The arguments, with a space between each two. */
static const char *command_of(struct pipeline *pipeline, const struct decoded *record)
{
	char text[OFFCPU_MAX_COMMAND_SIZE + sizeof("...")] = "";
	size_t size = min_u64(record->command_size, OFFCPU_MAX_COMMAND_SIZE), i;

	for (i = 0; i < size; i++)
		text[i] = record->command[i] ?: i + 1 < size ? ' ' : '\0';
	if (size && text[size - 1])
		memcpy(text + size, "...", sizeof("..."));
	return profile_object_name(pipeline->objects.profile, text);
}

/* An instant, a birth or an exec. */
static void take_marker(struct pipeline *pipeline, const struct decoded *record)
{
	struct event event = { .time_ns = time_of(pipeline, record->header),
			       .actor = actor_of(pipeline, record->header),
			       .kernel_thread = record->header->flags & OFFCPU_RECORD_KERNEL_THREAD,
			       .kernel = &empty_stack,
			       .user = &empty_stack,
			       .sampled = true };

	task_from_record(&event.task, &record->header->task);
	event.process = event.task.comm;
	if (record->instant) {
		event.kind = KIND_INSTANT;
		event.weight_ns = min_u64(record->instant->period_ns, OFFCPU_MAX_INSTANT_PERIOD_NS);
	} else if (record->parent) {
		event.kind = KIND_BIRTH;
		event.has_waker = true;
		event.waker = (struct waker){ OFFCPU_WAKER_TASK, event.time_ns };
		task_from_record(&event.waker.task, record->parent);
	} else {
		event.kind = KIND_EXEC;
		event.command = command_of(pipeline, record);
	}
	pipeline->sink->event(pipeline->sink, &event);
}

/* The module writes these a while after the requests, so their order among the other records means nothing. */
static void take_requests(struct pipeline *pipeline, const struct decoded *record)
{
	struct event event = { .time_ns = max_u64(pipeline->time_ns, record->header->time_ns),
			       .actor = actor_of(pipeline, record->header),
			       .kernel = &empty_stack,
			       .user = &empty_stack,
			       .sampled = true };
	struct profile *profile = pipeline->objects.profile;
	struct traffic traffic;
	struct request request;

	pipeline->time_ns = event.time_ns;
	task_from_record(&event.task, &record->header->task);
	event.process = record->process ? intern_comm(record->process) : event.task.comm;
	if (event.task.pid)
		cgroups_describe(&pipeline->cgroups, &event, record->cgroup ? *record->cgroup : 0);
	if (record->traffic) {
		traffic_from_record(&traffic, profile, record, event.time_ns);
		event.kind = KIND_TRAFFIC;
		event.traffic = &traffic;
		overflows_note_traffic(&pipeline->surroundings.overflows, &event);
	} else {
		request_from_record(&request, profile, record, event.time_ns);
		event.kind = KIND_REQUEST;
		event.request = &request;
	}
	pipeline->sink->event(pipeline->sink, &event);
}

static void take_disk(struct pipeline *pipeline, const struct decoded *record)
{
	struct event event = { .kind = KIND_DISK,
			       .time_ns = time_of(pipeline, record->header),
			       .actor = actor_of(pipeline, record->header),
			       .kernel_thread = record->header->flags & OFFCPU_RECORD_KERNEL_THREAD,
			       .kernel = &empty_stack,
			       .user = &empty_stack,
			       .sampled = true };
	struct disk_turn turn;

	task_from_record(&event.task, &record->header->task);
	event.process = record->process ? intern_comm(record->process) : event.task.comm;
	if (event.task.pid)
		cgroups_describe(&pipeline->cgroups, &event, record->cgroup ? *record->cgroup : 0);
	disks_describe(&pipeline->surroundings.disks, pipeline->objects.profile, &event, &turn,
		       record->disk);
	pipeline->sink->event(pipeline->sink, &event);
}

static void take_totals(struct pipeline *pipeline, const struct decoded *record)
{
	struct thread_totals thread = {
		.actor = actor_of(pipeline, record->header),
		.kernel_thread = record->header->flags & OFFCPU_RECORD_KERNEL_THREAD,
		.totals = *record->totals,
	};
	uint64_t *dropped_ns = map_find(&pipeline->dropped_ns, &record->header->task.tid,
					sizeof(uint32_t));
	struct wakeup *wakeup;

	task_from_record(&thread.task, &record->header->task);
	user_stacks_name_thread(&pipeline->user, &thread.task);
	if (dropped_ns) {
		thread.totals.lost_ns += *dropped_ns;
		map_remove(&pipeline->dropped_ns, dropped_ns);
	}
	wakeup = map_find(&pipeline->wakeups, &thread.task.tid, sizeof(uint32_t));
	if (wakeup) {
		release_wakeup(wakeup);
		map_remove(&pipeline->wakeups, wakeup);
	}
	templates_forget_thread(&pipeline->templates, thread.task.tid, record->header->time_ns);
	objects_forget_thread(&pipeline->objects, thread.task.tid);
	if (pipeline->outer_tids.count)
		map_clear(&pipeline->outer_tids);
	pipeline->sink->thread(pipeline->sink, &thread);
}

/* Asking /proc is dear. The answer holds until a thread exits, whose ID another could get. */
static uint32_t outer_tid_of(struct pipeline *pipeline, uint32_t pid, uint32_t inner_tid)
{
	const uint32_t key[] = { pid, inner_tid };
	uint32_t *tid = map_get(&pipeline->outer_tids, key, sizeof(key), sizeof(*tid), NULL);

	*tid = *tid ?: procfs_find_thread(pid, inner_tid);
	return *tid;
}

static void take_task_sample(struct pipeline *pipeline, const struct task_sample *sample)
{
	const struct task_likeness *like = &sample->like;
	struct profile *profile = pipeline->objects.profile;
	bool is_runnable = like->state == TASK_RUNNABLE;
	struct event event = { KIND_TASKS,
			       .time_ns = max_u64(pipeline->time_ns, sample->time_ns),
			       .actor = actors_get(&profile->actors, 0, sample->pid),
			       .task = { sample->pid, sample->pid, intern_comm(sample->comm) },
			       .weight_ns = sample->weight_ns,
			       .kernel = &empty_stack,
			       .user = like->stack,
			       .state = is_runnable ? OFFCPU_STATE_R : OFFCPU_STATE_S,
			       .duration_ns = sample->span_ns,
			       .sleep_ns = is_runnable ? 0 : sample->weight_ns,
			       .age_ns = sample->time_ns - sample->oldest_ns,
			       .sampled = true,
			       .in_request = like->in_request,
			       .evidence = like->object.evidence ? intern(like->object.evidence) :
								   NULL,
			       .note = *like->reason ? intern_name(like->reason) : NULL,
			       .language = intern(sample->language) };

	pipeline->time_ns = event.time_ns;
	event.process = event.task.comm;
	if (like->object.kind)
		event.object = (struct object){ profile_object_name(profile, like->object.name),
						intern(like->object.kind) };
	if (like->state == TASK_IN_THREAD)
		event.holder = (struct task){ sample->pid,
					      outer_tid_of(pipeline, sample->pid, like->inner_tid),
					      event.process };
	cgroups_describe(&pipeline->cgroups, &event, 0);
	pipeline->sink->event(pipeline->sink, &event);
	stack_put(like->stack);
}

/* Tasks are read now, while the records are of a moment ago. So their samples wait for their turn. */
static void take_task_samples(struct pipeline *pipeline, uint64_t time_ns)
{
	const struct task_sample *sample;

	while (pipeline->tasks.count && (sample = task_sampler_take(&pipeline->tasks, time_ns)))
		take_task_sample(pipeline, sample);
}

static void on_record(void *context, const void *bytes, size_t size)
{
	struct pipeline *pipeline = context;
	struct decoded record;

	if (!decode(&record, bytes, size) || (record.sum && !record.longest)) {
		pipeline->broken = true;
		return;
	}
	take_task_samples(pipeline, record.header->time_ns);
	if (record.repeat || record.sum)
		take_repeat_or_sum(pipeline, &record);
	else if (record.traffic || record.request)
		take_requests(pipeline, &record);
	else if (is_aborting(pipeline) && drop(pipeline, &record))
		return;
	else if (record.wait || record.sample || record.running)
		take_event(pipeline, &record);
	else if (record.instant || record.parent || record.command)
		take_marker(pipeline, &record);
	else if (record.disk)
		take_disk(pipeline, &record);
	else if (record.wakeup)
		take_wakeup(pipeline, &record);
	else if (record.totals)
		take_totals(pipeline, &record);
}

static void on_sideband(void *context, const void *bytes, size_t size)
{
	struct pipeline *pipeline = context;

	if (is_aborting(pipeline))
		return;
	processes_apply(&pipeline->processes, bytes, size);
	members_apply(&pipeline->cgroups.members, bytes, size);
}

struct pipeline *pipeline_create(const struct pipeline_config *config, struct profile *profile,
				 struct sink *sink)
{
	struct pipeline *pipeline = xzalloc(sizeof(*pipeline));

	pipeline->sink = sink;
	pipeline->merge.on_record = on_record;
	pipeline->merge.on_sideband = on_sideband;
	pipeline->merge.context = pipeline;
	user_stacks_init(&pipeline->user, &pipeline->processes, config->use_unwind_tables);
	pipeline->processes.binaries.options = config->images;
	pipeline->kernel.symbols = config->kernel;
	objects_init(&pipeline->objects, profile, &pipeline->processes);
	return pipeline;
}

void pipeline_destroy(struct pipeline *pipeline)
{
	struct wakeup *wakeup;
	size_t position = 0;

	if (!pipeline)
		return;
	while ((wakeup = map_next(&pipeline->wakeups, &position)))
		release_wakeup(wakeup);
	map_clear(&pipeline->wakeups);
	map_clear(&pipeline->dropped_ns);
	map_clear(&pipeline->outer_tids);
	templates_deinit(&pipeline->templates);
	task_sampler_deinit(&pipeline->tasks);
	objects_deinit(&pipeline->objects);
	surroundings_deinit(&pipeline->surroundings);
	cgroups_deinit(&pipeline->cgroups);
	merge_deinit(&pipeline->merge);
	processes_deinit(&pipeline->processes);
	user_stacks_deinit(&pipeline->user);
	kernel_names_deinit(&pipeline->kernel);
	free(pipeline);
}

int pipeline_feed(struct pipeline *pipeline, struct batch *batch)
{
	const struct profile_start *start = &pipeline->objects.profile->start;
	struct span profile = { start->time_ns,
				batch->is_last ? batch->status.end_ns : UINT64_MAX };
	uint64_t complete_ns = batch->complete_ns, end_ns = batch->status.end_ns;

	if (batch->status.cpu_starts > pipeline->cpu_starts)
		pipeline->processes.unreported_until_ns = min_u64(complete_ns, INT64_MAX) +
							  UNREPORTED_NS;
	pipeline->cpu_starts = batch->status.cpu_starts;
	pipeline->user.round++;
	if (pipeline->time_ns > start->time_ns)
		overflows_poll(&pipeline->surroundings.overflows, pipeline->objects.profile,
			       pipeline->sink, pipeline->time_ns);
	if (merge_add(&pipeline->merge, batch))
		return -1;
	if (pipeline->broken)
		return fail("the module gave a broken record; please report this as a bug");
	user_stacks_prepare(&pipeline->user);
	if (start->has_chains && !is_aborting(pipeline) && (!end_ns || end_ns == profile.end_ns))
		task_sampler_read(&pipeline->tasks, &pipeline->user.runtimes, profile);
	take_task_samples(pipeline, min_u64(complete_ns, profile.end_ns));
	processes_remove_exited(&pipeline->processes, complete_ns);
	cgroups_poll(&pipeline->cgroups);
	if (complete_ns - pipeline->kernel_named_ns > KERNEL_NAMES_NS) {
		kernel_names_forget(&pipeline->kernel);
		pipeline->kernel_named_ns = complete_ns;
	}
	return 0;
}
