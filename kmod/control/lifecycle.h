/* SPDX-License-Identifier: GPL-2.0 */
/* The operations on a trace, from open to close. All may sleep. */
#ifndef OFFCPU_CONTROL_LIFECYCLE_H
#define OFFCPU_CONTROL_LIFECYCLE_H

#include "core/trace.h"

/* Returns an ERR_PTR() on failure. */
struct trace *trace_create(const struct cred *owner);
void trace_destroy(struct trace *trace);

/* These are called under trace->mutex. */
int trace_start(struct trace *trace, const struct offcpu_config *config);
int trace_follow(struct trace *trace, struct trace *earlier, u64 start_ns);
int trace_status(struct trace *trace, struct offcpu_status *status);
int trace_stop(struct trace *trace);
/* On return, only the file still refers to the trace. */
void trace_detach(struct trace *trace);

#endif
