// SPDX-License-Identifier: GPL-2.0
/* Drains in rounds. Each ends with a time up to which nothing more can come. */
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/eventfd.h>
#include <sys/resource.h>

#include "source/live/drain.h"
#include "source/live/signals.h"
#include "source/live/sleepers.h"

#define ROUND_MS 100
#define POLLED_ROUND_MS 40
#define PAUSE_MS 10
/* From a switch to its record is microseconds, unless a hypervisor pauses the CPU. */
#define SLACK_NS (50 * NS_PER_MS)
/* The module learns of a CPU before it is online, and perf takes it only after. */
#define CPU_START_NS NS_PER_S
/* How long before its start an interval's trace is made, and the least that leaves time for it. */
#define LEAD_NS (500 * NS_PER_MS)
#define LEAST_LEAD_NS (100 * NS_PER_MS)
#define MOST_MISSES 6 /* each doubles both */
/* The time of day is stepped by more than this, and otherwise only slewed. */
#define CLOCK_STEP_NS NS_PER_S
#define RETRY_NS (5 * NS_PER_S)
#define PATIENCE_NS NS_PER_S

static bool has_next(const struct drain *drain)
{
	return drain->next.fd >= 0;
}

static int follow_hotplug(struct drain *drain, struct batch *batch)
{
	bool started = batch->status.cpu_starts != drain->cpu_starts;

	if (!started && (!drain->reopen_ns || now_ns() < drain->reopen_ns))
		return 0;
	drain->cpu_starts = batch->status.cpu_starts;
	drain->reopen_ns = started ? now_ns() + CPU_START_NS : 0;
	perf_feed_reopen(&drain->perf, &batch->sideband);
	if (has_next(drain) &&
	    (device_map_rings(&drain->next) || device_sample(&drain->next, drain->period_ns)))
		return -1;
	return device_map_rings(&drain->device) ?:
		       device_sample(&drain->device, batch->status.end_ns ? 0 : drain->period_ns);
}

/* Polls often enough to see an overdue sleep by 1.5 times the trigger's length. */
static int read_overdue(struct drain *drain, struct buffer *out)
{
	struct sleepers sleepers;
	struct buffer records = { 0 };
	int result;

	if (!drain->overdue_ns ||
	    now_ns() - drain->overdue_read_ns < min_u64(drain->overdue_ns / 2, NS_PER_S))
		return 0;
	drain->overdue_read_ns = now_ns();
	sleepers_init(&sleepers, &drain->device, drain->stack_size);
	/* The rings must not wait for thousands of sleepers. The next round goes on with them. */
	do {
		result = device_read_rest(&drain->device, &records);
		sleepers_complete(&sleepers, &records, out);
	} while (records.size >= OFFCPU_OBJECTS_READ_SIZE &&
		 now_ns() - drain->overdue_read_ns < SLACK_NS / 2);
	if (records.size >= OFFCPU_OBJECTS_READ_SIZE)
		drain->overdue_read_ns = 0;
	buffer_deinit(&records);
	sleepers_deinit(&sleepers);
	return result;
}

/* Returns all that the rings hold, as complete to no later than @limit_ns. */
static struct batch *drain_round(struct drain *drain, uint64_t limit_ns)
{
	struct batch *batch = batch_create();

	batch->complete_ns = min_u64(now_ns() - SLACK_NS, limit_ns);
	drain->result |= device_status(&drain->device, &batch->status) ?:
									 follow_hotplug(drain, batch);
	device_drain(&drain->device, &batch->records);
	perf_feed_drain(&drain->perf, &batch->sideband);
	return batch;
}

/* A last interval too short to be set up is joined to the one before. */
static void set_boundary(struct drain *drain, uint64_t boundary_ns)
{
	bool is_last = !drain->interval_ns || boundary_ns + LEAST_LEAD_NS >= drain->deadline_ns;

	drain->boundary_ns = is_last ? UINT64_MAX : boundary_ns;
}

