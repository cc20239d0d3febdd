// SPDX-License-Identifier: GPL-2.0
/* Reads each process's parent from /proc, so that -p finds descendants in a trace of everything. */
#include <stdlib.h>
#include <unistd.h>

#include "source/live/ancestry.h"
#include "symbolize/maps/procfs.h"

/* Only root learns the names of others' processes. */
static void give_birth(struct sink *sink, struct profile *profile, const struct proc_status *status)
{
	const char *name = intern_name(!geteuid() || geteuid() == status->uid ? status->name : "");
	uint32_t pid = status->pid, parent = status->parent;
	uint64_t time_ns = profile->start.time_ns;

	sink->event(sink,
		    &(struct event){
			    .time_ns = time_ns,
			    .kind = KIND_BIRTH,
			    .actor = actors_get(&profile->actors, 0, pid),
			    .task = { pid, pid, name },
			    .process = name,
			    .kernel = &empty_stack,
			    .user = &empty_stack,
			    .sampled = true,
			    .open_start = true,
			    .has_waker = true,
			    .waker = { OFFCPU_WAKER_TASK, time_ns, { parent, parent, intern("") } },
		    });
}

void ancestry_read(struct sink *sink, struct profile *profile)
{
	struct proc_status status, *line = NULL;
	size_t count, depth = 0, i;
	uint32_t *pids = procfs_list(&count), pid;
	struct map seen = { 0 };
	bool is_new;

	for (i = 0; i < count; i++) {
		for (pid = pids[i];; pid = status.parent) {
			map_get(&seen, &pid, sizeof(pid), 0, &is_new);
			if (!is_new || !procfs_status(pid, &status) || !status.has_memory)
				break;
			*APPEND(line, depth) = status;
		}
		for (; depth; depth--)
			give_birth(sink, profile, &line[depth - 1]);
	}
	map_clear(&seen);
	free(line);
	free(pids);
}
