// SPDX-License-Identifier: GPL-2.0
/* A file is ours only if it is a regular one, and its whole name is one that we would give. */
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "model/result.h"
#include "output/series.h"
#include "util/file.h"
#include "util/stamp.h"

/* Under --keep, the disk is left room for so many of the largest files, and this much besides. */
#define SPARE_FILES 2
#define SPARE_BYTES (256U << 10)
/* This part of the history may be deleted when another program fills the disk. */
#define GIVES_WAY_PART 10
/* Reduced copies may take this part of the room, and be so many. The folder is listed after each interval. */
#define COPIES_PART 2
#define MAX_COPIES 50000
#define MARK_SUFFIX ".kept"
#define PART_SUFFIX ".part"
#define BLOCK_SIZE 512 /* of st_blocks */

enum measure {
	BY_SIZE,
	ON_DISK,
	NR_MEASURES
};

struct written_file {
	uint64_t number; /* from 1 */
	bool is_listed;
};

struct old_file {
	struct series *series;
	uint64_t number; /* 0 for a file of an earlier run */
	char stamp[STAMP_SIZE + 1];
	char *path; /* NULL once it is deleted */
	uint64_t bytes[NR_MEASURES];
	bool is_copy; /* a reduced one */
	bool is_part; /* it is not finished */
};

/*
 * The files from before another program filled the disk. They are the evidence of that incident, so a
 * full disk never deletes them. An empty file, .STEM-FIRST-LAST-ROOM.kept, marks them for later runs too.
 * Its name says it all, because a full disk has no room for contents.
 */
struct kept_files {
	char *mark; /* its path, or NULL */
	char first[STAMP_SIZE + 1];
	char last[STAMP_SIZE + 1];
	unsigned long long room; /* that the series had before */
};

struct old_files {
	struct old_file *items;
	size_t count;
	uint64_t bytes[NR_MEASURES];
	uint64_t copies_bytes[NR_MEASURES];
	size_t nr_copies;
	uint64_t largest;
	struct kept_files kept;
};

void series_init(struct series *series, const char *path, const char *extension)
{
	const char *base = base_name(path), *tail = strrchr(base, '.') ?: "";

	if (extension && ends_with(base, extension))
		tail = extension;
	*series = (struct series){ NULL };
	series->folder = base == path ? xstrdup("./") : xasprintf("%.*s", (int)(base - path), path);
	series->stem = xasprintf("%.*s", (int)(strlen(base) - strlen(tail)), base);
	series->extension = xstrdup(tail);
}

void series_deinit(struct series *series)
{
	free(series->folder);
	free(series->stem);
	free(series->extension);
	map_clear(&series->written);
}

/* After a step back of the clock, a time can come twice. */
char *series_name(struct series *series, uint64_t realtime_ns)
{
	struct written_file *written;
	struct short_string stamp;
	char *name = NULL;

	do {
		free(name);
		stamp = stamp_of(realtime_ns);
		name = xasprintf("%s%s-%s%s", series->folder, series->stem, stamp.text,
				 series->extension);
		realtime_ns += NS_PER_MS;
	} while (!access(name, F_OK));
	if (series->is_pruned) {
		written = map_get(&series->written, stamp.text, STAMP_SIZE, sizeof(*written), NULL);
		written->number = ++series->nr_written;
	}
	return name;
}

/* The stamp in @name, if that is the name of one of the series with @suffix added. */
static const char *find_stamp(const struct series *series, const char *name, const char *suffix)
{
	const char *stamp, *rest;
	uint64_t realtime_ns;

	if (!starts_with(name, series->stem) || name[strlen(series->stem)] != '-')
		return NULL;
	stamp = name + strlen(series->stem) + 1;
	if (!stamp_parse(stamp, &realtime_ns))
		return NULL;
	rest = stamp + STAMP_SIZE;
	if (!starts_with(rest, series->extension))
		return NULL;
	return strcmp(rest + strlen(series->extension), suffix) != 0 ? NULL : stamp;
}

static char *mark_path(const struct series *series, const struct kept_files *kept)
{
	return xasprintf("%s.%s-%s-%s-%llu" MARK_SUFFIX, series->folder, series->stem, kept->first,
			 kept->last, kept->room);
}

static void note_mark(const struct series *series, const char *name, struct kept_files *kept)
{
	size_t prefix_size = strlen(".") + strlen(series->stem) + strlen("-");
	size_t room_offset = prefix_size + 2 * (STAMP_SIZE + strlen("-"));
	struct kept_files found = { NULL };
	uint64_t realtime_ns;

	if (kept->mark || !ends_with(name, MARK_SUFFIX) || strlen(name) <= room_offset)
		return;
	found.room = strtoull(name + room_offset, NULL, 10);
	memcpy(found.first, name + prefix_size, STAMP_SIZE);
	memcpy(found.last, name + prefix_size + STAMP_SIZE + strlen("-"), STAMP_SIZE);
	found.mark = mark_path(series, &found);
	if (!strcmp(base_name(found.mark), name) && stamp_parse(found.first, &realtime_ns) &&
	    stamp_parse(found.last, &realtime_ns))
		*kept = found;
	else
		free(found.mark);
}

