/* SPDX-License-Identifier: GPL-2.0 */
/* Names what a task waits on. */
#ifndef SOURCE_TASKS_OBJECTS_H
#define SOURCE_TASKS_OBJECTS_H

#include "source/holders/tcp_table.h"
#include "symbolize/runtime/runtime.h"

struct task_object {
	char name[64]; /* or empty */
	const char *kind;
	const char *evidence; /* the wait's own, or else what its socket shows */
};

/* To set one up, zero it and set its runtime and binaries. */
struct task_objects {
	const struct runtime *runtime;
	struct binaries *binaries;
	struct tcp_tables tables; /* read at most once in each reading */
	struct map sockets; /* by inode */
};

void task_object_find(struct task_objects *objects, const struct task_wait *wait,
		      struct task_object *object);
void task_objects_end_reading(struct task_objects *objects);
void task_objects_deinit(struct task_objects *objects);

#endif
