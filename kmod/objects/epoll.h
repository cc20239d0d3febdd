/* SPDX-License-Identifier: GPL-2.0 */
/* The members of an epoll. */
#ifndef OFFCPU_OBJECTS_EPOLL_H
#define OFFCPU_OBJECTS_EPOLL_H

#include "set.h"

/* Examines @file's members. Returns false if it is no epoll. Inside files_freeze(). */
bool epoll_examine(const struct collector *collector, const struct file *file, struct set *set);

#endif