/* Returns whether @name is one of the series. */
static bool identify(struct old_file *file, const char *name)
{
	const struct series *series = file->series;
	const char *stamp = find_stamp(series, name, REDUCED_SUFFIX);
	struct written_file *written;

	file->is_copy = stamp;
	stamp = stamp ?: find_stamp(series, name, "");
	file->is_part = !stamp;
	if (!stamp && *name == '.')
		stamp = find_stamp(series, name + 1, PART_SUFFIX) ?:
				find_stamp(series, name + 1, REDUCED_SUFFIX PART_SUFFIX);
	if (!stamp)
		return false;
	memcpy(file->stamp, stamp, STAMP_SIZE);
	written = map_find(&series->written, stamp, STAMP_SIZE);
	if (written) {
		written->is_listed = true;
		file->number = written->number;
	}
	return true;
}

/* @sign is 1, or -1 to take it away. */
static void count_file(struct old_files *files, const struct old_file *file, int sign)
{
	size_t i;

	for (i = 0; i < NR_MEASURES; i++) {
		files->bytes[i] += sign * file->bytes[i];
		files->copies_bytes[i] += file->is_copy ? sign * file->bytes[i] : 0;
	}
	files->nr_copies += file->is_copy ? sign : 0;
}

/* Another program may have taken them away, as one that archives them does. */
static void forget_unlisted(struct series *series)
{
	struct written_file **all = map_sorted(&series->written, NULL);
	size_t count = series->written.count;

	while (count--) {
		if (all[count]->is_listed)
			all[count]->is_listed = false;
		else
			map_remove(&series->written, all[count]);
	}
	free(all);
}

static void list_files(struct series *series, struct old_files *files)
{
	DIR *folder = opendir(series->folder);
	const struct dirent *entry;
	struct old_file file;
	struct stat status;

	if (!folder)
		return;
	for (errno = 0; (entry = readdir(folder)); errno = 0) {
		note_mark(series, entry->d_name, &files->kept);
		file = (struct old_file){ series };
		if (!identify(&file, entry->d_name) ||
		    fstatat(dirfd(folder), entry->d_name, &status, AT_SYMLINK_NOFOLLOW) ||
		    !S_ISREG(status.st_mode))
			continue;
		file.path = xasprintf("%s%s", series->folder, entry->d_name);
		file.bytes[BY_SIZE] = status.st_size;
		file.bytes[ON_DISK] = (uint64_t)status.st_blocks * BLOCK_SIZE;
		*APPEND(files->items, files->count) = file;
		count_file(files, &file, 1);
		files->largest = max_u64(files->largest, status.st_size);
	}
	if (!errno)
		forget_unlisted(series);
	closedir(folder);
}

static void old_files_deinit(struct old_files *files)
{
	while (files->count)
		free(files->items[--files->count].path);
	free(files->items);
	free(files->kept.mark);
}

/* The clock can be set back, so this run's files go by the order in which it has written them. */
static int by_age(const void *left, const void *right)
{
	const struct old_file *a = left, *b = right;

	return a->number || b->number ? compare_u64(a->number, b->number) :
					strcmp(a->stamp, b->stamp);
}

/* Whether its interval has another finished file. The files must be of one series, and in order. */
static bool has_sibling(const struct old_files *files, const struct old_file *file)
{
	const struct old_file *other = file;

	while (other > files->items && !by_age(other - 1, file))
		other--;
	for (; other < files->items + files->count && !by_age(other, file); other++)
		if (other != file && !other->is_part)
			return true;
	return false;
}

static void delete_file(struct old_files *files, struct old_file *file)
{
	if (unlink(file->path) && errno != ENOENT)
		warn_later("cannot delete %s: %s", file->path, strerror(errno));
	count_file(files, file, -1);
	free(file->path);
	file->path = NULL;
}

/* The oldest tenth leaves its copies behind. */
static bool is_kept(const struct kept_files *kept, const struct old_file *file)
{
	return (file->is_copy || strcmp(file->stamp, kept->first) >= 0) &&
	       strcmp(file->stamp, kept->last) <= 0;
}

/* The oldest copy or other file from @file on that may be deleted, or NULL. */
static struct old_file *next_to_go(struct old_files *files, struct old_file *file, bool is_copy,
				   const struct kept_files *kept)
{
	for (; file && by_age(file, &files->items[files->count - 1]); file++)
		if (file->path && file->is_copy == is_copy && !(kept && is_kept(kept, file)))
			return file;
	return NULL;
}

