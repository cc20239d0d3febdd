/* SPDX-License-Identifier: GPL-2.0 */
/* What is wrong, as the analysis has judged it. Views only print findings. */
#ifndef MODEL_FINDING_H
#define MODEL_FINDING_H

#include "model/chain.h"

#define FINDING_DEADLOCK "deadlock"
#define FINDING_HANG "hang"
#define FINDING_SATURATED "saturated"
#define FINDING_TAIL "tail"
#define FINDING_SLOW "slow"
#define FINDING_WAIT "wait"

/* The report shows this many, unless --top asks for more. */
#define MAX_FINDINGS_SHOWN 5

enum certainty {
	CERTAIN, /* each link was seen */
	LIKELY, /* a link is inferred, or the shares rest on few instants */
	GUESSED,
	NR_CERTAINTIES
};

extern const char *const certainty_names[NR_CERTAINTIES];

/*
 * Someone is waiting for a request, or for a hang to end. So those come before any other wait.
 * Reduced recordings hold these numbers, and those of the certainties.
 */
enum rank {
	RANK_DEADLOCK,
	RANK_AWAITED,
	RANK_ASKED, /* a slow service that the user has chosen */
	RANK_JOB,
	RANK_THREADS,
	RANK_MAY_BE_MEANT, /* a service that is slow by its nature, or a process that someone has stopped */
	RANK_PLANNED,
};

struct finding {
	const char *kind; /* a FINDING_* */
	char *text; /* one or more sentences; its bytes are not escaped */
	uint64_t lost_ns; /* by its victims */
	enum rank rank;
	enum certainty certainty;
	const struct event *victim; /* an event of one, or NULL */

	/* What it rests on. One of these may be set. */
	const struct deadlock *deadlock;
	const struct chain *chain;
	bool is_of_job; /* the explanation's critical path */

	const char *program, *cause; /* of a wait: who waits, and for what; or NULL */
	const struct hang *hang; /* or NULL; with chains it has one too */
	uint64_t waited_ns[MAX_LINKS]; /* of a hang: how long each link of its chain has waited */
	const struct service *service; /* whose requests suffer, or NULL */

	/*
	 * An incident is a finding that one recording after another has. Its text and its chain are
	 * those of the recording in which it lost most.
	 */
	struct span span; /* from the first one's start to the last one's end */
	struct span worst;
	uint64_t nr_recordings; /* that have it; 0 if it is no incident */
};

/* Its first sentence and its root. */
void add_brief_finding(struct buffer *out, const struct finding *finding);

#endif
