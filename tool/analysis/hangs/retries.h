/* SPDX-License-Identifier: GPL-2.0 */
/* A wait that times out and begins again is one long wait. This keeps each thread's latest run of those. */
#ifndef ANALYSIS_HANGS_RETRIES_H
#define ANALYSIS_HANGS_RETRIES_H

#include "model/event.h"

struct retry {
	struct event *wait; /* a copy of one of them, once there have been several */
	const char *object, *cause;
	uint32_t holder;
	uint64_t begin_ns, end_ns;
	uint64_t waited_ns, longest_ns;
	size_t count;
};

/* A zeroed one is empty. */
struct retries {
	struct map by_actor; /* struct retry */
};

/* Takes each event that has ended. */
void retries_note(struct retries *retries, const struct event *event);
/* Whether the run has taken most of its time, and may still go on at @time_ns. */
bool retry_is_running(const struct retry *retry, uint64_t time_ns);
/* Whether @wait is of the same kind as those of the run. */
bool retry_fits(const struct retry *retry, const struct event *wait);
void retries_forget_thread(struct retries *retries, const struct actor *actor);
void retries_deinit(struct retries *retries);

#endif
