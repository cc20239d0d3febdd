/* SPDX-License-Identifier: GPL-2.0 */
/* Describes one open file, inside files_freeze(). */
#ifndef OFFCPU_OBJECTS_DESCRIPTOR_H
#define OFFCPU_OBJECTS_DESCRIPTOR_H

#include "collector.h"

/*
 * The flags that say what state @file is in. Those in @known are kept: what the thread wanted,
 * and perhaps OFFCPU_FD_READY.
 */
u32 descriptor_flags(const struct collector *collector, const struct file *file, u32 known);

/* Adds an OFFCPU_FIELD_DESCRIPTOR with the @flags from above, or returns false if there is no room. */
bool descriptor_add(struct collector *collector, int fd, const struct file *file, u32 flags);

#endif
