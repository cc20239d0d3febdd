// SPDX-License-Identifier: GPL-2.0
/* Parses mountinfo and /proc/PID/cgroup. */
#include <fts.h>
#include <stdlib.h>
#include <string.h>

#include "source/cgroup/hierarchy.h"
#include "symbolize/maps/procfs.h"
#include "util/file.h"
#include "util/map.h"

static void add_mount(struct hierarchies *hierarchies, const struct mount_line *line)
{
	bool is_v1 = !strcmp(line->type, "cgroup");

	if (!is_v1 && strcmp(line->type, "cgroup2") != 0)
		return;
	*APPEND(hierarchies->items, hierarchies->count) = (struct hierarchy){
		.mount = xstrdup(line->point),
		.root = xstrdup(strcmp(line->root, "/") != 0 ? line->root : ""),
		.options = is_v1 ? xasprintf(",%s,", line->options) : NULL,
	};
}

/* @option is NULL for version 2. */
static const struct hierarchy *find(const struct hierarchies *hierarchies, const char *option)
{
	const struct hierarchy *item;
	size_t i;

	for (i = 0; i < hierarchies->count; i++) {
		item = &hierarchies->items[i];
		if (option ? item->options && strstr(item->options, option) : !item->options)
			return item;
	}
	return NULL;
}

void hierarchies_parse(struct hierarchies *hierarchies, char *text)
{
	struct mount_line line;

	*hierarchies = (struct hierarchies){ 0 };
	while (procfs_next_mount(&text, &line))
		add_mount(hierarchies, &line);
	hierarchies->v2 = find(hierarchies, NULL);
	hierarchies->v1_cpu = find(hierarchies, ",cpu,");
	hierarchies->v1_memory = find(hierarchies, ",memory,");
	hierarchies->v1_io = find(hierarchies, ",blkio,");
	hierarchies->v1_cpuset = find(hierarchies, ",cpuset,");
	hierarchies->v1 = find(hierarchies, ",name=systemd,") ?: hierarchies->v1_cpu;
	hierarchies->v1 = hierarchies->v1 ?: find(hierarchies, ",");
}

void hierarchies_init(struct hierarchies *hierarchies)
{
	struct buffer text = { 0 };

	hierarchies_parse(hierarchies, read_file("/proc/self/mountinfo", &text) ? NULL : text.data);
	buffer_deinit(&text);
}

void hierarchies_deinit(struct hierarchies *hierarchies)
{
	size_t i;

	for (i = 0; i < hierarchies->count; i++) {
		free(hierarchies->items[i].mount);
		free(hierarchies->items[i].root);
		free(hierarchies->items[i].options);
	}
	free(hierarchies->items);
}

char *hierarchy_folder(const struct hierarchy *hierarchy, const char *path)
{
	size_t size = strlen(hierarchy->root);

	if (!starts_with(path, hierarchy->root) || (path[size] && path[size] != '/') ||
	    starts_with(path, "/.."))
		return NULL;
	return xasprintf("%s%s", hierarchy->mount,
			 strcmp(path + size, "/") != 0 ? path + size : "");
}

/* A line names its hierarchy by controllers, of which the first will do. */
static bool is_named(const struct hierarchy *hierarchy, const char *controllers)
{
	size_t size = strcspn(controllers, ",:");
	const char *option;

	if (!hierarchy->options || !size)
		return !hierarchy->options && !size;
	for (option = hierarchy->options; option; option = strchr(option + 1, ','))
		if (!strncmp(option + 1, controllers, size) && option[size + 1] == ',')
			return true;
	return false;
}

const char *hierarchy_path_in(const struct hierarchy *hierarchy, const char *text)
{
	const char *end, *controllers, *path;

	for (; hierarchy && *text; text = end + !!*end) {
		end = strchrnul(text, '\n');
		controllers = memchr(text, ':', end - text);
		path = controllers ? memchr(controllers + 1, ':', end - controllers - 1) : NULL;
		if (path && path[1] == '/' && is_named(hierarchy, controllers + 1))
			return intern_name_n(path + 1, end - path - 1);
	}
	return NULL;
}

void walk_folders(const char *folder, void (*visit)(const char *folder, void *context),
		  void *context)
{
	char *const roots[] = { (char *)folder, NULL };
	FTS *walk = fts_open(roots, FTS_PHYSICAL | FTS_NOCHDIR | FTS_NOSTAT | FTS_XDEV, NULL);
	const FTSENT *entry;

	if (!walk)
		return;
	while ((entry = fts_read(walk)))
		if (entry->fts_info == FTS_D)
			visit(entry->fts_path, context);
	fts_close(walk);
}
