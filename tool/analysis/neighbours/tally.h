/* SPDX-License-Identifier: GPL-2.0 */
/* Adds up, for each waiter, who had the resource that it waited for. */
#ifndef ANALYSIS_NEIGHBOURS_TALLY_H
#define ANALYSIS_NEIGHBOURS_TALLY_H

#include "analysis/neighbours/lineage.h"
#include "model/contention.h"
#include "model/profile.h"

/* A mean that does not favour long requests, as the instants do. */
struct latencies {
	double inverse_sum;
	uint64_t count;
};

/* All the waits of one party for one cause and object. */
struct waiter {
	struct contention contention;
	const struct party *party;
	const char *object; /* or NULL */
	const char *place; /* of its last wait */
	int64_t disk_lead_ns; /* of contention.disk over other disks, as in a majority vote */
	struct latencies alone, behind; /* its own requests with none ahead, and with some */
	struct map shares;
	bool is_complete;
};

/* A zeroed one is empty. */
struct tally {
	struct lineage lineage;
	struct map waiters;
	size_t nr_shares;
	struct map
		heaviest; /* by party: its waiter with the most time on a disk; only at the end */
};

/* What a neighbour was doing. The strings may be NULL. */
struct use {
	const char *file, *place;
	bool is_writeback;
};

/* NULL if there is none, and @adds is false or there are too many. @object may be NULL. */
struct waiter *tally_waiter(struct tally *tally, const struct event *wait, const char *cause,
			    const char *object, bool adds);
/* For @ns of @wait, the resource served the thread of @user. Returns false if there are too many. */
bool tally_share(struct tally *tally, struct waiter *waiter, const struct event *wait,
		 const struct event *user, struct use use, uint64_t ns);
/* After the last of those. The answer lasts as long as the tally. */
const struct contention *tally_complete(struct tally *tally, struct waiter *waiter);
void tally_deinit(struct tally *tally);

#endif
