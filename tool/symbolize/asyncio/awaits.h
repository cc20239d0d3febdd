/* SPDX-License-Identifier: GPL-2.0 */
/* Follows one task of asyncio along its chain of awaits. */
#ifndef SYMBOLIZE_ASYNCIO_AWAITS_H
#define SYMBOLIZE_ASYNCIO_AWAITS_H

#include "symbolize/python/objects.h"

#define MAX_AWAITS 64

struct awaits {
	uint64_t hash; /* of the task's name and of its frames, with their variables */
	uint64_t future; /* that the task waits for, or 0 if it is ready to run */
	size_t count;
	struct await {
		uint64_t frame, code, position;
	} items[MAX_AWAITS]; /* the outermost first */
	uint64_t arguments[2]; /* of the innermost */
	bool is_cut;
};

/*
 * Returns false if the task runs, has ended or makes no sense. *@coroutine_at is where a task has its coroutine,
 * or 0 until this has found that out.
 */
bool awaits_read(struct awaits *awaits, const struct python_heap *heap, uint64_t task,
		 uint32_t *coroutine_at);

#endif
