/* SPDX-License-Identifier: GPL-2.0 */
/* The probes that follow each request to a disk. They are registered while any trace uses them. */
#ifndef OFFCPU_DISKS_BLOCK_PROBES_H
#define OFFCPU_DISKS_BLOCK_PROBES_H

/* Under trace->mutex. On a kernel that lacks the tracepoints, a trace has no records of disks. */
void block_probes_get(void);
void block_probes_put(void);

#endif
