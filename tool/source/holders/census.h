/* SPDX-License-Identifier: GPL-2.0 */
/* The machine's processes and what they have open, as /proc shows them. Each list is read when it is first needed. */
#ifndef SOURCE_HOLDERS_CENSUS_H
#define SOURCE_HOLDERS_CENSUS_H

#include "symbolize/maps/procfs.h"
#include "util/map.h"

struct open_file {
	const struct proc_status *process;
	int fd;
};

struct open_files {
	struct open_file *items; /* by PID */
	size_t count;
};

/* A zeroed one has read nothing. */
struct census {
	struct proc_status *processes; /* by PID; without kernel threads and zombies */
	size_t nr_processes;
	bool has_processes, has_files;
	bool lacks_files; /* some processes were refused, or have too many */
	struct map files; /* by the last part of their name: struct open_files */
};

const struct proc_status *census_processes(struct census *census, size_t *count);
/* NULL if there is no such process. */
const struct proc_status *census_process(struct census *census, uint32_t pid);
/* The descriptors whose link ends in the same name as @link: "pipe:[7]", "socket:[8]" or a file's. */
struct open_files census_files(struct census *census, const char *link);
void census_deinit(struct census *census);

/* Whether the descriptor is open for reading (S_IRUSR), or for writing (S_IWUSR). */
bool open_file_has_mode(const struct open_file *file, unsigned int mode);
/* Replaces @text by its fdinfo. Returns whether that could be read. */
bool open_file_read_info(const struct open_file *file, struct buffer *text);

/* Distinct processes, any of which could end a wait. A zeroed one is empty. */
struct candidates {
	const struct proc_status **items;
	size_t count;
};

/* Processes must be added in the order of their PIDs. */
void candidates_add(struct candidates *candidates, const struct proc_status *process);
/*
 * A parent often keeps what it has passed on, and the child is the one that uses it. So the first gives the
 * newest that is no other's parent. The second gives the oldest that is no other's child. NULL for none.
 */
const struct proc_status *candidates_youngest(const struct candidates *candidates);
const struct proc_status *candidates_oldest(const struct candidates *candidates);

#endif
