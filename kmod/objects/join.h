/* SPDX-License-Identifier: GPL-2.0 */
/* Finds the thread whose exit a futex wait is for. */
#ifndef OFFCPU_OBJECTS_JOIN_H
#define OFFCPU_OBJECTS_JOIN_H

#include "collector.h"

/* Adds an OFFCPU_FIELD_JOINED if there is such a thread. The context is that of objects_begin(). */
void join_add(struct collector *collector);

#endif