void drain_schedule(struct drain *drain, uint64_t start_ns, uint64_t duration_ns)
{
	drain->deadline_ns = duration_ns ? start_ns + duration_ns : UINT64_MAX;
	set_boundary(drain, start_ns + drain->interval_ns);
}

/* Each interval has one offset from the time of day, so a step of that clock starts a new one. */
static bool clock_has_stepped(struct drain *drain)
{
	uint64_t offset_ns = clock_ns(CLOCK_REALTIME) - now_ns();
	bool has_stepped = drain->clock_offset_ns &&
			   (uint64_t)llabs((int64_t)(offset_ns - drain->clock_offset_ns)) >
				   CLOCK_STEP_NS;

	drain->clock_offset_ns = offset_ns;
	return has_stepped;
}

static void end_interval_if_asked(struct drain *drain)
{
	uint64_t soon_ns = now_ns() + 2 * (LEAST_LEAD_NS << drain->misses);

	if (clock_has_stepped(drain))
		request_new_interval();
	if (take_request_for_new_interval() && !has_next(drain) && soon_ns < drain->boundary_ns)
		set_boundary(drain, soon_ns);
}

/* A reader that was held up makes this interval longer, and still leaves no gap. */
static void prepare_next(struct drain *drain)
{
	uint64_t now = now_ns(), least_ns = LEAST_LEAD_NS << drain->misses, late_ns;
	char *problem;
	int result;

	if (has_next(drain) || now + (LEAD_NS << drain->misses) < drain->boundary_ns)
		return;
	if (now + least_ns > drain->boundary_ns) {
		late_ns = now + least_ns - drain->boundary_ns;
		set_boundary(drain, drain->boundary_ns + (late_ns / drain->interval_ns + 1) *
								 drain->interval_ns);
		return;
	}
	result = device_open(&drain->next) ?:
			 device_follow(&drain->next, &drain->device, drain->boundary_ns);
	result = result ?: device_sample(&drain->next, drain->period_ns);
	/* A machine that takes longer than the lead to start a trace would never end an interval. */
	if (result > 0)
		drain->misses += drain->misses < MOST_MISSES;
	else
		drain->misses -= drain->misses > 0;
	if (result)
		device_close(&drain->next);
	if (result >= 0)
		return;
	/* Only the new trace has failed, perhaps for a moment's lack of memory. */
	problem = failure_take();
	warn_later("an interval is made longer: %s", problem);
	free(problem);
	set_boundary(drain, drain->boundary_ns + min_u64(drain->interval_ns, RETRY_NS));
}

static bool is_over(struct drain *drain)
{
	return drain->result || stop_is_requested() || now_ns() >= drain->deadline_ns ||
	       command_has_exited(&drain->command) || targets_are_gone(&drain->targets);
}

/* Tasks are read after each round, which must not keep in step with a periodic program. */
static uint64_t about(uint64_t ns)
{
	return ns * 3 / 4 + (uint64_t)random() % (ns / 2);
}

/* While the queue is full the rings fill too, so that all loss is counted in the kernel. */
static void run_interval(struct drain *drain)
{
	struct pollfd sources[] = {
		{ .fd = drain->wakeup, .events = POLLIN },
		{ .fd = drain->device.fd, .events = POLLIN },
		{ .fd = drain->perf.ready, .events = POLLIN },
	};
	struct timespec timeout = { 0 };
	uint64_t end_ns = drain->deadline_ns;
	unsigned int round_ms = drain->is_polled ? POLLED_ROUND_MS : ROUND_MS;
	struct batch *batch;
	bool paused;

	while (!is_over(drain) && now_ns() < end_ns) {
		paused = queue_is_full(&drain->queue);
		if (!paused) {
			batch = drain_round(drain, has_next(drain) ? end_ns : UINT64_MAX);
			drain->result |= read_overdue(drain, &batch->records);
			queue_push(&drain->queue, batch);
			end_interval_if_asked(drain);
			prepare_next(drain);
		}
		end_ns = has_next(drain) ? drain->boundary_ns : drain->deadline_ns;
		timeout.tv_nsec = min_u64(paused ? PAUSE_MS * NS_PER_MS :
						   about(round_ms * NS_PER_MS),
					  end_ns - min_u64(now_ns(), end_ns));
		if (ppoll(sources, paused ? 1 : ARRAY_SIZE(sources), &timeout, NULL) > 0 &&
		    sources[0].revents)
			signals_clear();
	}
}

