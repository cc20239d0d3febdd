/* SPDX-License-Identifier: GPL-2.0 */
/* What a runtime tells of the tasks that it schedules itself, such as goroutines. */
#ifndef SYMBOLIZE_RUNTIME_TASK_WAIT_H
#define SYMBOLIZE_RUNTIME_TASK_WAIT_H

#include "model/stack.h"
#include "symbolize/maps/binary.h"

#define MAX_TASK_REASON 40

enum task_state {
	TASK_WAITS,
	TASK_RUNNABLE, /* in its runtime's own run queue */
	TASK_IN_THREAD, /* in a system call, so its wait is that thread's */
	TASK_RACED, /* it waited, but moved on while it was being read */
};

/* One task at one reading. Its bytes serve as a key, so it has no padding. */
struct task_wait {
	struct stack *stack; /* lasts until the next reading */
	const char *reason; /* in the runtime's own words; lasts as long as the runtime */
	const char *evidence; /* an EVIDENCE_*, or NULL if its socket is to decide */
	const char *kind; /* of the thing at @address, such as "mutex"; or NULL */
	uint64_t address;
	uint64_t since_ns; /* the first reading that saw this very wait */
	int32_t fd; /* of its socket, or -1 */
	uint32_t inner_tid; /* of TASK_IN_THREAD */
	uint32_t state; /* enum task_state */
	uint32_t in_request; /* its stack shows that it handles one */
};

struct task_reading {
	struct binaries *binaries;
	uint64_t time_ns;
	void (*add)(struct task_reading *reading, const struct task_wait *wait);
};

#endif
