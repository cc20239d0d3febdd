/* SPDX-License-Identifier: GPL-2.0 */
/* Finds how far hosts' clocks are apart, from the calls of one that are requests of another. */
#ifndef SOURCE_RECORDING_SKEW_H
#define SOURCE_RECORDING_SKEW_H

#include "source/recording/hosts.h"

/* A sink, for a first pass over the recordings. */
struct skew {
	struct sink sink;
	const struct host_list *list;
	struct map turns[2]; /* by key: the latest calls and requests, and those before them */
	struct map pairs; /* by two boots */
	struct map ahead; /* by boot, once they are solved */
};

void skew_init(struct skew *skew, const struct host_list *list);
/* Sets each clock by @boot's. One that no calls join to that is set by the first that they do join it to. */
void skew_solve(struct skew *skew, const char *boot);
/* How far that boot's time of day is ahead, or NULL if no call shows it. */
const int64_t *skew_of(const struct skew *skew, const char *boot);
void skew_deinit(struct skew *skew);

#endif
