/* SPDX-License-Identifier: GPL-2.0 */
/* What is left when a trace has been stopped. */
#ifndef OFFCPU_FINISH_H
#define OFFCPU_FINISH_H

#include "trace.h"

/* For one thread's records, without their objects. They take up to about 1,700 bytes. */
#define RECORDS_SIZE (OFFCPU_MIN_READ_SIZE / 2)

struct scratch {
	struct workspace space;
	u64 data[(RECORDS_SIZE + OFFCPU_MAX_OBJECTS_SIZE) / sizeof(u64)];
};

/* Returns whole records, and then 0. Called under trace->mutex. */
ssize_t finish_read(struct trace *trace, char __user *buffer, size_t size);

#endif
