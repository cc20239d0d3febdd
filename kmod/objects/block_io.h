/* SPDX-License-Identifier: GPL-2.0 */
/* Tells whether a wakeup comes from the completion of a block device's request. */
#ifndef OFFCPU_OBJECTS_BLOCK_IO_H
#define OFFCPU_OBJECTS_BLOCK_IO_H

#include <linux/percpu.h>

#include "compat/compat.h"

/* Only a wait in io_uring needs this: every other call shows in its own stack what it waits for. */
#if defined(CONFIG_IO_URING) && defined(CONFIG_BLOCK) && \
	(defined(HAS_BLOCK_ERROR_INT) || defined(HAS_BLOCK_ERROR_STATUS))
#define USE_BLOCK_PROBE

/* The task that was current when this CPU last began to complete a request. Only compared. */
DECLARE_PER_CPU(const struct task_struct *, block_io_task);

/* Under the mutex of the scheduler's probes, and at the same times as those. */
int block_io_register(void);
void block_io_unregister(void);

bool block_io_check_request(void);

/* In the waker's context, with interrupts off. */
static __always_inline bool block_io_is_completing(void)
{
	return unlikely(__this_cpu_read(block_io_task) == current) && block_io_check_request();
}
#else
static inline int block_io_register(void)
{
	return 0;
}

static inline void block_io_unregister(void)
{
}

static inline bool block_io_is_completing(void)
{
	return false;
}
#endif

#endif
