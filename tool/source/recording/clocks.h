/* SPDX-License-Identifier: GPL-2.0 */
/* Puts several recordings on one clock, which is that of the first. */
#ifndef SOURCE_RECORDING_CLOCKS_H
#define SOURCE_RECORDING_CLOCKS_H

#include "source/recording/choose.h"
#include "source/recording/input.h"

struct source {
	uint64_t begin_ns; /* on the profile's clock; first, for by_first_u64() */
	uint64_t shift_ns; /* from its own clock to that one, modulo 2^64 */

	/* From its start. */
	uint64_t time_ns;
	uint64_t realtime_ns;
	const char *boot;

	const char *path;
	const struct buffer *memory; /* or NULL */
	const struct reduced_copy *copy; /* or NULL: where its findings come from */
	struct input *input; /* NULL while it is closed */
	enum record_type next;
};

/* Sorts @sources, and gives @start its times. The second also gives it those of the window. */
void clocks_place(struct source *sources, size_t count, struct profile_start *start);
void clocks_align(struct source *sources, size_t count, struct window window,
		  struct profile_start *start);

#endif
