/* SPDX-License-Identifier: GPL-2.0 */
/* How a wait that is still open depends on its holder. Recordings and json have the names. */
#ifndef MODEL_RELATION_H
#define MODEL_RELATION_H

#include "util/util.h"

enum relation_id {
	RELATION_OWNER, /* of a lock in the program's memory; events have no name for this one */
	RELATION_ENDED,
	RELATION_FORKED,
	RELATION_ORPHANED,
	RELATION_FILE_LOCK,
	RELATION_KERNEL_LOCK,
	RELATION_READERS,
	RELATION_GUESS,
	RELATION_CHILD,
	RELATION_CHILDREN,
	RELATION_JOB,
	RELATION_TRACER,
	RELATION_UNACCEPTED,
	RELATION_UNREAD,
	RELATION_UNANSWERED,
	RELATION_FULL,
	RELATION_EMPTY,
	RELATION_OWN_END,
	RELATION_FUSE,
	RELATION_NFS,
	RELATION_FROZEN,
	NR_RELATIONS
};

#define RELATION_IS_TROUBLE (1U << 0) /* a long wait is a hang, whatever its holder does */
#define RELATION_IS_PROCESS (1U << 1) /* any thread of the holder's process may be the one */
#define RELATION_IS_CHILD (1U << 2)
#define RELATION_IS_ROOT (1U << 3) /* no thread can end the wait, so a chain stops here */
#define RELATION_IS_GUESS (1U << 4)

/*
 * In the words, %o is the wait's object, %h its holder, %p the holder's PID and %n its note. A part in
 * braces is left out if one of those is missing.
 */
struct relation {
	const char *name;
	unsigned int traits;
	const char *words; /* what follows "has waited 12 s" */
	const char *remedy; /* or NULL */
};

extern const struct relation relations[NR_RELATIONS];

/* NULL, or a name of a later release, gives RELATION_OWNER. */
enum relation_id relation_find(const char *name);

#endif
