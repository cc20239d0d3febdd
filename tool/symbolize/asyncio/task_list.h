/* SPDX-License-Identifier: GPL-2.0 */
/* Finds all tasks of asyncio in a running CPython. */
#ifndef SYMBOLIZE_ASYNCIO_TASK_LIST_H
#define SYMBOLIZE_ASYNCIO_TASK_LIST_H

#include "symbolize/python/objects.h"

/* To set one up, zero it and set its first member. */
struct task_list {
	uint64_t state; /* the address of _PyRuntime */
	uint64_t set; /* up to 3.13: of weak references to the tasks */
	uint32_t head_at,
		node_at; /* from 3.14: of the list in a thread's state, and of its node in a task */
	uint64_t searched_ns;
};

/* An array to free. Some members may be no tasks. */
uint64_t *task_list_read(struct task_list *list, const struct python_heap *heap, size_t *count);

#endif
