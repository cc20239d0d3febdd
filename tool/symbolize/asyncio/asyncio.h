/* SPDX-License-Identifier: GPL-2.0 */
/* The tasks of asyncio in one process, on CPython 3.8 and later. */
#ifndef SYMBOLIZE_ASYNCIO_ASYNCIO_H
#define SYMBOLIZE_ASYNCIO_ASYNCIO_H

#include "symbolize/asyncio/task_list.h"
#include "symbolize/runtime/task_wait.h"

/* To set one up, zero it and set its heap and its list. */
struct asyncio {
	struct python_heap heap;
	struct task_list list;
	uint32_t coroutine_at;
	struct map tasks; /* by address, as of the last reading */
	struct map stacks; /* by their frames */
};

bool asyncio_read(struct asyncio *asyncio, struct task_reading *reading);
/* Leaves it usable. */
void asyncio_deinit(struct asyncio *asyncio);

#endif
