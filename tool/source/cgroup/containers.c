// SPDX-License-Identifier: GPL-2.0
/* The cgroup has the container's ID, and the UTS namespace of any of its processes has its host name. */
#include <fcntl.h>
#include <pthread.h>
#include <sched.h>
#include <stdio.h>
#include <sys/utsname.h>

#include "model/cgroup_name.h"
#include "source/cgroup/containers.h"
#include "symbolize/maps/procfs.h"
#include "util/file.h"

#define MAX_ENTRIES 65536
/* A container's first process joins its cgroup before it sets the host name. */
#define RETRY_NS (200 * NS_PER_MS)
#define MAX_TRIES 10

struct container {
	const char *id; /* NULL if the cgroup is none */
	const char *label;
	unsigned int tries_left;
	uint64_t tried_ns;
};

struct question {
	int namespace;
	struct utsname answer;
};

/* In a thread of its own, which never leaves that namespace. Only root may enter it. */
static void *ask_name(void *data)
{
	struct question *question = data;

	if (!setns(question->namespace, CLONE_NEWUTS))
		uname(&question->answer);
	return NULL;
}

static void read_label(struct container *container, uint32_t pid)
{
	struct question question = { .answer.nodename = "" };
	const char *name = question.answer.nodename;
	struct utsname ours;
	pthread_t thread;
	char path[64];

	container->tried_ns = now_ns();
	container->tries_left--;
	snprintf(path, sizeof(path), "/proc/%u/ns/uts", pid);
	question.namespace = open(path, O_RDONLY | O_CLOEXEC);
	if (question.namespace >= 0 && !pthread_create(&thread, NULL, ask_name, &question))
		pthread_join(thread, NULL);
	close_fd(question.namespace);
	container->label = intern_name_n(container->id, SHORT_ID_SIZE);
	if (!*name || uname(&ours) || !strcmp(name, ours.nodename))
		return;
	container->tries_left = 0;
	/* Docker's default host name is the short ID. */
	if (strcmp(name, container->label) != 0)
		container->label = intern_name_printf("%s (%s)", name, container->label);
}

static const char *inner_pid_of(struct containers *containers, const struct event *event)
{
	const uint64_t key[] = { (uintptr_t)event->cgroup, event->task.pid };
	bool is_new;
	const char **text = map_get(&containers->inner_pids, key, sizeof(key), sizeof(*text),
				    &is_new);
	struct proc_status status;

	if (is_new && procfs_status(event->task.pid, &status) && status.inner_pid != status.pid)
		*text = intern_name_printf("%u", status.inner_pid);
	return *text;
}

void containers_describe(struct containers *containers, struct event *event)
{
	struct container *container;
	bool is_new;

	event->container = event->inner_pid = NULL;
	if (!event->cgroup || !event->cgroup[1])
		return;
	if (containers->sweeps != names_sweeps ||
	    containers->by_cgroup.count + containers->inner_pids.count > MAX_ENTRIES)
		containers_deinit(containers);
	container = map_get(&containers->by_cgroup, &event->cgroup, sizeof(void *),
			    sizeof(*container), &is_new);
	if (is_new)
		*container = (struct container){ cgroup_container_id(event->cgroup), NULL,
						 MAX_TRIES };
	if (!container->id)
		return;
	if (is_new || (container->tries_left && now_ns() - container->tried_ns > RETRY_NS))
		read_label(container, event->task.pid);
	event->container = container->label;
	event->inner_pid = inner_pid_of(containers, event);
}

void containers_deinit(struct containers *containers)
{
	map_clear(&containers->by_cgroup);
	map_clear(&containers->inner_pids);
	containers->sweeps = names_sweeps;
}
