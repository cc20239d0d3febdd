/* SPDX-License-Identifier: GPL-2.0 */
/* Finds the task whose packet a softirq is delivering. */
#ifndef OFFCPU_PROBES_SENDER_H
#define OFFCPU_PROBES_SENDER_H

#include "offcpu.h"

/* The probes are live between the first get and the last put. May sleep. */
void sender_get(void);
void sender_put(void);

/* In a softirq, with interrupts off. NULL if it is not known. The IDs are global ones. */
const struct offcpu_task *sender_of_current_packet(void);

#endif
