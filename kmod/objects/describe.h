/* SPDX-License-Identifier: GPL-2.0 */
/* OFFCPU_IOC_DESCRIBE. */
#ifndef OFFCPU_OBJECTS_DESCRIBE_H
#define OFFCPU_OBJECTS_DESCRIBE_H

#include "core/trace.h"

/* Under trace->mutex. */
int describe_open_wait(const struct trace *trace, struct offcpu_describe __user *request);

#endif
