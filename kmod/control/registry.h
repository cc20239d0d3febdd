/* SPDX-License-Identifier: GPL-2.0 */
/* Shows a trace to the probes, and gives it a ring for every CPU that is up. */
#ifndef OFFCPU_CONTROL_REGISTRY_H
#define OFFCPU_CONTROL_REGISTRY_H

#include "core/trace.h"

/* All of these may sleep. Adding a trace sets its start time. */
int registry_add(struct trace *trace);
/* On return no probe uses the trace. A capture that one has requested may still be pending. */
void registry_remove(struct trace *trace);

/* Before a CPU starts, and after it has stopped. */
void registry_add_cpu(unsigned int cpu);
void registry_remove_cpu(unsigned int cpu);

#endif
