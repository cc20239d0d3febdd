/* SPDX-License-Identifier: GPL-2.0 */
/* Chooses which members of a poll(), select() or epoll set go into a record. */
#ifndef OFFCPU_OBJECTS_SET_H
#define OFFCPU_OBJECTS_SET_H

#include "collector.h"

struct set_member {
	int fd;
	u32 flags; /* from descriptor_flags() */
	u32 rank;
	const struct file *file; /* valid inside files_freeze() */
};

struct set {
	struct offcpu_set summary;
	unsigned int count;
	struct set_member best[OFFCPU_MAX_DESCRIPTORS]; /* sorted by rank */
};

/* Keeps a member if it is among the best so far. */
void set_consider(const struct collector *collector, struct set *set, int fd,
		  const struct file *file, u32 known);
/* Adds the OFFCPU_FIELD_SET, and the best members' descriptors. */
void set_add(struct collector *collector, const struct set *set);

/* What a mask of poll() or epoll events asks for. */
static inline u32 set_wanted(u32 events)
{
	return (events & (POLLIN | POLLRDNORM | POLLPRI) ? OFFCPU_FD_READ : 0) |
	       (events & (POLLOUT | POLLWRNORM) ? OFFCPU_FD_WRITE : 0);
}

#endif
