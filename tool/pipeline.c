// SPDX-License-Identifier: GPL-2.0
/* Joins the stages that make events out of records. */
#include <stdlib.h>

#include "pipeline.h"

#define KERNEL_NAMES_NS (10 * NS_PER_S)

static void take_wait(struct pipeline *pipeline, const struct decoded *record)
{
	const struct offcpu_wait *wait = record->wait;
	struct event event = {
		.cpu = record->header->cpu,
		.state = wait->state,
		.duration_ns = wait->duration_ns,
		.weight_ns = wait->weight_ns,
		.sleep_ns = scale(wait->weight_ns, wait->sleep_ns, wait->duration_ns),
		.sampled = wait->flags & OFFCPU_WAIT_SAMPLED,
		.open_start = wait->flags & OFFCPU_WAIT_OPEN_START,
		.open_end = wait->flags & OFFCPU_WAIT_OPEN_END,
		.has_waker = record->waker,
	};

	/* A virtual CPU can be held up between a switch and its record. Time never goes back. */
	pipeline->time_ns = max_u64(pipeline->time_ns, record->header->time_ns);
	event.time_ns = pipeline->time_ns;
	task_from_record(&event.task, &record->header->task);
	if (record->waker) {
		if (record->waker->kind <= OFFCPU_WAKER_HARDIRQ)
			event.waker.kind = record->waker->kind;
		task_from_record(&event.waker.task, &record->waker->task);
	}
	if (record->preemptor)
		task_from_record(&event.preemptor, record->preemptor);
	event.kernel = kernel_stack(&pipeline->kernel, &record->kernel);
	event.user = user_stack(&pipeline->user, record);
	pipeline->records++;
	pipeline->sink->event(pipeline->sink, &event);
}

static void take_totals(struct pipeline *pipeline, const struct decoded *record)
{
	struct thread_totals thread = { .totals = *record->totals };

	task_from_record(&thread.task, &record->header->task);
	pipeline->sink->thread(pipeline->sink, &thread);
}

static void on_record(void *context, const void *bytes, size_t size)
{
	struct pipeline *pipeline = context;
	struct decoded record;

	if (!decode(&record, bytes, size))
		pipeline->broken = true;
	else if (record.wait)
		take_wait(pipeline, &record);
	else if (record.totals)
		take_totals(pipeline, &record);
}

static void on_sideband(void *context, const void *bytes, size_t size)
{
	struct pipeline *pipeline = context;

	processes_apply(&pipeline->processes, bytes, size);
}

struct pipeline *pipeline_create(struct sink *sink, bool use_tables)
{
	struct pipeline *pipeline = xzalloc(sizeof(*pipeline));

	pipeline->sink = sink;
	pipeline->merge.on_record = on_record;
	pipeline->merge.on_sideband = on_sideband;
	pipeline->merge.context = pipeline;
	user_stacks_init(&pipeline->user, &pipeline->processes, use_tables);
	return pipeline;
}

void pipeline_destroy(struct pipeline *pipeline)
{
	if (!pipeline)
		return;
	merge_deinit(&pipeline->merge);
	processes_deinit(&pipeline->processes);
	kernel_names_forget(&pipeline->kernel);
	free(pipeline);
}

int pipeline_feed(struct pipeline *pipeline, struct batch *batch)
{
	uint64_t complete_ns = batch->complete_ns;

	pipeline->user.round++;
	if (merge_add(&pipeline->merge, batch))
		return -1;
	if (pipeline->broken)
		return fail("the module gave a broken record; please report this as a bug");
	processes_sweep(&pipeline->processes, complete_ns);
	if (complete_ns - pipeline->kernel_named_ns > KERNEL_NAMES_NS) {
		kernel_names_forget(&pipeline->kernel);
		pipeline->kernel_named_ns = complete_ns;
	}
	return 0;
}
