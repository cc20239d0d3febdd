// SPDX-License-Identifier: GPL-2.0
/* A device's folder has its partitions, and its folder "holders" has the devices that are built on it. */
#include <dirent.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include "util/block_device.h"
#include "util/file.h"
#include "util/map.h"

#define DEVICES "/sys/class/block"
#define MAX_VOLUMES 1024

const char *block_device_name(dev_t device)
{
	char path[64], target[PATH_MAX];
	ssize_t size;

	snprintf(path, sizeof(path), "/sys/dev/block/%u:%u", major(device), minor(device));
	size = readlink(path, target, sizeof(target) - 1);
	if (size <= 0)
		return NULL;
	target[size] = '\0';
	return intern(base_name(target));
}

struct volumes {
	const char *names[MAX_VOLUMES];
	size_t count;
};

static void add(struct volumes *volumes, const char *name)
{
	size_t i = 0;

	name = intern(name);
	while (i < volumes->count && volumes->names[i] != name)
		i++;
	if (i == volumes->count && i < MAX_VOLUMES)
		volumes->names[volumes->count++] = name;
}

static void add_entries(struct volumes *volumes, const char *name, const char *below,
			const char *prefix)
{
	char *path = xasprintf(DEVICES "/%s/%s", name, below);
	DIR *folder = opendir(path);
	const struct dirent *entry;

	while (folder && (entry = readdir(folder)))
		if (*entry->d_name != '.' && starts_with(entry->d_name, prefix))
			add(volumes, entry->d_name);
	if (folder)
		closedir(folder);
	free(path);
}

/* Btrfs is known by what was mounted, which for a logical volume is this name. */
static void add_mapper_name(struct buffer *out, const char *name)
{
	char *path = xasprintf(DEVICES "/%s/dm/name", name);
	struct buffer text = { 0 };

	if (!read_file(path, &text))
		buffer_printf(out, "%.*s ", (int)strcspn(text.data, "\n"), text.data);
	buffer_deinit(&text);
	free(path);
}

const char *block_device_volumes(const char *name)
{
	struct volumes volumes = { .count = 0 };
	const char *path = starts_with(name, "nvme") ? strchr(name, 'c') : NULL, *result;
	struct buffer out = { 0 };
	size_t i;

	add(&volumes, name);
	/* nvme0c1n2 is a hidden path to nvme0n2. */
	if (path && strchr(path, 'n'))
		add(&volumes, intern_printf("%.*s%s", (int)(path - name), name, strchr(path, 'n')));
	buffer_add_string(&out, " ");
	for (i = 0; i < volumes.count; i++) {
		name = volumes.names[i];
		add_entries(&volumes, name, "", name);
		add_entries(&volumes, name, "holders", "");
		buffer_printf(&out, "%s ", name);
		add_mapper_name(&out, name);
	}
	result = intern(buffer_string(&out));
	buffer_deinit(&out);
	return result;
}
