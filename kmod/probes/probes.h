/* SPDX-License-Identifier: GPL-2.0 */
/* The one set of scheduler probes, which is registered while any trace holds it. */
#ifndef OFFCPU_PROBES_PROBES_H
#define OFFCPU_PROBES_PROBES_H

#include <linux/types.h>

/* @context is that of the trace's configuration. */
int probes_get(u32 context);
void probes_put(u32 context);

#endif
