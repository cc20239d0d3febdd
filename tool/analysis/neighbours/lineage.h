/* SPDX-License-Identifier: GPL-2.0 */
/* Says for whom a process works, so that many short-lived ones count for what started them. */
#ifndef ANALYSIS_NEIGHBOURS_LINEAGE_H
#define ANALYSIS_NEIGHBOURS_LINEAGE_H

#include "model/event.h"

/* The processes of one program that have the same starter. */
struct party {
	const char *name;
	uint32_t first_pid; /* of the first of them that was seen */
	uint32_t count; /* of those that were seen; a process and its forks are one */
	uint32_t starter_pid; /* 0 if it has none, and is only one process */
	const char *starter;
	bool is_kernel;
};

/* A zeroed one is empty. */
struct lineage {
	struct map processes; /* by host and PID */
	struct map parties;
};

void lineage_add_birth(struct lineage *lineage, const struct event *birth);
/*
 * The party of the event's thread, or NULL if there are too many. *@leader gets the PID of the process whose
 * fork the event's is, or its own.
 */
const struct party *lineage_party(struct lineage *lineage, const struct event *event,
				  uint32_t *leader);
void lineage_deinit(struct lineage *lineage);

#endif
