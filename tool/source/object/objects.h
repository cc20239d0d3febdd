/* SPDX-License-Identifier: GPL-2.0 */
/* Says what a wait was on, from its record. */
#ifndef SOURCE_OBJECT_OBJECTS_H
#define SOURCE_OBJECT_OBJECTS_H

#include "model/profile.h"
#include "model/record.h"
#include "source/object/mounts.h"

struct objects {
	struct profile *profile;
	struct processes *processes;
	struct mounts mounts;
	struct map rings; /* by TID: its bytes of block I/O at its last wait in io_uring */
	struct buffer name;
};

void objects_init(struct objects *objects, struct profile *profile, struct processes *processes);
void objects_deinit(struct objects *objects);

/* Sets the object, the evidence and the holder of a wait that has its times, its waker and its kernel stack. */
void objects_describe(struct objects *objects, struct event *event, const struct decoded *record);
void objects_forget_thread(struct objects *objects, uint32_t tid);

#endif
