/* SPDX-License-Identifier: GPL-2.0 */
/* On-CPU samples. */
#ifndef OFFCPU_PROBES_SAMPLER_H
#define OFFCPU_PROBES_SAMPLER_H

#include "core/trace.h"

/* Under trace->mutex, or with no other user of the trace. No sample is under way after a stop. */
int sampler_start(struct trace *trace, u64 period_ns);
void sampler_stop(struct trace *trace);

#endif
