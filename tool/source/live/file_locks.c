// SPDX-License-Identifier: GPL-2.0
/* The requests that a lock blocks follow it, each marked with "->". */
#include <dirent.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/sysmacros.h>

#include "source/live/file_locks.h"
#include "symbolize/maps/procfs.h"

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
		if (parse_lock(fdinfo, &lock) && lock.device == device && lock.inode == inode)
			return true;
	}
	return false;
}

bool file_lock_is_kept(uint32_t pid, dev_t device, uint64_t inode)
{
	struct buffer text = { 0 };
	const struct dirent *entry;
	bool is_kept = false;
	char path[64];
	DIR *folder;

	snprintf(path, sizeof(path), "/proc/%u/fdinfo", pid);
	folder = opendir(path);
	while (folder && !is_kept && (entry = readdir(folder))) {
		snprintf(path, sizeof(path), "fdinfo/%.16s", entry->d_name);
		text.size = 0;
		is_kept = !procfs_read(pid, path, &text) && lists_lock(text.data, device, inode);
	}
	if (folder)
		closedir(folder);
	buffer_deinit(&text);
	return is_kept;
}
