// SPDX-License-Identifier: GPL-2.0
/* The requests that a lock blocks follow it, each marked with "->". */
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/sysmacros.h>

#include "source/holders/file_locks.h"
#include "source/holders/holders.h"
#include "symbolize/name/syscall.h"
#include "util/file.h"

struct file_lock {
	bool is_request;
	bool is_exclusive;
	int pid; /* -1 for a lock of an open file description */
	dev_t device;
	uint64_t inode;
	uint64_t first;
	uint64_t last;
};

/* "1: -> POSIX  ADVISORY  WRITE 812 fe:00:12 0 EOF" */
static bool parse_lock(const char *text, struct file_lock *lock)
{
	char line[256], mode[16], last[24], *rest;
	unsigned int major, minor;

	snprintf(line, sizeof(line), "%.*s", (int)strcspn(text, "\n"), text);
	rest = strstr(line, "->");
	lock->is_request = rest;
	if (sscanf(rest ?: line, "%*s %*s %*s %15s %d %x:%x:%" SCNu64 " %" SCNu64 " %23s", mode,
		   &lock->pid, &major, &minor, &lock->inode, &lock->first, last) != 7)
		return false;
	lock->is_exclusive = !strcmp(mode, "WRITE");
	lock->device = makedev(major, minor);
	lock->last = strcmp(last, "EOF") != 0 ? strtoull(last, NULL, 10) : UINT64_MAX;
	return true;
}

/* A request may be listed under a lock only because it is queued behind another request. */
static bool conflicts(const struct file_lock *held, const struct file_lock *request)
{
	return (held->is_exclusive || request->is_exclusive) && held->first <= request->last &&
	       request->first <= held->last;
}

uint32_t file_lock_holder(const char *locks, uint32_t waiter, dev_t device, uint64_t inode)
{
	struct file_lock held = { 0 }, lock;
	int holder = 0;

	for (; *locks; locks = strchrnul(locks, '\n'), locks += !!*locks) {
		if (!parse_lock(locks, &lock)) {
			held.pid = 0;
		} else if (!lock.is_request) {
			held = lock;
		} else if (lock.pid == (int)waiter && lock.device == device &&
			   lock.inode == inode) {
			/* Two threads of the waiter may wait for different parts of the file. */
			if (held.pid <= 0 || !conflicts(&held, &lock) ||
			    (holder && holder != held.pid))
				return 0;
			holder = held.pid;
		}
	}
	return holder;
}

/* "lock:	1: FLOCK  ADVISORY  WRITE 812 fe:00:12 0 EOF" */
static bool lists_lock(const char *fdinfo, dev_t device, uint64_t inode)
{
	static const char label[] = "\nlock:";
	struct file_lock lock;

	while ((fdinfo = strstr(fdinfo, label))) {
		fdinfo += strlen(label);
		if (parse_lock(fdinfo, &lock) && !lock.is_request && lock.device == device &&
		    lock.inode == inode)
			return true;
	}
	return false;
}

/*
 * A flock belongs to an open file. The process that took it may be gone, as after a shell's `flock 9`,
 * so the holders are those that have such a file open.
 */
static bool find_flock(struct holders *holders, const struct decoded *record, struct holder *holder)
{
	const struct offcpu_descriptor *file = record->descriptors[0].info;
	struct candidates keepers = { 0 };
	char name[32], link[PATH_MAX];
	struct buffer text = { 0 };
	struct open_files files;
	size_t i;

	snprintf(name, sizeof(name), "fd/%d", file->fd);
	files = census_files(&holders->census,
			     procfs_link(record->header->task.tid, name, link, sizeof(link)));
	for (i = 0; i < files.count; i++)
		if (open_file_read_info(&files.items[i], &text) &&
		    lists_lock(text.data, file->device, file->inode))
			candidates_add(&keepers, files.items[i].process);
	buffer_deinit(&text);
	return holder_choose(holder, &keepers, candidates_oldest(&keepers));
}

bool find_file_lock(struct holders *holders, const struct sleeper *sleeper, struct holder *holder)
{
	const struct decoded *record = sleeper->record;
	const struct offcpu_descriptor *file;

	if (!record->nr_descriptors || record->wait->state != OFFCPU_STATE_S)
		return false;
	file = record->descriptors[0].info;
	holder->relation = RELATION_FILE_LOCK;
	if (syscall_is(record->syscall, "flock"))
		return find_flock(holders, record, holder);
	if ((!syscall_is(record->syscall, "fcntl") && !syscall_is(record->syscall, "fcntl64")) ||
	    (!holders->locks.data && read_file("/proc/locks", &holders->locks)))
		return false;
	/* Any thread of a process can release its lock, or make it exit. */
	holder->is_needed = holder_identify(holder, file_lock_holder(holders->locks.data,
								     record->header->task.pid,
								     file->device, file->inode)) ==
			    1;
	return holder->task.tid;
}
