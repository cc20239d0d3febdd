/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Tells whether a file in the table is one that the system call holds. Another thread can give a
 * descriptor's number to a new file, while the call goes on waiting for the old one.
 * All of this runs inside files_freeze().
 */
#ifndef OFFCPU_OBJECTS_HELD_H
#define OFFCPU_OBJECTS_HELD_H

#include "collector.h"

/* The file of a call that names @fd in its arguments. NULL if @fd is no longer that file. */
const struct file *held_file(const struct collector *collector, int fd);

/* Fills collector->polled. */
void held_read_polled(struct collector *collector);
/* Whether the call waits for @file. */
bool held_is_polled(struct polled *polled, const struct file *file);

/* Whether held_is_polled() was asked about each file that the call waits for. */
static inline bool held_found_all_polled(const struct polled *polled)
{
	return find_first_zero_bit(polled->found, polled->count) >= polled->count;
}

#endif
