/* SPDX-License-Identifier: GPL-2.0 */
/* Gives the module's records of disks their names: the volumes on a disk, and the file that was written. */
#ifndef SOURCE_NEIGHBOURS_DISKS_H
#define SOURCE_NEIGHBOURS_DISKS_H

#include "model/profile.h"

/* A zeroed one is empty, and reads nothing of the machine. */
struct disks {
	bool is_live;
	struct map volumes; /* by the disk's name */
	struct map files; /* by device and inode */
	uint64_t forgotten_ns;
	uint64_t search_due_ns;
};

/* Fills @turn in, and points @event to it. The event has its task already. */
void disks_describe(struct disks *disks, struct profile *profile, struct event *event,
		    struct disk_turn *turn, const struct offcpu_disk *raw);
void disks_deinit(struct disks *disks);

#endif
