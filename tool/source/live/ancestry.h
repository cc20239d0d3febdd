/* SPDX-License-Identifier: GPL-2.0 */
/* The parents of the processes that are older than a trace. */
#ifndef SOURCE_LIVE_ANCESTRY_H
#define SOURCE_LIVE_ANCESTRY_H

#include "model/profile.h"

/* Gives @sink a birth for each process, at @time_ns. A parent comes before its children. */
void ancestry_read(struct sink *sink, struct profile *profile);

#endif
