/* SPDX-License-Identifier: GPL-2.0 */
/* What the reader tells the running traces: the walks of interpreters' frames, and known stacks. */
#ifndef SOURCE_LIVE_FEEDBACK_H
#define SOURCE_LIVE_FEEDBACK_H

#include <pthread.h>

#include "offcpu.h"
#include "util/list.h"

/* The main thread finds these, and the drainer's thread starts and ends the traces. */
struct feedback {
	pthread_mutex_t lock;
	struct ids traces; /* descriptors */
	struct offcpu_walk walks[OFFCPU_MAX_WALKS]; /* a tag of 0 marks a free slot */
};

/* For struct walk_sink: @data is a struct feedback. */
void feedback_set_walk(void *data, const struct offcpu_walk *walk);
/* The same, for struct known_sink. */
int feedback_give_stack(void *data, const struct offcpu_known_stack *stack);
/* After a trace has started, and before it is closed. Both take NULL for no feedback. */
void feedback_add_trace(struct feedback *feedback, int fd);
void feedback_remove_trace(struct feedback *feedback, int fd);

#endif