static void explain_delay(struct drain *drain, const char *reason)
{
	if (!stop_is_requested() || drain->has_explained)
		return;
	drain->stopped_ns = drain->stopped_ns ?: now_ns();
	drain->has_explained = now_ns() - drain->stopped_ns >= PATIENCE_NS;
	if (drain->has_explained && !abort_is_requested())
		fprintf(stderr,
			"offcpu-read: waiting %s. A second signal drops what is left, and ends the output in good order.\n",
			reason);
}

/* This does not pause: sleepers would wake meanwhile, and what is left is bounded. */
static int finish(struct drain *drain)
{
	struct sleepers sleepers;
	struct offcpu_status status;
	struct buffer rest = { 0 };
	struct batch *batch;
	int result;

	if (device_stop(&drain->device) || device_status(&drain->device, &status))
		return -1;
	if (status.end_ns < drain->boundary_ns)
		device_close(&drain->next);
	sleepers_init(&sleepers, &drain->device, drain->stack_size);
	do {
		result = device_read_rest(&drain->device, &rest);
		/* The rings come first, so that a thread's totals follow its last wait. */
		batch = drain_round(drain, status.end_ns);
		sleepers_take_late(&sleepers, &batch->records, &rest);
		if (abort_is_requested())
			buffer_add(&batch->records, rest.data, rest.size);
		else
			sleepers_complete(&sleepers, &rest, &batch->records);
		explain_delay(drain, "for the stacks of the threads that are asleep");
		batch->is_last = !rest.size && !result;
		/* The mappings that come after the end are the next interval's. */
		if (batch->is_last)
			batch->complete_ns = has_next(drain) ? status.end_ns : UINT64_MAX;
		queue_push(&drain->queue, batch);
	} while (rest.size);
	buffer_deinit(&rest);
	sleepers_deinit(&sleepers);
	return result;
}

void drain_set_consumed(struct drain *drain)
{
	__atomic_store_n(&drain->is_consumed, true, __ATOMIC_SEQ_CST);
	eventfd_write(drain->wakeup, 1);
}

/* Warns of a slow output from this thread, because a write may be blocking the main one. */
static void watch_consumer(struct drain *drain)
{
	struct pollfd wakeup = { .fd = drain->wakeup, .events = POLLIN };

	while (!__atomic_load_n(&drain->is_consumed, __ATOMIC_SEQ_CST)) {
		explain_delay(drain, "for the last records to be named and written");
		if (poll(&wakeup, 1, ROUND_MS) > 0)
			signals_clear();
	}
}

void *drain_run(void *data)
{
	struct drain *drain = data;

	/*
	 * Raises the priority of this thread alone. Otherwise hundreds of busy threads would outrun
	 * it.
	 */
	setpriority(PRIO_PROCESS, 0, -20);
	for (;;) {
		run_interval(drain);
		drain->result = finish(drain) ?: drain->result;
		if (drain->result || !has_next(drain))
			break;
		device_close(&drain->device);
		drain->device = drain->next;
		drain->next = (struct device){ .fd = -1 };
		drain->cpu_starts = 0;
		set_boundary(drain, drain->boundary_ns + drain->interval_ns);
	}
	queue_close(&drain->queue);
	watch_consumer(drain);
	return NULL;
}
