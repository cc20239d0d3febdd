/* SPDX-License-Identifier: GPL-2.0 */
/* From a system call's arguments to its descriptors. */
#ifndef OFFCPU_OBJECTS_ARGUMENTS_H
#define OFFCPU_OBJECTS_ARGUMENTS_H

#include "collector.h"

/*
 * Adds the fields for collector->call. At a capture, or else in process context with no lock.
 * Returns false, with nothing added, where files_freeze() does.
 */
bool arguments_add_descriptors(struct collector *collector);

#endif
