// SPDX-License-Identifier: GPL-2.0
/* Nothing here follows a link of /proc, because the file behind it may be on a mount that hangs. */
#include <dirent.h>
#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "source/holders/census.h"

/* A link takes about 5 us, and the rings are not drained meanwhile. */
#define MAX_LINKS_READ 65536
#define MAX_LINKS_OF_PROCESS 4096

static int by_pid(const void *left, const void *right)
{
	return compare_u64(((const struct proc_status *)left)->pid,
			   ((const struct proc_status *)right)->pid);
}

const struct proc_status *census_processes(struct census *census, size_t *count)
{
	size_t nr_pids = 0, i;
	uint32_t *pids = census->has_processes ? NULL : procfs_list(&nr_pids);
	struct proc_status status;

	for (i = 0; i < nr_pids; i++)
		if (procfs_status(pids[i], &status) && (status.has_memory || status.threads > 1))
			*APPEND(census->processes, census->nr_processes) = status;
	if (pids && census->processes)
		qsort(census->processes, census->nr_processes, sizeof(status), by_pid);
	free(pids);
	census->has_processes = true;
	*count = census->nr_processes;
	return census->processes;
}

const struct proc_status *census_process(struct census *census, uint32_t pid)
{
	const struct proc_status key = { .pid = pid };
	size_t count;
	const struct proc_status *all = census_processes(census, &count);

	return all ? bsearch(&key, all, count, sizeof(key), by_pid) : NULL;
}

static void add_file(struct census *census, const char *name, struct open_file file)
{
	struct open_files *files = map_get(&census->files, name, strlen(name), sizeof(*files),
					   NULL);

	*APPEND(files->items, files->count) = file;
}

/* Returns how many links it has read. */
static size_t read_links(struct census *census, const struct proc_status *process, size_t most)
{
	char path[64], link[PATH_MAX];
	const struct dirent *entry;
	size_t count = 0;
	ssize_t size;
	DIR *folder;

	snprintf(path, sizeof(path), "/proc/%u/fd", process->pid);
	folder = opendir(path);
	if (!folder) {
		census->lacks_files |= errno != ENOENT;
		return 0;
	}
	while (count < most && (entry = readdir(folder))) {
		size = readlinkat(dirfd(folder), entry->d_name, link, sizeof(link) - 1);
		if (size <= 0) {
			census->lacks_files |= errno == EACCES;
			continue;
		}
		link[size] = '\0';
		add_file(census, base_name(link),
			 (struct open_file){ process, (int)strtol(entry->d_name, NULL, 10) });
		count++;
	}
	closedir(folder);
	census->lacks_files |= count == most;
	return count;
}

struct open_files census_files(struct census *census, const char *link)
{
	size_t left = MAX_LINKS_READ, count, i;
	const struct proc_status *all = census_processes(census, &count);
	const char *name = base_name(link);
	const struct open_files *files;

	for (i = 0; i < count && !census->has_files; i++)
		left -= read_links(census, &all[i], min_u64(left, MAX_LINKS_OF_PROCESS));
	census->has_files = true;
	files = map_find(&census->files, name, strlen(name));
	return files ? *files : (struct open_files){ NULL };
}

void census_deinit(struct census *census)
{
	struct open_files *files;
	size_t position = 0;

	while ((files = map_next(&census->files, &position)))
		free(files->items);
	map_clear(&census->files);
	free(census->processes);
}

bool open_file_has_mode(const struct open_file *file, unsigned int mode)
{
	struct stat status;
	char path[64];

	snprintf(path, sizeof(path), "/proc/%u/fd/%d", file->process->pid, file->fd);
	return !lstat(path, &status) && status.st_mode & mode;
}

bool open_file_read_info(const struct open_file *file, struct buffer *text)
{
	char name[32];

	snprintf(name, sizeof(name), "fdinfo/%d", file->fd);
	return !procfs_read(file->process->pid, name, text);
}

void candidates_add(struct candidates *candidates, const struct proc_status *process)
{
	if (!candidates->count || candidates->items[candidates->count - 1] != process)
		*APPEND(candidates->items, candidates->count) = process;
}

static bool is_related(const struct candidates *candidates, const struct proc_status *process,
		       bool as_parent)
{
	size_t i;

	for (i = 0; i < candidates->count; i++)
		if (as_parent ? candidates->items[i]->parent == process->pid :
				candidates->items[i]->pid == process->parent)
			return true;
	return false;
}

const struct proc_status *candidates_youngest(const struct candidates *candidates)
{
	size_t i = candidates->count;

	while (i--)
		if (!is_related(candidates, candidates->items[i], true))
			return candidates->items[i];
	return NULL;
}

const struct proc_status *candidates_oldest(const struct candidates *candidates)
{
	size_t i;

	for (i = 0; i < candidates->count; i++)
		if (!is_related(candidates, candidates->items[i], false))
			return candidates->items[i];
	return NULL;
}
