/* SPDX-License-Identifier: GPL-2.0 */
/* Counts every turn, and gives some requests a record of their own. Interrupts are off. */
#ifndef OFFCPU_REQUESTS_TALLY_H
#define OFFCPU_REQUESTS_TALLY_H

#include "connections.h"

#define BATCH_BITS 8
#define NR_BATCHES (1 << BATCH_BITS)
#define BATCH_LENGTHS 64

/* One CPU's turns of one process and endpoint. */
struct batch {
	u64 key; /* 0 while it is empty */
	struct offcpu_traffic traffic;
	struct process_note process;
	u32 lengths[BATCH_LENGTHS + 2];
};

/* The counters for a turn of @connection that ended at @end_ns. The caller must add to one of them. */
struct offcpu_traffic *tally_counters(const struct visit *visit,
				      const struct connection *connection, u64 end_ns);
/* Counts the connection's turn, which has been answered. Returns its counters. */
struct offcpu_traffic *tally_answered(const struct visit *visit,
				      const struct connection *connection);
/* Gives the connection's request a record, unless too many like it have had one. */
void tally_record(const struct visit *visit, const struct connection *connection, u64 end_ns,
		  u32 flags);

#endif
