// SPDX-License-Identifier: GPL-2.0
/* The module knows only a file's inode. Its name is looked for among the descriptors of its writer. */
#include <dirent.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "source/neighbours/disks.h"
#include "util/block_device.h"
#include "util/deadline.h"

#define FORGET_NS (10 * NS_PER_S)
#define MAX_FILES 4096
#define MAX_DESCRIPTORS 4096
#define SEARCH_TIMEOUT_MS 200
#define PAUSE_TO_SEARCH 20
#define PAUSE_AFTER_HANG_NS (600 * NS_PER_S)
/* Keeps sums of a broken record's numbers from overflowing. */
#define MAX_NUMBER (1ULL << 50)

struct search {
	uint32_t pid;
	uint32_t device;
	uint64_t inode;
	char path[PATH_MAX]; /* empty if it was not found */
};

/* stat() can hang on another of the process's files, so this runs under a deadline. */
static void search_descriptors(void *job)
{
	struct search *search = job;
	const struct dirent *entry;
	size_t left = MAX_DESCRIPTORS;
	struct stat status;
	char path[64];
	DIR *folder;

	snprintf(path, sizeof(path), "/proc/%u/fd", search->pid);
	folder = opendir(path);
	while (folder && left-- && (entry = readdir(folder)))
		if (!fstatat(dirfd(folder), entry->d_name, &status, 0) &&
		    status.st_ino == search->inode && status.st_dev == search->device &&
		    readlinkat(dirfd(folder), entry->d_name, search->path, PATH_MAX - 1) > 0)
			break;
	if (folder)
		closedir(folder);
}

/* To free, or NULL. */
static char *search_file(struct disks *disks, uint32_t pid, const struct offcpu_disk *raw)
{
	struct search *search = xzalloc(sizeof(*search));
	uint64_t began_ns = now_ns();
	char *path;

	search->pid = pid;
	search->device = raw->device;
	search->inode = raw->inode;
	if (!deadline_run(search_descriptors, free, search, SEARCH_TIMEOUT_MS)) {
		disks->search_due_ns = now_ns() + PAUSE_AFTER_HANG_NS;
		return NULL;
	}
	disks->search_due_ns = now_ns() + (now_ns() - began_ns) * PAUSE_TO_SEARCH;
	path = *search->path ? xstrdup(search->path) : NULL;
	free(search);
	return path;
}

static const char *find_file(struct disks *disks, uint32_t pid, const struct offcpu_disk *raw)
{
	uint64_t key[] = { raw->device, raw->inode };
	char **path = map_find(&disks->files, key, sizeof(key));

	if (!path && now_ns() >= disks->search_due_ns && disks->files.count < MAX_FILES) {
		path = map_get(&disks->files, key, sizeof(key), sizeof(*path), NULL);
		*path = search_file(disks, pid, raw);
	}
	return path ? *path : NULL;
}

static const char *find_volumes(struct disks *disks, const char *name)
{
	const char **volumes = map_get(&disks->volumes, &name, sizeof(name), sizeof(*volumes),
				       NULL);

	if (!*volumes)
		*volumes = disks->is_live ? block_device_volumes(name) :
					    intern_printf(" %s ", name);
	return *volumes;
}

void disks_describe(struct disks *disks, struct profile *profile, struct event *event,
		    struct disk_turn *turn, const struct offcpu_disk *raw)
{
	const char *name = intern_n(raw->name, strnlen(raw->name, sizeof(raw->name))), *file;

	/* Volumes are added, and inodes are used again. */
	if (event->time_ns - disks->forgotten_ns > FORGET_NS) {
		disks_deinit(disks);
		disks->forgotten_ns = event->time_ns;
	}
	*turn = (struct disk_turn){ name,
				    find_volumes(disks, name),
				    min_u64(raw->served_ns, MAX_NUMBER),
				    min_u64(raw->latency_ns, MAX_NUMBER),
				    raw->flags,
				    { min_u64(raw->load.requests, MAX_NUMBER),
				      min_u64(raw->load.bytes, MAX_NUMBER),
				      min_u64(raw->load.latency_ns, MAX_NUMBER),
				      min_u64(raw->load.busy_ns, MAX_NUMBER) } };
	event->disk = turn;
	file = disks->is_live && raw->inode ? find_file(disks, event->task.pid, raw) : NULL;
	event->object.name = file ? profile_object_name(profile, file) : NULL;
}

void disks_deinit(struct disks *disks)
{
	size_t position = 0;
	char **path;

	while ((path = map_next(&disks->files, &position)))
		free(*path);
	map_clear(&disks->files);
	map_clear(&disks->volumes);
}
