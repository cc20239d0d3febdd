/* SPDX-License-Identifier: GPL-2.0 */
/* The thread that empties the rings, and ends the trace on time whatever the output does. */
#ifndef LIVE_DRAIN_H
#define LIVE_DRAIN_H

#include "live/command.h"
#include "live/device.h"
#include "live/perf.h"
#include "live/queue.h"
#include "live/targets.h"

/* While the thread runs, others may use only the queue, and the device's ioctls. */
struct drain {
	struct device device;
	struct perf_feed perf;
	struct targets targets;
	struct command command;
	struct queue queue;
	int wakeup;
	uint64_t deadline_ns;
	uint32_t stack_size;
	uint32_t cpu_starts;
	uint64_t reopen_ns; /* when perf's events are next to be opened anew, or 0 */
	int result;
};

/* For pthread_create(). Closes the queue after the trace's last record. */
void *drain_run(void *drain);

#endif
