/* SPDX-License-Identifier: GPL-2.0 */
/* What is left when a trace has been stopped. */
#ifndef OFFCPU_CONTROL_FINISH_H
#define OFFCPU_CONTROL_FINISH_H

#include "core/trace.h"

/* Returns whole records, and then 0. Called under trace->mutex. */
ssize_t finish_read(struct trace *trace, char __user *buffer, size_t size);

#endif
