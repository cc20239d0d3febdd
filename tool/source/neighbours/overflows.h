/* SPDX-License-Identifier: GPL-2.0 */
/* Finds accept queues that overflow. No probe sees that, because the kernel only drops a packet. */
#ifndef SOURCE_NEIGHBOURS_OVERFLOWS_H
#define SOURCE_NEIGHBOURS_OVERFLOWS_H

#include "model/profile.h"

/* A zeroed one watches nothing. */
struct overflows {
	struct map networks; /* by inode: struct watched_network */
	size_t position; /* of the next to be read */
	uint64_t due_ns;
};

/* Watches the network namespace of this process, and then also those of the traffic that it is told of. */
void overflows_init(struct overflows *overflows);
void overflows_note_traffic(struct overflows *overflows, const struct event *traffic);
/* Gives @sink an event of traffic at @time_ns for each queue that has overflowed since the last call. */
void overflows_poll(struct overflows *overflows, struct profile *profile, struct sink *sink,
		    uint64_t time_ns);
void overflows_deinit(struct overflows *overflows);

#endif
