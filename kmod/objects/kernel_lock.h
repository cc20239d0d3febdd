/* SPDX-License-Identifier: GPL-2.0 */
/* Finds the owner of the kernel's mutex or rwsem that a sleeper waits for. */
#ifndef OFFCPU_OBJECTS_KERNEL_LOCK_H
#define OFFCPU_OBJECTS_KERNEL_LOCK_H

#include "collector.h"

/* collector->task is held asleep by its pi_lock. */
void kernel_lock_add(struct collector *collector);

#endif
