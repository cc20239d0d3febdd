/* SPDX-License-Identifier: GPL-2.0 */
/* Looks at the files in a task's table, without taking a reference to any. */
#ifndef OFFCPU_OBJECTS_FILES_H
#define OFFCPU_OBJECTS_FILES_H

#include "collector.h"

/*
 * Calls @look while no descriptor of collector->task can be closed, and while that task's kernel
 * stack can be read. @look runs with interrupts off. Returns false, without calling it, if the
 * table's lock was not free at a capture, or if a sleeper has run since objects_begin().
 */
bool files_freeze(struct collector *collector, void (*look)(struct collector *collector));

/* Only inside @look, and the result is valid only there. NULL if @fd is not open, or is only a path. */
const struct file *files_find(const struct collector *collector, int fd);

/* Returns what @look gives for the current thread's @fd, which cannot be closed meanwhile. NULL if the lock is taken. */
void *files_look_at_own(int fd, void *(*look)(const struct file *file));

#endif
