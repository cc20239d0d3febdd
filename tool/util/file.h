/* SPDX-License-Identifier: GPL-2.0 */
/* Reads files, some of which any user may have made or replaced. */
#ifndef UTIL_FILE_H
#define UTIL_FILE_H

#include "util/util.h"

/* Replace @text by the whole file, ended by a NUL. Return 0, or -1 with errno. */
int read_file(const char *path, struct buffer *text);
int read_fd(int fd, struct buffer *text);
/* The same for a file in a folder. Returns whether it was read. */
bool read_in(const char *folder, const char *name, struct buffer *text);
/* In such a text, the number that follows @label. 0 for none. */
uint64_t number_after(const char *text, const char *label);

/*
 * Opens a regular file for reading, and never a FIFO, a device or a file of /proc
 * or /sys, which an open or a read could disturb. Consumes @handle, an O_PATH
 * descriptor or -1. Returns a descriptor, or -1 with errno: EINVAL for the wrong kind.
 */
int open_regular(int handle);

/* The same for a path below the folder @root, which no symbolic link can lead out of. */
int open_in_root(int root, const char *path, bool follow_last_link);

/* Takes -1 too. */
void close_fd(int fd);

#endif
