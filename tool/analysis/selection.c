// SPDX-License-Identifier: GPL-2.0
/* Tests an event against the user's choices. */
#include <stdlib.h>
#include <string.h>

#include "analysis/selection.h"
#include "model/cgroup_name.h"

#define CGROUP_MOUNT "/sys/fs/cgroup"

static void patterns_deinit(struct patterns *patterns)
{
	while (patterns->count) {
		regfree(patterns->items[--patterns->count].compiled);
		free(patterns->items[patterns->count].compiled);
	}
	free(patterns->items);
}

void selection_deinit(struct selection *selection)
{
	thread_filter_deinit(&selection->threads);
	free(selection->causes.items);
	free(selection->objects.items);
	free(selection->listeners.items);
	patterns_deinit(&selection->focus);
	patterns_deinit(&selection->ignore);
}

bool patterns_match(const struct patterns *patterns, const struct name_stack *stack)
{
	size_t i, j;

	for (i = 0; i < patterns->count; i++)
		for (j = 0; j < stack->count; j++)
			if (!regexec(patterns->items[i].compiled, stack->names[j], 0, NULL, 0))
				return true;
	return false;
}

/* A live trace has looked the cgroup up. */
static const char *cgroup_of(const struct selection *selection, const struct profile_start *start)
{
	return start->cgroup ?: selection->threads.cgroup;
}

bool selection_is_narrow(const struct selection *selection, const struct profile_start *start)
{
	const struct thread_filter *threads = &selection->threads;

	return start->is_chosen || threads->pids.count || threads->tids.count ||
	       threads->comms.count || cgroup_of(selection, start) ||
	       (selection->wants_job && start->job_pid);
}

const char *selection_find_comm(const struct selection *selection, const char *comm)
{
	const struct strings *comms = &selection->threads.comms;
	size_t i;

	for (i = 0; comm && i < comms->count; i++)
		if (!strncmp(comms->items[i], comm, OFFCPU_COMM_SIZE - 1))
			return comms->items[i];
	return NULL;
}

static bool has_task(const struct selection *selection, const struct profile_start *start,
		     const struct family *family, const struct actor *actor,
		     const struct task *task, const char *process, bool kernel_thread)
{
	if (selection->flags & (kernel_thread ? OFFCPU_NO_KERNEL_THREADS : OFFCPU_NO_USER_THREADS))
		return false;
	if (selection->threads.comms.count && !selection_find_comm(selection, task->comm) &&
	    !selection_find_comm(selection, process))
		return false;
	return (!selection->threads.pids.count && !selection->threads.tids.count &&
		!(selection->wants_job && start->job_pid)) ||
	       family_has(family, actor->host, task->pid) ||
	       ids_have(&selection->threads.tids, task->tid);
}

bool selection_has_thread(const struct selection *selection, const struct profile_start *start,
			  const struct family *family, const struct thread_totals *thread)
{
	return !selection->threads.cpus.count && !cgroup_of(selection, start) &&
	       has_task(selection, start, family, thread->actor, &thread->task, NULL,
			thread->kernel_thread);
}

static bool is_in_subtree(const char *path, const char *top)
{
	size_t size;

	if (cgroup_name_is_in(top, path))
		return true;
	if (starts_with(top, CGROUP_MOUNT "/"))
		top += strlen(CGROUP_MOUNT);
	top += *top == '/';
	for (size = strlen(top); size && top[size - 1] == '/';)
		size--;
	if (!path || *path++ != '/')
		return false;
	return !size || (!strncmp(path, top, size) && (!path[size] || path[size] == '/'));
}

bool selection_has_thread_of(const struct selection *selection, const struct profile_start *start,
			     const struct family *family, const struct event *event)
{
	return has_task(selection, start, family, event->actor, &event->task, event->process,
			event->kernel_thread) &&
	       (!selection->threads.cpus.count || ids_have(&selection->threads.cpus, event->cpu)) &&
	       (!cgroup_of(selection, start) ||
		is_in_subtree(event->cgroup, cgroup_of(selection, start)));
}

bool selection_has_wait(const struct selection *selection, const struct event *event)
{
	if (event_is_on_cpu(event))
		return true;
	return (!selection->states || selection->states >> event->state & 1) &&
	       event->duration_ns >= selection->min_ns &&
	       (!selection->max_ns || event->duration_ns <= selection->max_ns) &&
	       !(selection->flags & OFFCPU_NO_OPEN_WAITS && event_is_open(event));
}
