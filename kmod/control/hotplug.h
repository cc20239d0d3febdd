/* SPDX-License-Identifier: GPL-2.0 */
/* CPU hotplug. */
#ifndef OFFCPU_CONTROL_HOTPLUG_H
#define OFFCPU_CONTROL_HOTPLUG_H

#include "core/trace.h"

int hotplug_init(void);
void hotplug_deinit(void);

/* A number that grows whenever a CPU comes online. Under trace->mutex. */
u32 hotplug_count_starts(struct trace *trace);

#endif
