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

/* Takes the current thread's files->file_lock if that needs no long wait. */
bool files_try_lock(struct files_struct *files);
/* Under that lock, and the result is valid only there. NULL if @fd is not open, or is only a path. */
const struct file *files_find_in(const struct files_struct *files, int fd);

/* files_find_in() for use inside @look. */
static inline const struct file *files_find(const struct collector *collector, int fd)
{
	return files_find_in(collector->task->files, fd);
}

#endif
