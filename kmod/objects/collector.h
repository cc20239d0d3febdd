/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The state in which one wait's objects are collected. Their fields are built here, and not in
 * the ring: they can then be checked and dropped before the reader can see them.
 */
#ifndef OFFCPU_OBJECTS_COLLECTOR_H
#define OFFCPU_OBJECTS_COLLECTOR_H

#include <linux/bitmap.h>
#include <linux/path.h>

#include "calls.h"
#include "core/fields.h"
#include "core/trace.h"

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

struct collector {
	const struct trace *trace;
	struct task_struct *task;

	/* Noted while the task cannot run. */
	enum call_kind call;
	u64 arguments[6];
	u64 switches;
	struct path root; /* the task's; holds no reference, and is only compared */
	bool shares_files;
	u32 file_note;

	bool is_capture; /* task is current, and interrupts are off */
	bool has_memory; /* the reader has filled memory */
	u8 memory[2][OFFCPU_MAX_MEMORY_SIZE] __aligned(8);
	struct polled polled;

	struct record out; /* over fields; it has no header */
	u64 fields[OFFCPU_MAX_OBJECTS_SIZE / sizeof(u64)];
};

#endif
