/* SPDX-License-Identifier: GPL-2.0 */
/* Plays recordings to a sink, as one profile. */
#ifndef SOURCE_RECORDING_REPLAY_H
#define SOURCE_RECORDING_REPLAY_H

#include "model/time_option.h"
#include "util/list.h"

struct replay_options {
	const struct strings *paths;
	bool needs_parallelism;
	bool shows_progress;
	bool needs_chains;
	/* Both or neither are NULL. Files that lie outside them are not read. */
	const struct time_option *from, *to;
	bool is_folder; /* or several names in a row; a time of day then means its last day */
	const struct buffer *const *memory; /* or NULL: the contents of each of the paths */

	/*
	 * Makes the reduced form of a file that has no reduced copy. It is NULL unless the sink takes results,
	 * and the query has no filter.
	 */
	int (*reduce)(const char *path, struct buffer *out);
	/* The option or format that a reduced recording cannot serve, or NULL. */
	const char *obstacle;
	bool lists_waits; /* an output shows more of a whole recording than of a reduced one */
};

/*
 * Nothing reaches the sink if a file is missing, foreign or of a newer version. In a folder or a series,
 * one that is damaged costs only itself and a warning.
 */
int replay(const struct replay_options *options, struct sink *sink);

#endif
