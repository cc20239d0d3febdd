// SPDX-License-Identifier: GPL-2.0
#include "model/relation.h"

#define TROUBLE RELATION_IS_TROUBLE
#define PROCESS RELATION_IS_PROCESS
#define CHILD (RELATION_IS_CHILD | PROCESS)
#define ROOT (RELATION_IS_ROOT | TROUBLE)
#define GUESS (RELATION_IS_GUESS | TROUBLE)
#define RESTART "Only a restart of the program ends that."

const struct relation relations[NR_RELATIONS] = {
	[RELATION_OWNER] = { NULL },
	[RELATION_ENDED] = { "ended", ROOT,
			     "for a lock{ on %o}, whose owner{ (thread %n)} has ended without unlocking it",
			     RESTART },
	[RELATION_FORKED] = { "forked", ROOT,
			      "for a lock{ on %o}, whose owner{ %h} stayed behind in the parent at the fork",
			      "Kill this child. Only the thread that calls fork() lives on in a child." },
	[RELATION_ORPHANED] = { "orphaned", ROOT,
				"for the lock of a multiprocessing queue, which no living process holds",
				"A worker was probably killed while it held the lock. Restart the pool." },
	[RELATION_FILE_LOCK] = { "file-lock", TROUBLE | PROCESS,
				 "for the lock{ on %o}{, which %h holds}",
				 "{The lock is free once process %p closes the file or ends.}" },
	[RELATION_KERNEL_LOCK] = { "kernel-lock", TROUBLE,
				   "for a kernel lock{ on %o}{, which %h holds}" },
	[RELATION_READERS] = { "readers", GUESS | PROCESS,
			       "for a kernel lock{ on %o} that readers hold{, probably %h}" },
	[RELATION_GUESS] = { "guess", GUESS,
			     "for a lock that its program keeps to itself{. By a guess, the blocker is %h}{, whose title is \"%n\"}",
			     "{If so, SELECT pg_terminate_backend(%p) ends that session.}" },
	[RELATION_CHILD] = { "child", CHILD, "for the end of its child %h" },
	[RELATION_CHILDREN] = { "children", CHILD, "for the end of its children, such as %h" },
	[RELATION_JOB] = { "job", CHILD, "for the end of its job %h" },
	[RELATION_TRACER] = { "tracer", TROUBLE | PROCESS, "for its tracer %h to let it go on",
			      "{Continue it in the debugger, or end process %p.}" },
	[RELATION_UNACCEPTED] = { "unaccepted", TROUBLE | PROCESS,
				  "on %o, where the connection has not been accepted{ by %h}" },
	[RELATION_UNREAD] = { "unread", TROUBLE | PROCESS,
			      "on %o, where %h has not read what was sent" },
	[RELATION_UNANSWERED] = { "unanswered", PROCESS,
				  "on %o, where %h has read all that was sent and has not answered" },
	[RELATION_FULL] = { "full", TROUBLE | PROCESS,
			    "to write to %o, which is full{: %h does not read it}" },
	[RELATION_EMPTY] = { "empty", PROCESS,
			     "to read from %o, which is empty: %h does not write to it" },
	[RELATION_OWN_END] = { "own-end", RELATION_IS_ROOT,
			       "to read from %o, which only its own process has open for writing",
			       "It sees no end of file until it closes that end." },
	[RELATION_FUSE] = { "fuse", TROUBLE | PROCESS,
			    "{on %o }for a FUSE mount{, %n}{, whose daemon is %h}",
			    "{If process %p is ended, the mount's waits fail at once.}" },
	[RELATION_NFS] = { "nfs", ROOT, "{on %o }for an NFS server that does not answer{: %n}",
			   "It goes on once that server answers." },
	[RELATION_FROZEN] = { "frozen", ROOT, "to change {%o on }a filesystem that is frozen{: %n}",
			      "{fsfreeze -u %n thaws it.}" },
};

enum relation_id relation_find(const char *name)
{
	size_t id;

	for (id = RELATION_OWNER + 1; name && id < NR_RELATIONS; id++)
		if (!strcmp(relations[id].name, name))
			return id;
	return RELATION_OWNER;
}
