/* SPDX-License-Identifier: GPL-2.0 */
/* The wait queue of all readers. */
#ifndef OFFCPU_CORE_READERS_H
#define OFFCPU_CORE_READERS_H

#include <linux/wait.h>

extern wait_queue_head_t readers_queue;

void readers_init(void);
void readers_deinit(void);

/* Any context. */
void readers_wake(void);

#endif
