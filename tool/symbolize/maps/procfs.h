/* SPDX-License-Identifier: GPL-2.0 */
/* Parses the text of /proc. */
#ifndef SYMBOLIZE_MAPS_PROCFS_H
#define SYMBOLIZE_MAPS_PROCFS_H

#include "util/util.h"

/* What the kernel says of a mapped file. All zero for anonymous memory. */
struct file_id {
	uint32_t major;
	uint32_t minor;
	uint64_t inode;
};

struct map_line {
	uint64_t start;
	uint64_t end;
	uint64_t offset;
	struct file_id id;
	bool executable;
	const char *path;
};

/* Parses the next good line of /proc/PID/maps, and cuts it off *@text in place. */
bool procfs_next_mapping(char **text, struct map_line *line);

/* From /proc/PID/stat. 0 for a process without memory. */
uint64_t procfs_start_stack(const char *text);

struct proc_status {
	char state;
	bool has_memory;
	uint32_t pid; /* of the process */
	uint32_t parent;
	uint32_t inner_pid; /* the same, in its own PID namespace */
	uint32_t inner_tid; /* the thread's own ID there */
	uint32_t uid; /* the effective one */
	uint32_t threads;
	uint32_t tracer; /* or 0 */
	uint64_t switches;
	uint64_t memory_kb; /* resident or in swap */
	char name[16];
};

bool procfs_parse_status(const char *text, struct proc_status *status);

/* Reads /proc/@id/@name. Returns 0, or -1 with errno. "stat" and "maps" can hang. */
int procfs_read(uint32_t id, const char *name, struct buffer *text);
/* Never waits for the target. */
bool procfs_status(uint32_t id, struct proc_status *status);
/* Whether /proc refuses us the details of this process. It asks much the same as the module. */
bool procfs_is_refused(uint32_t id);
/* Every process, or every thread of one, in an array to free. */
uint32_t *procfs_list(size_t *count);
uint32_t *procfs_list_threads(uint32_t pid, size_t *count);
/* The thread of @pid that has @inner_tid in its own PID namespace, or 0. */
uint32_t procfs_find_thread(uint32_t pid, uint32_t inner_tid);
/* Its name, interned; or NULL. */
const char *procfs_comm(uint32_t id);
/* Reads the link /proc/@id/@name, which touches no filesystem. Gives "" if that fails. */
const char *procfs_link(uint32_t id, const char *name, char *text, size_t size);

/* One line of /proc/PID/mountinfo. */
struct mount_line {
	uint32_t major;
	uint32_t minor;
	const char *root; /* the folder of the filesystem that is mounted */
	const char *point;
	const char *type;
	const char *source;
	const char *options; /* the filesystem's */
};

/* As procfs_next_mapping(). */
bool procfs_next_mount(char **text, struct mount_line *line);

#endif
