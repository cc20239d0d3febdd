/* SPDX-License-Identifier: GPL-2.0 */
/* Finds the steps that decided how long a job took. */
#ifndef ANALYSIS_WHY_CRITICAL_PATH_H
#define ANALYSIS_WHY_CRITICAL_PATH_H

#include "analysis/family.h"
#include "analysis/why/instants.h"
#include "model/chain.h"

/* Exited threads are kept for a while, because those that they woke have yet to run. */
#define EXITED_THREADS_KEPT 4096

struct critical_path {
	struct profile *profile;
	const struct instants *instants;
	struct family job;
	struct map threads; /* by TID */
	uint32_t exited[EXITED_THREADS_KEPT]; /* a ring of TIDs */
	uint64_t nr_exited;
	uint64_t root_traced_ns;
};

/* Zero the structure before its first use. It can take several profiles in turn. */
void critical_path_start(struct critical_path *critical, struct profile *profile,
			 const struct instants *instants);
void critical_path_add(struct critical_path *critical, const struct event *event);
void critical_path_add_thread(struct critical_path *critical, const struct thread_totals *totals);
/* Gives the steps to @explanation. */
void critical_path_end(struct critical_path *critical, struct explanation *explanation,
		       const struct profile_end *end);
void critical_path_deinit(struct critical_path *critical);

#endif
