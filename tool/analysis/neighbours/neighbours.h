/* SPDX-License-Identifier: GPL-2.0 */
/* Takes a wait for a disk, a CPU or memory one step further, and gives the answer to the chains' links. */
#ifndef ANALYSIS_NEIGHBOURS_NEIGHBOURS_H
#define ANALYSIS_NEIGHBOURS_NEIGHBOURS_H

#include "analysis/neighbours/disk_queue.h"
#include "analysis/why/instants.h"
#include "model/chain.h"

/* A zeroed one is empty, and needs its profile. */
struct neighbours {
	struct profile *profile;
	struct tally tally;
	struct disk_queues queues;
	struct held_sleep *held; /* a ring */
	uint64_t nr_held, nr_added; /* both only grow */
};

void neighbours_add_disk(struct neighbours *neighbours, const struct event *turn);
/* Takes every other event of every thread, once the profile's timelines have all that came before it. */
void neighbours_add(struct neighbours *neighbours, const struct instants *instants,
		    const struct event *event);
/* What the links get lasts until neighbours_deinit(). */
void neighbours_end(struct neighbours *neighbours, struct explanation *explanation);
void neighbours_deinit(struct neighbours *neighbours);

#endif
