/* SPDX-License-Identifier: GPL-2.0 */
/* Parses /proc/locks. */
#ifndef SOURCE_HOLDERS_FILE_LOCKS_H
#define SOURCE_HOLDERS_FILE_LOCKS_H

#include <sys/types.h>

#include "util/util.h"

/* The process whose lock blocks the requests of @waiter for a file. 0 unless exactly one does. */
uint32_t file_lock_holder(const char *locks, uint32_t waiter, dev_t device, uint64_t inode);

#endif
