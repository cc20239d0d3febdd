/* SPDX-License-Identifier: GPL-2.0 */
/* Carries batches from the thread that drains to the one that unwinds and writes. */
#ifndef SOURCE_LIVE_QUEUE_H
#define SOURCE_LIVE_QUEUE_H

#include <pthread.h>

#include "source/merge.h"

struct queue {
	pthread_mutex_t lock;
	pthread_cond_t filled;
	struct batch *first;
	struct batch *last;
	size_t bytes;
	bool closed;
};

#define QUEUE_INIT                                                                    \
	{                                                                             \
		.lock = PTHREAD_MUTEX_INITIALIZER, .filled = PTHREAD_COND_INITIALIZER \
	}

/* A push never fails or blocks. The drainer checks first, and pauses while the queue is full. */
bool queue_is_full(struct queue *queue);
void queue_push(struct queue *queue, struct batch *batch);
void queue_close(struct queue *queue);
/* Waits. NULL once the queue is closed and empty. */
struct batch *queue_pop(struct queue *queue);

#endif