/* Deletes the oldest files until the rest take @limit. A copy never goes before its file. @kept may be NULL. */
static void delete_down_to(struct old_files *files, enum measure measure, uint64_t limit,
			   const struct kept_files *kept)
{
	struct old_file *whole = files->items, *copy = files->items;
	bool has_many_copies;

	while (files->bytes[measure] > limit) {
		whole = next_to_go(files, whole, false, kept);
		copy = next_to_go(files, copy, true, kept);
		has_many_copies = files->copies_bytes[measure] > limit / COPIES_PART ||
				  files->nr_copies > MAX_COPIES;
		if (copy && (!whole || (has_many_copies && by_age(copy, whole) < 0)))
			delete_file(files, copy);
		else if (whole)
			delete_file(files, whole);
		else
			return;
	}
}

/* Marks all files but the oldest tenth, and all their copies. Returns false if the disk does not take the mark. */
static bool keep_history(const struct series *series, struct old_files *files)
{
	uint64_t may_go = files->bytes[ON_DISK] / GIVES_WAY_PART;
	struct kept_files *kept = &files->kept;
	const struct old_file *file;
	int fd;

	for (file = files->items; file < files->items + files->count; file++) {
		if (!file->path || file->is_copy)
			continue;
		if (!*kept->first && file->bytes[ON_DISK] <= may_go) {
			may_go -= file->bytes[ON_DISK];
			continue;
		}
		if (!*kept->first || strcmp(file->stamp, kept->first) < 0)
			memcpy(kept->first, file->stamp, STAMP_SIZE);
		if (strcmp(file->stamp, kept->last) > 0)
			memcpy(kept->last, file->stamp, STAMP_SIZE);
	}
	if (!*kept->first)
		return false;
	kept->room = series->best_room;
	kept->mark = mark_path(series, kept);
	fd = open(kept->mark, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
	close_fd(fd);
	return fd >= 0;
}

/*
 * Our own files do not change the sum of what they take and what is free. So if that sum has fallen,
 * another program has taken the room, and would take all that we free.
 */
static void leave_room(struct series *series, struct old_files *files)
{
	uint64_t spare = SPARE_FILES * files->largest + SPARE_BYTES, available, room;
	uint64_t tolerance = min_u64(spare / 4, files->bytes[ON_DISK] / GIVES_WAY_PART);
	struct statvfs disk;

	if (statvfs(series->folder, &disk) || !disk.f_blocks)
		return;
	available = (uint64_t)disk.f_bavail * disk.f_frsize;
	room = files->bytes[ON_DISK] + available;
	/* An earlier run that had the disk to itself has left at least this much. */
	if (!series->best_room)
		series->best_room = files->bytes[ON_DISK] + spare / 2;
	if (room > series->best_room || available >= spare + files->largest)
		series->best_room = room;
	/* The other program has given the room back, or more is free than our own deletions can explain. */
	if (files->kept.mark && (room + tolerance / 2 >= files->kept.room ||
				 available >= 2 * spare + files->bytes[ON_DISK] / GIVES_WAY_PART)) {
		unlink(files->kept.mark);
		free(files->kept.mark);
		files->kept = (struct kept_files){ NULL };
	}
	if (available >= spare)
		return;
	if (files->kept.mark || room + tolerance < series->best_room) {
		warn_later(
			"the disk of %s is nearly full; the files from before that stay, but for their oldest tenth, and newer ones replace each other",
			series->folder);
		if (files->kept.mark || keep_history(series, files))
			delete_down_to(files, ON_DISK, room - min_u64(room, spare), &files->kept);
	} else {
		warn_later("the disk of %s is nearly full, so less is kept than --keep allows",
			   series->folder);
		delete_down_to(files, ON_DISK,
			       series->best_room - min_u64(series->best_room, spare), NULL);
	}
}

void series_prune(struct series *const *all, size_t count, uint64_t keep)
{
	struct old_files files = { 0 };
	size_t i;

	for (i = 0; i < count; i++)
		list_files(all[i], &files);
	if (files.count) {
		qsort(files.items, files.count, sizeof(*files.items), by_age);
		delete_down_to(&files, BY_SIZE, keep, NULL);
		leave_room(all[0], &files);
	}
	if (files.bytes[BY_SIZE] > keep)
		warn_later(
			"one interval's files take more than --keep; raise it, or shorten --interval");
	old_files_deinit(&files);
}

void series_find_unreduced(struct series *series, void (*each)(const char *path, void *context),
			   void *context)
{
	struct old_files files = { 0 };
	const struct old_file *file;
	size_t i;

	list_files(series, &files);
	if (files.count)
		qsort(files.items, files.count, sizeof(*files.items), by_age);
	for (i = 0; i < files.count; i++) {
		file = &files.items[i];
		if (!file->is_copy && !file->is_part && !has_sibling(&files, file))
			each(file->path, context);
	}
	old_files_deinit(&files);
}
