// SPDX-License-Identifier: GPL-2.0
/* The module gives a version 2 cgroup's inode. Version 1 cgroups are read from /proc. */
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "source/cgroup/cgroups.h"
#include "symbolize/maps/procfs.h"

#define RESCAN_NS NS_PER_S
/* Cgroups come and go without notice. */
#define MAX_PATHS 100000
/* The inode of the PID namespace that a machine boots with. */
#define FIRST_PID_NAMESPACE 0xeffffffcU

struct known_path {
	const char *name; /* NULL if it was not found */
	bool is_recent; /* it was found or asked for since the last sweep of names */
};

void cgroups_init(struct cgroups *cgroups)
{
	const struct hierarchies *all = &cgroups->hierarchies;
	struct stat status;

	cgroups->sees_all_tasks = !stat("/proc/self/ns/pid", &status) &&
				  status.st_ino == FIRST_PID_NAMESPACE;
	hierarchies_init(&cgroups->hierarchies);
	cgroups->members = (struct members){
		.naming = all->v1, .cpu = all->v1_cpu, .memory = all->v1_memory, .io = all->v1_io
	};
	limits_init(&cgroups->cpu_limits, LIMIT_CPU, all->v1_cpu ?: all->v2);
	limits_init(&cgroups->memory_limits, LIMIT_MEMORY, all->v1_memory ?: all->v2);
}

void cgroups_give_conditions(struct cgroups *cgroups)
{
	cgroups->has_conditions = true;
	limits_init(&cgroups->io_limits, LIMIT_IO,
		    cgroups->hierarchies.v1_io ?: cgroups->hierarchies.v2);
}

void cgroups_poll(struct cgroups *cgroups)
{
	limits_poll(&cgroups->cpu_limits);
	limits_poll(&cgroups->memory_limits);
	limits_poll(&cgroups->io_limits);
}

void cgroups_deinit(struct cgroups *cgroups)
{
	map_clear(&cgroups->paths);
	limits_deinit(&cgroups->cpu_limits);
	limits_deinit(&cgroups->memory_limits);
	limits_deinit(&cgroups->io_limits);
	members_deinit(&cgroups->members);
	containers_deinit(&cgroups->containers);
	hierarchies_deinit(&cgroups->hierarchies);
}

void cgroups_keep_names(struct cgroups *cgroups)
{
	struct known_path **all = map_sorted(&cgroups->paths, NULL);
	size_t left = cgroups->paths.count;

	while (left--) {
		if (!all[left]->is_recent) {
			map_remove(&cgroups->paths, all[left]);
			continue;
		}
		names_keep(all[left]->name);
		all[left]->is_recent = false;
	}
	free(all);
	members_keep_names(&cgroups->members);
}

static const char **path_of(struct cgroups *cgroups, uint64_t inode, bool *added)
{
	struct known_path *path = map_get(&cgroups->paths, &inode, sizeof(inode), sizeof(*path),
					  added);

	path->is_recent = true;
	return &path->name;
}

static void note_folder(const char *folder, void *context)
{
	struct cgroups *cgroups = context;
	const struct hierarchy *v2 = cgroups->hierarchies.v2;
	char *path = xasprintf("%s%s", v2->root, folder + strlen(v2->mount));
	struct stat status;

	if (!stat(folder, &status))
		*path_of(cgroups, status.st_ino, NULL) = intern_name(*path ? path : "/");
	free(path);
}

/*
 * Reads the thread's current cgroup. The answer is used only if the folder has the record's inode.
 */
static void note_thread(struct cgroups *cgroups, uint32_t tid)
{
	const struct hierarchy *v2 = cgroups->hierarchies.v2;
	struct buffer text = { 0 };
	const char *path = procfs_read(tid, "cgroup", &text) ? NULL :
							       hierarchy_path_in(v2, text.data);
	char *folder = path ? hierarchy_folder(v2, path) : NULL;

	if (folder)
		note_folder(folder, cgroups);
	free(folder);
	buffer_deinit(&text);
}

static const char *v2_path(struct cgroups *cgroups, uint64_t inode, uint32_t tid)
{
	const char **path;
	bool added;

	if (!inode || !cgroups->hierarchies.v2)
		return NULL;
	if (cgroups->paths.count > MAX_PATHS)
		map_clear(&cgroups->paths);
	path = path_of(cgroups, inode, &added);
	if (added)
		note_thread(cgroups, tid);
	if (added && !*path && now_ns() - cgroups->scanned_ns > RESCAN_NS) {
		walk_folders(cgroups->hierarchies.v2->mount, note_folder, cgroups);
		cgroups->scanned_ns = now_ns();
	}
	return *path;
}

void cgroups_describe(struct cgroups *cgroups, struct event *event, uint64_t inode)
{
	const struct member *member = members_get(&cgroups->members, event->task.pid);
	const char *v2 = v2_path(cgroups, inode, event->task.tid);
	uint64_t runq_ns = scale(event->duration_ns, event->weight_ns - event->sleep_ns,
				 event->weight_ns);
	struct runq runq = { event->task.tid, event->time_ns - runq_ns, event->time_ns,
			     cgroups->sees_all_tasks && event->state == OFFCPU_STATE_R &&
				     !event->open_start && !event->preemptor.comm };
	const char *memory_cgroup;

	/* Where cgroup v1 and v2 are both mounted, one of them is often unused. */
	event->cgroup = v2;
	if (member && member->path && (!v2 || !strcmp(v2, "/") || cgroups->prefers_v1))
		event->cgroup = member->path;
	containers_describe(&cgroups->containers, event);
	event->cpu_limit = limits_find_cpu_hit(&cgroups->cpu_limits,
					       member && cgroups->members.cpu ? member->cpu_path :
										v2,
					       &runq, &event->throttled);
	event->conditions = (struct conditions){ NULL };
	/* Reclaim, and reading back what it dropped, are uninterruptible. */
	if (event->state != OFFCPU_STATE_D && event->state != OFFCPU_STATE_IO)
		return;
	event->memory_limit =
		limits_find_memory_hit(&cgroups->memory_limits,
				       member && cgroups->members.memory ? member->memory_path : v2,
				       event_begin_ns(event), event->time_ns, &memory_cgroup);
	if (!cgroups->has_conditions)
		return;
	event->conditions.memory_cgroup = memory_cgroup;
	limits_describe_io_hit(&cgroups->io_limits,
			       member && cgroups->members.io ? member->io_path : v2, event);
}
