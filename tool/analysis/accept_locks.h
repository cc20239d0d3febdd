/* SPDX-License-Identifier: GPL-2.0 */
/* The step that calls a wait for a lock idle if the lock's holder only waits for a new connection. */
#ifndef ANALYSIS_ACCEPT_LOCKS_H
#define ANALYSIS_ACCEPT_LOCKS_H

#include "analysis/backlog.h"

struct accept_locks {
	struct step step;
	struct map acceptors; /* by actor: struct acceptor */
	struct map locks; /* by struct lock_key: whether it is an accept lock */
	struct backlog backlog;
};

struct sink *accept_locks_init(struct accept_locks *accept_locks, struct sink *next);
void accept_locks_deinit(struct accept_locks *accept_locks);

#endif
