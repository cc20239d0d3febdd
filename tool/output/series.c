// SPDX-License-Identifier: GPL-2.0
/* A file is ours only if it is a regular one, and its whole name is one that we would give. */
#include <ctype.h>
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "output/series.h"

/* In UTC, so that names sort by time and none comes twice. */
static const char stamp_pattern[] = "-00000000T000000.000Z";

struct old_file {
	char stamp[sizeof(stamp_pattern)];
	char *path;
	uint64_t size;
};

struct old_files {
	struct old_file *items;
	size_t count;
	uint64_t size;
};

void series_init(struct series *series, const char *path, const char *extension)
{
	const char *base = base_name(path), *tail = strrchr(base, '.') ?: "";

	if (extension && ends_with(base, extension))
		tail = extension;
	series->folder = base == path ? xstrdup("./") : xasprintf("%.*s", (int)(base - path), path);
	series->stem = xasprintf("%.*s", (int)(strlen(base) - strlen(tail)), base);
	series->extension = xstrdup(tail);
}

void series_deinit(struct series *series)
{
	free(series->folder);
	free(series->stem);
	free(series->extension);
}

char *series_name(const struct series *series, uint64_t realtime_ns)
{
	time_t seconds = (time_t)(realtime_ns / NS_PER_S);
	struct tm utc = { 0 };
	char stamp[32] = "";

	strftime(stamp, sizeof(stamp), "%Y%m%dT%H%M%S", gmtime_r(&seconds, &utc) ?: &utc);
	return xasprintf("%s%s-%s.%03uZ%s", series->folder, series->stem, stamp,
			 (unsigned int)(realtime_ns % NS_PER_S / NS_PER_MS), series->extension);
}

/* The stamp in @name, if that is the name of one of the series with @suffix added. */
static const char *find_stamp(const struct series *series, const char *name, const char *suffix)
{
	const char *stamp;
	size_t i;

	if (!starts_with(name, series->stem))
		return NULL;
	stamp = name + strlen(series->stem);
	for (i = 0; stamp_pattern[i]; i++)
		if (stamp_pattern[i] == '0' ? !isdigit((unsigned char)stamp[i]) :
					      stamp[i] != stamp_pattern[i])
			return NULL;
	if (!starts_with(stamp + i, series->extension))
		return NULL;
	return strcmp(stamp + i + strlen(series->extension), suffix) != 0 ? NULL : stamp;
}

static void list_files(const struct series *series, struct old_files *files)
{
	DIR *folder = opendir(series->folder);
	const struct dirent *entry;
	struct old_file *file;
	struct stat status;
	const char *stamp;

	if (!folder)
		return;
	while ((entry = readdir(folder))) {
		stamp = find_stamp(series, entry->d_name, "");
		if (!stamp && *entry->d_name == '.')
			stamp = find_stamp(series, entry->d_name + 1, ".part");
		if (!stamp || fstatat(dirfd(folder), entry->d_name, &status, AT_SYMLINK_NOFOLLOW) ||
		    !S_ISREG(status.st_mode))
			continue;
		file = APPEND(files->items, files->count);
		*file = (struct old_file){ "", xasprintf("%s%s", series->folder, entry->d_name),
					   status.st_size };
		memcpy(file->stamp, stamp, strlen(stamp_pattern));
		files->size += file->size;
	}
	closedir(folder);
}

static int by_stamp(const void *left, const void *right)
{
	return strcmp(((const struct old_file *)left)->stamp,
		      ((const struct old_file *)right)->stamp);
}

void series_prune(const struct series *const *all, size_t count, uint64_t keep)
{
	struct old_files files = { 0 };
	const struct old_file *file;
	size_t i;

	for (i = 0; i < count; i++)
		list_files(all[i], &files);
	if (!files.count)
		return;
	qsort(files.items, files.count, sizeof(*file), by_stamp);
	for (file = files.items; files.size > keep; file++) {
		if (!by_stamp(file, &files.items[files.count - 1])) {
			warn_later(
				"one interval's files take more than --keep; raise it, or shorten --interval");
			break;
		}
		if (unlink(file->path) && errno != ENOENT)
			warn_later("cannot delete %s: %s", file->path, strerror(errno));
		files.size -= file->size;
	}
	for (i = 0; i < files.count; i++)
		free(files.items[i].path);
	free(files.items);
}
