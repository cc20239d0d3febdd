// SPDX-License-Identifier: GPL-2.0
/* A false holder would make a false deadlock, so whatever does not check out gives none. */
#include <linux/futex.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "source/live/file_locks.h"
#include "source/live/holders.h"
#include "source/object/futex.h"
#include "symbolize/maps/procfs.h"
#include "symbolize/name/syscall.h"
#include "util/deadline.h"
#include "util/file.h"

#define MUTEX_KIND_BITS 0x3ff
#define MUTEX_TYPE_MASK 3
#define MUTEX_RECURSIVE 1

static uint64_t pid_namespace_of(uint32_t id)
{
	struct stat status;
	char path[64];

	snprintf(path, sizeof(path), "/proc/%u/ns/pid", id);
	return stat(path, &status) ? 0 : status.st_ino;
}

static uint32_t *tid_slot(struct holders *holders, uint64_t namespace, uint32_t inner_tid,
			  bool *added)
{
	const uint64_t key[] = { namespace, inner_tid };

	return map_get(&holders->tids, key, sizeof(key), sizeof(uint32_t), added);
}

static void read_namespace(struct holders *holders, uint64_t namespace)
{
	size_t nr_pids, nr_tids;
	uint32_t *pids = procfs_list(&nr_pids), *tids;
	struct proc_status status;

	while (nr_pids--) {
		if (pid_namespace_of(pids[nr_pids]) != namespace)
			continue;
		tids = procfs_list_threads(pids[nr_pids], &nr_tids);
		while (nr_tids--)
			if (procfs_status(tids[nr_tids], &status) &&
			    status.inner_tid != tids[nr_tids])
				*tid_slot(holders, namespace, status.inner_tid,
					  NULL) = tids[nr_tids];
		free(tids);
	}
	free(pids);
}

/* Turns an ID as the thread @tid knows it into ours. 0 if that cannot be done. */
static uint32_t translate(struct holders *holders, uint32_t tid, uint32_t inner_tid)
{
	uint64_t namespace = pid_namespace_of(tid);
	bool is_new;

	if (namespace == pid_namespace_of(getpid()) || !inner_tid)
		return inner_tid;
	tid_slot(holders, namespace, 0, &is_new);
	if (is_new && namespace)
		read_namespace(holders, namespace);
	return *tid_slot(holders, namespace, inner_tid, NULL);
}

/* Returns the number of threads in its process, or 0 if there is no such thread. */
static uint32_t identify(uint32_t tid, struct offcpu_task *task)
{
	struct buffer comm = { 0 };
	struct proc_status status;
	bool found = tid && procfs_status(tid, &status) && status.has_memory &&
		     !procfs_read(tid, "comm", &comm) && comm.size;

	if (found) {
		*task = (struct offcpu_task){ status.pid, tid };
		memcpy(task->comm, comm.data, min_u64(comm.size - 1, sizeof(task->comm) - 1));
	}
	buffer_deinit(&comm);
	return found ? status.threads : 0;
}

/* glibc's inner locks, and other libraries' mutexes, wait in the same way and have no owner. */
static uint32_t owner_of(const struct mutex_words *mutex, bool is_32bit)
{
	uint32_t users = is_32bit ? mutex->kind : mutex->users,
		 kind = is_32bit ? mutex->users : mutex->kind;
	bool word_fits = mutex->lock == 2 || (mutex->lock & FUTEX_WAITERS &&
					      (mutex->lock & FUTEX_TID_MASK) == mutex->owner);
	bool count_fits = (kind & MUTEX_TYPE_MASK) == MUTEX_RECURSIVE || mutex->count <= 1;

	return word_fits && count_fits && users && users <= FUTEX_TID_MASK &&
			       !(kind & ~MUTEX_KIND_BITS) ?
		       mutex->owner :
		       0;
}

static bool find_for_futex(struct holders *holders, const struct decoded *record,
			   const struct mutex_words *mutex, struct holder *holder)
{
	const struct offcpu_task *waiter = &record->header->task;
	struct futex_call futex = futex_call_of(record);
	uint32_t id;

	holder->is_needed = !futex.has_timeout;
	if (record->joined)
		return identify(record->joined->tid, &holder->task);
	id = mutex ? owner_of(mutex, record->syscall->flags & OFFCPU_REGS_32BIT) : 0;
	return id && identify(translate(holders, waiter->tid, id), &holder->task) &&
	       (holder->task.pid == waiter->pid || !futex.is_private);
}

/* Any thread of a process can release its file lock, or make it exit. */
static bool identify_process(uint32_t pid, struct holder *holder)
{
	uint32_t threads = identify(pid, &holder->task);

	holder->is_needed = threads == 1;
	return threads;
}

/* A wait for any child has one holder only if there is one child, and no thread to make another. */
static uint32_t only_child(const struct offcpu_task *parent)
{
	char *name = xasprintf("task/%u/children", parent->tid), *end = "";
	struct buffer text = { 0 };
	struct proc_status status;
	uint32_t pid = 0;

	if (procfs_status(parent->tid, &status) && status.threads == 1 &&
	    !procfs_read(parent->pid, name, &text))
		pid = strtoul(text.data, &end, 10);
	pid = strtoul(end, NULL, 10) ? 0 : pid;
	buffer_deinit(&text);
	free(name);
	return pid;
}

static bool find_child(struct holders *holders, const struct decoded *record, struct holder *holder)
{
	const struct offcpu_task *parent = &record->header->task;
	int32_t wanted = (int32_t)record->arguments[0];

	return identify_process(wanted > 0 ? translate(holders, parent->tid, wanted) :
					     only_child(parent),
				holder);
}

struct lock_check {
	uint32_t pid;
	dev_t device;
	uint64_t inode;
	bool is_kept;
};

static void check_lock(void *data)
{
	struct lock_check *check = data;

	check->is_kept = file_lock_is_kept(check->pid, check->device, check->inode);
}

static bool keeps_flock(uint32_t pid, const struct offcpu_descriptor *file)
{
	struct lock_check *check = xzalloc(sizeof(*check));
	bool is_kept;

	*check = (struct lock_check){ pid, file->device, file->inode };
	if (!deadline_run(check_lock, free, check, DEADLINE_MS))
		return false;
	is_kept = check->is_kept;
	free(check);
	return is_kept;
}

static bool find_for_file(struct holders *holders, const struct decoded *record,
			  struct holder *holder)
{
	const struct offcpu_descriptor *file = record->descriptors[0].info;
	uint32_t pid;

	if (!holders->locks.data && read_file("/proc/locks", &holders->locks))
		return false;
	pid = file_lock_holder(holders->locks.data, record->header->task.pid, file->device,
			       file->inode);
	return identify_process(pid, holder) &&
	       (!syscall_is(record->syscall, "flock") || keeps_flock(pid, file));
}

bool holders_find(struct holders *holders, const struct decoded *record,
		  const struct mutex_words *mutex, struct holder *holder)
{
	const struct offcpu_syscall *call = record->syscall;

	if (!call || !record->arguments || record->wait->state != OFFCPU_STATE_S)
		return false;
	if (syscall_is(call, "wait4") || syscall_is(call, "waitpid"))
		return find_child(holders, record, holder);
	if (syscall_is(call, "flock") || syscall_is(call, "fcntl") || syscall_is(call, "fcntl64"))
		return record->nr_descriptors && find_for_file(holders, record, holder);
	return find_for_futex(holders, record, mutex, holder);
}

void holders_deinit(struct holders *holders)
{
	buffer_deinit(&holders->locks);
	map_clear(&holders->tids);
}
