/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A series is a first trace and the traces that follow it, one for each interval. The series owns all that
 * outlives an interval: the spare memory, the known stacks and the table of connections.
 */
#ifndef OFFCPU_CONTROL_SERIES_H
#define OFFCPU_CONTROL_SERIES_H

#include "core/trace.h"

/*
 * Gives @trace its own tables and the shared ones. @earlier is NULL, or the trace that it follows, whose
 * mutex is held. series_leave() must follow even after a failure.
 */
int series_join(struct trace *trace, const struct trace *earlier);
/* For a trace that is detached. The series keeps its memory as the spare, unless it has one. */
void series_leave(struct trace *trace);

#endif
