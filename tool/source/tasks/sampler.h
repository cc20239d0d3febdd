/* SPDX-License-Identifier: GPL-2.0 */
/* Reads the tasks of every runtime now and then, within a budget of CPU, and adds like ones up. */
#ifndef SOURCE_TASKS_SAMPLER_H
#define SOURCE_TASKS_SAMPLER_H

#include "model/profile.h"
#include "source/tasks/objects.h"
#include "symbolize/runtime/runtimes.h"

/* What like tasks share. Its bytes are a key. */
struct task_likeness {
	struct stack *stack;
	struct task_object object;
	char reason[MAX_TASK_REASON];
	uint64_t since_ns; /* of a young wait that may hold a request up; else 0 */
	uint32_t inner_tid;
	uint16_t state; /* enum task_state */
	uint16_t in_request;
};

/* The waiting of like tasks in the @span_ns before @time_ns. It has a reference to its stack. */
struct task_sample {
	struct task_likeness like;
	uint64_t time_ns, span_ns, weight_ns;
	uint64_t oldest_ns; /* when the oldest of the waits that still last was first seen */
	const char *language;
	uint32_t pid;
	char comm[OFFCPU_COMM_SIZE];
};

/* A zeroed one has read nothing. */
struct task_sampler {
	struct map processes; /* by PID */
	uint64_t due_ns;
	struct task_sample *queue; /* in time order, from index first on */
	size_t first, count;
};

/* After each round. @profile is the time of the profile, and has an end only in its last round. */
void task_sampler_read(struct task_sampler *sampler, struct runtimes *runtimes,
		       struct span profile);
/* The next sample, if it is not later than @time_ns. It lasts until the next call, and the caller puts its stack. */
const struct task_sample *task_sampler_take(struct task_sampler *sampler, uint64_t time_ns);
void task_sampler_deinit(struct task_sampler *sampler);

#endif
