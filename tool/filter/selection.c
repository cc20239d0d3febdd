// SPDX-License-Identifier: GPL-2.0
/* Tests an event against the user's choices. */
#include <stdlib.h>
#include <string.h>

#include "filter/selection.h"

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
	free(selection->pids.items);
	free(selection->tids.items);
	free(selection->cpus.items);
	free(selection->comms.items);
	free(selection->causes.items);
	patterns_deinit(&selection->focus);
	patterns_deinit(&selection->ignore);
}

bool ids_have(const struct ids *ids, uint32_t id)
{
	size_t i = 0;

	while (i < ids->count && ids->items[i] != id)
		i++;
	return i < ids->count;
}

bool texts_have(const struct texts *texts, const char *interned)
{
	size_t i = 0;

	while (i < texts->count && texts->items[i] != interned)
		i++;
	return i < texts->count;
}

bool patterns_match(const struct patterns *patterns, const struct path *path)
{
	size_t i, j;

	for (i = 0; i < patterns->count; i++)
		for (j = 0; j < path->count; j++)
			if (!regexec(patterns->items[i].compiled, path->names[j], 0, NULL, 0))
				return true;
	return false;
}

static bool has_task(const struct selection *selection, const struct task *task,
		     const char *process, bool kernel_thread)
{
	if (selection->flags & (kernel_thread ? OFFCPU_NO_KERNEL_THREADS : OFFCPU_NO_USER_THREADS))
		return false;
	if (selection->comms.count && !texts_have(&selection->comms, task->comm) &&
	    !texts_have(&selection->comms, process))
		return false;
	return (!selection->pids.count && !selection->tids.count) ||
	       ids_have(&selection->pids, task->pid) || ids_have(&selection->tids, task->tid);
}

bool selection_has_thread(const struct selection *selection, const struct thread_totals *thread)
{
	return !selection->cpus.count && !selection->cgroup &&
	       has_task(selection, &thread->task, NULL, thread->kernel_thread);
}

static bool is_in_subtree(const char *path, const char *top)
{
	size_t size;

	if (starts_with(top, CGROUP_MOUNT "/"))
		top += strlen(CGROUP_MOUNT);
	top += *top == '/';
	for (size = strlen(top); size && top[size - 1] == '/';)
		size--;
	if (!path || *path++ != '/')
		return false;
	return !size || (!strncmp(path, top, size) && (!path[size] || path[size] == '/'));
}

bool selection_has_thread_of(const struct selection *selection, const struct event *event)
{
	return has_task(selection, &event->task, event->process, event->kernel_thread) &&
	       (!selection->cpus.count || ids_have(&selection->cpus, event->cpu)) &&
	       (!selection->cgroup || is_in_subtree(event->cgroup, selection->cgroup));
}

bool selection_has_wait(const struct selection *selection, const struct event *event)
{
	if (event->on_cpu)
		return true;
	return (!selection->states || selection->states >> event->state & 1) &&
	       event->duration_ns >= selection->min_ns &&
	       (!selection->max_ns || event->duration_ns <= selection->max_ns) &&
	       !(selection->flags & OFFCPU_NO_OPEN_WAITS && event_is_open(event));
}
