/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Tells whether a file in the table is one that the system call holds. Another thread can give a
 * descriptor's number to a new file, while the call goes on waiting for the old one.
 * All of this runs inside files_freeze().
 */
#ifndef OFFCPU_OBJECTS_HELD_H
#define OFFCPU_OBJECTS_HELD_H

#include <linux/bitmap.h>

#include "offcpu.h"

struct collector;
struct file;

/* A member can be on two wait queues, as a pipe that is open both ways is. */
#define MAX_POLLED (2 * OFFCPU_MAX_EXAMINED)

/* The first files on whose wait queues a poll() or select() has put its thread, in that order. */
struct polled {
	const struct file *files[MAX_POLLED]; /* only compared */
	DECLARE_BITMAP(found, MAX_POLLED);
	unsigned int count;
	unsigned int next; /* where the next search starts */
	u32 distances[2]; /* where the last poll(), and select(), had its queues on the stack */
};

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
