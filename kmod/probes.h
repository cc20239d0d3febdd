/* SPDX-License-Identifier: GPL-2.0 */
/* The one set of scheduler probes, which is registered while any trace holds it. */
#ifndef OFFCPU_PROBES_H
#define OFFCPU_PROBES_H

int probes_get(void);
void probes_put(void);

#endif
