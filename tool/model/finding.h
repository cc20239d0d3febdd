/* SPDX-License-Identifier: GPL-2.0 */
/* What is wrong, as the analysis has judged it. Views only print findings. */
#ifndef MODEL_FINDING_H
#define MODEL_FINDING_H

#include "model/chain.h"

#define FINDING_DEADLOCK "deadlock"
#define FINDING_SATURATED "saturated"
#define FINDING_TAIL "tail"
#define FINDING_SLOW "slow"
#define FINDING_WAIT "wait"

struct finding {
	const char *kind; /* a FINDING_* */
	char *text; /* one or more sentences; its bytes are not escaped */
	uint64_t lost_ns; /* by its victims */
	bool is_planned; /* the program chose to wait, and nothing else stands out */

	/* What it rests on. One of these may be set. */
	const struct deadlock *deadlock;
	const struct chain *chain;
	bool is_of_job; /* the explanation's critical path */

	const char *program, *cause; /* of a wait: who waits, and for what; or NULL */
	const struct service *service; /* whose requests suffer, or NULL; it has a chain too */
};

#endif
