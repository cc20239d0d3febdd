/* SPDX-License-Identifier: GPL-2.0 */
/* Tells which of a whole machine's waits hurt. Most do not: every healthy machine has sleeps, pipes and long polls. */
#ifndef ANALYSIS_FINDINGS_VICTIMS_H
#define ANALYSIS_FINDINGS_VICTIMS_H

#include "analysis/findings/root.h"
#include "model/sums.h"

/* One program's waits of one cause. */
struct suspect {
	const struct sum *group;
	const char *cause;
	const struct event *example; /* its longest wait in its heaviest place */
};

enum harm {
	HARM_NONE,
	HARM_UNKNOWN,
	HARM_DONE,
};

/* Whether the event's program has answered requests. */
bool is_server(const struct profile *profile, const struct event *event);
/* Whether the waits are long or many enough to be looked at. */
bool suspect_stands_out(const struct profile *profile, const struct suspect *suspect,
			uint64_t duration_ns);
/* @root is that of the suspect's waits, and may be zero. */
enum harm suspect_harm(const struct profile *profile, const struct suspect *suspect,
		       const struct chain_group *root);

#endif
