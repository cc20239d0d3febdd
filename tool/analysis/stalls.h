/* SPDX-License-Identifier: GPL-2.0 */
/* Finds the waits that --trigger is for, each once. */
#ifndef ANALYSIS_STALLS_H
#define ANALYSIS_STALLS_H

#include "model/event.h"
#include "util/list.h"
#include "util/map.h"

/* Set the first two, and zero the rest. */
struct stalls {
	uint64_t length_ns;
	const struct strings *causes; /* of --cause, which count even if they are planned */

	uint64_t first_ns; /* the start of the trace */
	/* The open waits that were found or are dormant, by actor and start: in the last interval, and in this. */
	struct map settled[2];
};

struct stall {
	uint64_t begin_ns;
	uint64_t ns; /* so far */
	const char *cause;
};

void stalls_start_interval(struct stalls *stalls, uint64_t time_ns);
/* Takes each selected event. */
bool stalls_find(struct stalls *stalls, const struct event *event, struct stall *stall);
void stalls_deinit(struct stalls *stalls);

#endif
