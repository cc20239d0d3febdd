/* SPDX-License-Identifier: GPL-2.0 */
/* Finds the disks that a wait is for, and whose requests those were serving. */
#ifndef ANALYSIS_NEIGHBOURS_DISK_QUEUE_H
#define ANALYSIS_NEIGHBOURS_DISK_QUEUE_H

#include "analysis/neighbours/tally.h"

#define MAX_DISKS_OF_WAIT 32

/* A zeroed one is empty. */
struct disk_queues {
	struct known_disk *disks;
	size_t count;
	struct map numbers; /* by host and name: the index in disks */
	struct map last_used; /* by host and PID: the same */
};

/* The disks of one wait. */
struct disk_choice {
	size_t count;
	uint32_t numbers[MAX_DISKS_OF_WAIT];
	uint64_t seen_ns[MAX_DISKS_OF_WAIT]; /* the end of the last request that was counted */
	bool only_writeback;
};

void disk_queues_add(struct disk_queues *queues, struct profile *profile, const struct event *turn);
void disk_queues_choose(const struct disk_queues *queues, const struct event *wait,
			struct disk_choice *choice);
void disk_queues_deinit(struct disk_queues *queues);

/* One instant of a wait, which stands for @ns. */
struct moment {
	const struct event *wait;
	struct waiter *waiter;
	uint64_t time_ns, ns;
};

/* Divides the moment among the requests that the chosen disks were serving. */
void disk_queues_divide(struct tally *tally, const struct profile *profile,
			struct disk_choice *choice, const struct moment *moment);

#endif
