// SPDX-License-Identifier: GPL-2.0
/* Opens and reads files with care. */
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <linux/magic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

#include "util/file.h"

#define MAX_TEXT_SIZE (256UL << 20)
#define MAX_LINKS 16

void close_fd(int fd)
{
	int saved = errno;

	if (fd >= 0)
		close(fd);
	errno = saved;
}

int read_fd(int fd, struct buffer *text)
{
	const size_t step = 8192;
	ssize_t got;

	text->size = 0;
	do {
		got = read(fd, buffer_reserve(text, step), step);
		text->size += got > 0 ? got : 0;
		if (text->size > MAX_TEXT_SIZE) {
			errno = EFBIG;
			got = -1;
		}
	} while (got > 0 || (got < 0 && errno == EINTR));
	buffer_string(text);
	return got ? -1 : 0;
}

int read_file(const char *path, struct buffer *text)
{
	int fd = open(path, O_RDONLY | O_CLOEXEC);
	int result = fd < 0 ? -1 : read_fd(fd, text);

	close_fd(fd);
	return result;
}

static bool is_plain_file(int handle, const char *link)
{
	struct statfs filesystem;
	struct stat status;

	/* Before Linux 3.12, fstatfs() refuses an O_PATH descriptor. */
	if (fstat(handle, &status) || !S_ISREG(status.st_mode) || statfs(link, &filesystem))
		return false;
	/* No such filesystem has blocks. A tmpfs without a limit has none either. */
	return filesystem.f_blocks || filesystem.f_type == TMPFS_MAGIC ||
	       (filesystem.f_type != PROC_SUPER_MAGIC && filesystem.f_type != SYSFS_MAGIC &&
		status.st_size);
}

int open_regular(int handle)
{
	char link[64];
	int fd = -1;

	if (handle < 0)
		return -1;
	snprintf(link, sizeof(link), "/proc/self/fd/%d", handle);
	if (is_plain_file(handle, link))
		fd = open(link, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
	else
		errno = EINVAL;
	close_fd(handle);
	return fd;
}

/* Drops ".", ".." and doubled slashes, as text. Returns false if the result is too long. */
static bool normalise(char out[PATH_MAX], const char *path)
{
	size_t size = 0, part;

	for (; *path; path += part + (path[part] == '/')) {
		part = strcspn(path, "/");
		if (part == 2 && starts_with(path, "..")) {
			while (size && out[--size] != '/')
				continue;
		} else if (part > 1 || (part && *path != '.')) {
			if (size + part + 2 > PATH_MAX)
				return false;
			out[size++] = '/';
			memcpy(out + size, path, part);
			size += part;
		}
	}
	out[size] = '\0';
	return true;
}

/*
 * Opens a normalised path one part at a time. At a symbolic link it fails, and sets
 * *@next to the path with that link replaced.
 */
static int walk(int root, char *path, bool follow_last_link, char **next)
{
	int handle = fcntl(root, F_DUPFD_CLOEXEC, 0), folder;
	char target[PATH_MAX], *name, *rest;
	ssize_t size;

	for (name = *path ? path + 1 : NULL; name && handle >= 0; name = rest) {
		rest = strchr(name, '/');
		if (rest)
			*rest++ = '\0';
		folder = handle;
		handle = -1;
		size = -1;
		if (rest || follow_last_link)
			size = readlinkat(folder, name, target, sizeof(target));
		if (size > 0)
			*next = xasprintf("%.*s%.*s/%s", *target == '/' ? 0 : (int)(name - path),
					  path, (int)size, target, rest ?: "");
		else
			handle = openat(folder, name, O_PATH | O_NOFOLLOW | O_CLOEXEC);
		close_fd(folder);
		if (rest)
			rest[-1] = '/';
	}
	return handle;
}

int open_in_root(int root, const char *path, bool follow_last_link)
{
	char normal[PATH_MAX], *next;
	bool fits = normalise(normal, path);
	int handle, links;

	for (links = 0; fits && links < MAX_LINKS; links++) {
		next = NULL;
		handle = walk(root, normal, follow_last_link, &next);
		if (!next)
			return open_regular(handle);
		fits = normalise(normal, next);
		free(next);
	}
	errno = fits ? ELOOP : ENAMETOOLONG;
	return -1;
}

bool read_in(const char *folder, const char *name, struct buffer *text)
{
	char *path = xasprintf("%s/%s", folder, name);
	bool good = !read_file(path, text);

	free(path);
	return good;
}

uint64_t number_after(const char *text, const char *label)
{
	const char *line = strstr(text, label);

	return line ? strtoull(line + strlen(label), NULL, 10) : 0;
}
