/* SPDX-License-Identifier: GPL-2.0 */
/* Finds the span that --from and --to mean among recordings, and the files that hold it. */
#ifndef SOURCE_RECORDING_CHOOSE_H
#define SOURCE_RECORDING_CHOOSE_H

#include "source/recording/replay.h"

/* Real times. */
struct window {
	bool is_known; /* else the options are offsets or absent, and all files are read */
	uint64_t from_ns; /* or 0 */
	uint64_t to_ns; /* or UINT64_MAX */
};

/* Sets wanted[] for each of the paths. It opens only files whose names do not give their time. */
struct window choose_recordings(const struct replay_options *options, bool *wanted);

/*
 * Fails if --to is not after --from. A time of day that is earlier means the next day, unless that
 * is over 12 hours later and after the end: the two are then swapped. Without any paths, it is of a
 * trace that starts now and lasts @trace_ns, or for ever if that is 0. @prefix goes before their names.
 */
int check_span(const struct replay_options *options, uint64_t trace_ns, const char *prefix);

#endif
