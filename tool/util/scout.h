/* SPDX-License-Identifier: GPL-2.0 */
/* Keeps a jammed mmap lock from holding the reader's exit up. */
#ifndef UTIL_SCOUT_H
#define UTIL_SCOUT_H

#include "util/util.h"

/* Returns once the thread's mmap lock can be had. For work under deadline_run(). */
void scout_memory(uint32_t tid);

#endif
