// SPDX-License-Identifier: GPL-2.0
/* Drains in rounds. Each ends with a time up to which nothing more can come. */
#include <poll.h>

#include "live/drain.h"
#include "live/signals.h"
#include "live/sleepers.h"

#define ROUND_MS 100
#define PAUSE_MS 10
/* From a switch to its record is microseconds, unless a hypervisor steps in between. */
#define SLACK_NS (50 * NS_PER_MS)
/* The module learns of a CPU before it is online, and perf takes it only after. */
#define CPU_START_NS NS_PER_S

static int follow_hotplug(struct drain *drain, struct batch *batch)
{
	struct offcpu_status status;
	bool started;

	if (device_status(&drain->device, &status))
		return -1;
	started = status.cpu_starts != drain->cpu_starts;
	if (!started && (!drain->reopen_ns || now_ns() < drain->reopen_ns))
		return 0;
	drain->cpu_starts = status.cpu_starts;
	drain->reopen_ns = started ? now_ns() + CPU_START_NS : 0;
	perf_feed_reopen(&drain->perf, &batch->sideband);
	return device_map_rings(&drain->device);
}

/* Returns all that the rings hold, as complete to no later than @limit_ns. */
static struct batch *drain_round(struct drain *drain, uint64_t limit_ns)
{
	struct batch *batch = batch_create();

	batch->complete_ns = min_u64(now_ns() - SLACK_NS, limit_ns);
	drain->result |= follow_hotplug(drain, batch);
	device_drain(&drain->device, &batch->records);
	perf_feed_drain(&drain->perf, &batch->sideband);
	return batch;
}

static bool is_over(struct drain *drain)
{
	return drain->result || stop_is_requested() || now_ns() >= drain->deadline_ns ||
	       command_has_exited(&drain->command) || targets_are_gone(&drain->targets);
}

/* While the queue is full the rings fill too, so that all loss is counted in the kernel. */
static void run_until_over(struct drain *drain)
{
	struct pollfd sources[] = {
		{ .fd = drain->wakeup, .events = POLLIN },
		{ .fd = drain->device.fd, .events = POLLIN },
		{ .fd = drain->perf.ready, .events = POLLIN },
	};
	struct timespec timeout = { 0 };
	uint64_t now;
	bool paused;

	while (!is_over(drain)) {
		paused = queue_is_full(&drain->queue);
		if (!paused)
			queue_push(&drain->queue, drain_round(drain, UINT64_MAX));
		now = min_u64(now_ns(), drain->deadline_ns);
		timeout.tv_nsec = min_u64((paused ? PAUSE_MS : ROUND_MS) * NS_PER_MS,
					  drain->deadline_ns - now);
		if (ppoll(sources, paused ? 1 : ARRAY_SIZE(sources), &timeout, NULL) > 0 &&
		    sources[0].revents)
			signals_clear();
	}
}

/* This does not pause: sleepers would wake meanwhile, and what is left is bounded. */
static int finish(struct drain *drain)
{
	struct sleepers sleepers = { .stack_size = drain->stack_size };
	struct offcpu_status status;
	struct buffer rest = { 0 };
	struct batch *batch;
	int result;

	if (device_stop(&drain->device) || device_status(&drain->device, &status))
		return -1;
	do {
		result = device_read_rest(&drain->device, &rest);
		/* The rings come first, so that a thread's totals follow its last wait. */
		batch = drain_round(drain, status.end_ns);
		sleepers_complete(&sleepers, &rest, &batch->records);
		if (!rest.size)
			batch->complete_ns = UINT64_MAX;
		queue_push(&drain->queue, batch);
	} while (rest.size);
	buffer_deinit(&rest);
	sleepers_deinit(&sleepers);
	return result;
}

void *drain_run(void *data)
{
	struct drain *drain = data;

	run_until_over(drain);
	drain->result = finish(drain) ?: drain->result;
	queue_close(&drain->queue);
	return NULL;
}
