/* SPDX-License-Identifier: GPL-2.0 */
/* A file's name. */
#ifndef OFFCPU_OBJECTS_PATH_H
#define OFFCPU_OBJECTS_PATH_H

#include "collector.h"

/*
 * Stores up to @room bytes at @name, and sets name_size, mount_root, task_root and the flags for
 * them. @file must stay open. Takes no lock, so any context will do.
 */
void path_describe(const struct collector *collector, const struct file *file,
		   struct offcpu_descriptor *out, char *name, u32 room);

#endif
