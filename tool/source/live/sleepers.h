/* SPDX-License-Identifier: GPL-2.0 */
/* Completes the waits of threads that were asleep when the trace ended, from their memory. */
#ifndef SOURCE_LIVE_SLEEPERS_H
#define SOURCE_LIVE_SLEEPERS_H

#include "source/holders/kernel_locks.h"
#include "source/live/device.h"

struct sleepers {
	const struct device *device;
	uint32_t stack_size;
	struct map hung; /* by PID: whether it is not to be asked again */
	struct holders holders;
	struct buffer woken; /* the records of threads that ran before they could be read */
	struct buffer
		queued; /* the records of waits for kernel locks, until all of them are known */
	struct lock_queues queues;
	struct map late; /* by TID: a copy of its OFFCPU_RECORD_LATE_WAIT */
};

void sleepers_init(struct sleepers *sleepers, struct device *device, uint32_t stack_size);
/*
 * Adds @records to @out, each with its stack, its descriptors and its holder where those can be read.
 * The wait of a thread that has run meanwhile, or that queues for a kernel lock, is held back for sleepers_take_late().
 */
void sleepers_complete(struct sleepers *sleepers, const struct buffer *records, struct buffer *out);
/*
 * At a trace's end, takes what the rings gave after each read(), and what that read() gave as @rest. In the
 * end it appends the waits that were held back to @ring_records, with the stacks that their threads sent.
 */
void sleepers_take_late(struct sleepers *sleepers, struct buffer *ring_records,
			const struct buffer *rest);
void sleepers_deinit(struct sleepers *sleepers);

#endif
