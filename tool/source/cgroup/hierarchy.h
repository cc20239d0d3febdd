/* SPDX-License-Identifier: GPL-2.0 */
/* The cgroup hierarchies that are mounted, and the folders in them. */
#ifndef SOURCE_CGROUP_HIERARCHY_H
#define SOURCE_CGROUP_HIERARCHY_H

#include "util/util.h"

struct hierarchy {
	char *mount;
	char *root; /* the cgroup that is mounted there, "" for the top */
	char *options; /* those of version 1, with a comma at each end; NULL for version 2 */
};

struct hierarchies {
	struct hierarchy *items;
	size_t count;
	/* Each points to an item, or is NULL. */
	const struct hierarchy *v2;
	const struct hierarchy *v1; /* the one that best tells services and containers apart */
	const struct hierarchy *v1_cpu;
	const struct hierarchy *v1_memory;
	const struct hierarchy *v1_io;
	const struct hierarchy *v1_cpuset;
};

void hierarchies_init(struct hierarchies *hierarchies);
/* The same from the text of /proc/self/mountinfo, which it cuts up. */
void hierarchies_parse(struct hierarchies *hierarchies, char *text);
void hierarchies_deinit(struct hierarchies *hierarchies);

/* The folder of a cgroup, to free. NULL if it lies outside the mount. */
char *hierarchy_folder(const struct hierarchy *hierarchy, const char *path);
/* The cgroup that the text of /proc/PID/cgroup names in @hierarchy, interned; or NULL. */
const char *hierarchy_path_in(const struct hierarchy *hierarchy, const char *text);

/* Calls @visit for @folder and for every folder below it. */
void walk_folders(const char *folder, void (*visit)(const char *folder, void *context),
		  void *context);

#endif
