// SPDX-License-Identifier: GPL-2.0
/* A parent's children, and a stopped process's tracer. */
#include <sys/wait.h>
#include <unistd.h>

#include "source/holders/holders.h"
#include "symbolize/name/syscall.h"

/* The child that the call names, or a number below 1 for any. Returns false for another call. */
static bool read_wanted(const struct decoded *record, int32_t *wanted)
{
	if (!record->arguments || record->wait->state != OFFCPU_STATE_S)
		return false;
	if (syscall_is(record->syscall, "waitid")) {
		*wanted = record->arguments[0] == P_PID ? (int32_t)record->arguments[1] : 0;
		return true;
	}
	*wanted = (int32_t)record->arguments[0];
	return syscall_is(record->syscall, "wait4") || syscall_is(record->syscall, "waitpid");
}

/* A shell waits for the job that it started last. Another thread of the parent could make a new child. */
static bool choose_child(struct holders *holders, uint32_t parent, struct holder *holder)
{
	const struct proc_status *all, *own = census_process(&holders->census, parent);
	struct candidates children = { 0 };
	size_t count, i;

	all = census_processes(&holders->census, &count);
	for (i = 0; i < count; i++)
		if (all[i].parent == parent)
			candidates_add(&children, &all[i]);
	holder->relation = children.count > 1 ? RELATION_CHILDREN : RELATION_CHILD;
	if (!holder_choose(holder, &children, candidates_youngest(&children)))
		return false;
	holder->is_needed &= own && own->threads == 1;
	return true;
}

bool find_child(struct holders *holders, const struct sleeper *sleeper, struct holder *holder)
{
	const struct offcpu_task *parent = &sleeper->record->header->task;
	int32_t wanted;

	/* The first process waits for whatever is left to it. */
	if (!read_wanted(sleeper->record, &wanted) || (parent->pid == 1 && wanted <= 0))
		return false;
	if (wanted > 0) {
		holder->relation = RELATION_CHILD;
		holder->is_needed = holder_identify(holder, holders_translate(holders, parent->tid,
									      wanted)) == 1;
	} else {
		choose_child(holders, parent->pid, holder);
	}
	/* Only an interactive shell or a supervisor gives its children groups of their own. */
	if (holder->relation == RELATION_CHILD &&
	    getpgid((pid_t)holder->task.pid) != getpgid((pid_t)parent->pid))
		holder->relation = RELATION_JOB;
	return holder->task.tid;
}

bool find_tracer(struct holders *holders, const struct sleeper *sleeper, struct holder *holder)
{
	struct proc_status status;

	holder->relation = RELATION_TRACER;
	return sleeper->record->wait->state == OFFCPU_STATE_T &&
	       procfs_status(sleeper->record->header->task.tid, &status) &&
	       holder_identify(holder, status.tracer);
}
