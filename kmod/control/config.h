/* SPDX-License-Identifier: GPL-2.0 */
/* The limits on a trace's configuration. */
#ifndef OFFCPU_CONTROL_CONFIG_H
#define OFFCPU_CONTROL_CONFIG_H

#include "core/trace.h"

/* Returns 0, or the error for the ioctl. May sleep. */
int config_check(const struct trace *trace, const struct offcpu_config *config);

#endif
