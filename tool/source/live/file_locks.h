/* SPDX-License-Identifier: GPL-2.0 */
/* Parses /proc/locks. */
#ifndef SOURCE_LIVE_FILE_LOCKS_H
#define SOURCE_LIVE_FILE_LOCKS_H

#include <sys/types.h>

#include "util/util.h"

/* The process whose lock on this file blocks process @waiter. 0 if that is not certain. */
uint32_t file_lock_holder(const char *locks, uint32_t waiter, dev_t device, uint64_t inode);
/*
 * Whether one of @pid's descriptors has a lock on this file. /proc/locks names the process that took
 * a flock, which may have closed the file since and left the lock to a child. It can hang.
 */
bool file_lock_is_kept(uint32_t pid, dev_t device, uint64_t inode);

#endif
