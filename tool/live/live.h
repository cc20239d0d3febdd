/* SPDX-License-Identifier: GPL-2.0 */
/* A live trace, from its start to its last record. */
#ifndef LIVE_LIVE_H
#define LIVE_LIVE_H

#include "cli/options.h"
#include "view/outputs.h"

/* Returns COMMAND's status, 0 without one, or -1. */
int live_trace(const struct options *options, struct outputs *outputs);

#endif
