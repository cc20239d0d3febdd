/* SPDX-License-Identifier: GPL-2.0 */
/* What a thread waited on. include/offcpu.h describes the fields. */
#ifndef OFFCPU_OBJECTS_OBJECTS_H
#define OFFCPU_OBJECTS_OBJECTS_H

#include "collector.h"

/* Returns NULL on failure. */
struct collector *objects_create(const struct trace *trace);
void objects_destroy(struct collector *collector);

/*
 * Starts a new collection with all that needs no lock. @task has waited in @state. It is the
 * current one, with interrupts off, or is held asleep by its pi_lock. @thread is its slot.
 */
void objects_begin(struct collector *collector, struct task_struct *task,
		   const struct thread *thread, u32 state);
/* The same for a wait that is open at the end. That one also gets the owner of a kernel lock. */
void objects_begin_sleeper(struct collector *collector, struct task_struct *task,
			   const struct thread *thread, u32 state);

/* The whole collection for the current thread, at a capture. On PREEMPT_RT it may wake a thread. */
void objects_capture(struct collector *collector, const struct wait *wait);

/*
 * The part of a finished collection that is compared to find repeats. Unused argument registers hold
 * garbage. So arguments are compared only in a call without descriptors, and only the four that futex() uses.
 */
static inline const u64 *objects_key(const struct collector *collector, u32 *size)
{
	u32 arguments_size = sizeof(struct offcpu_field) + sizeof(collector->arguments);

	if (collector->call == CALL_NONE) {
		*size = min_t(u32, collector->out.size, arguments_size - 2 * sizeof(u64));
		return collector->fields;
	}
	*size = collector->out.size - arguments_size;
	return collector->fields + arguments_size / sizeof(u64);
}

/*
 * Ends the collection for a sleeper, in process context and without its pi_lock. Returns false,
 * with nothing added, if the sleeper has run since objects_begin().
 */
bool objects_finish_sleeper(struct collector *collector);

#endif
