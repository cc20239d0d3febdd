/* SPDX-License-Identifier: GPL-2.0 */
/* The one rule on what a user without CAP_SYS_ADMIN may see. */
#ifndef OFFCPU_UNPRIVILEGED_ACCESS_H
#define OFFCPU_UNPRIVILEGED_ACCESS_H

#include <linux/cred.h>
#include <linux/sched.h>

struct file;
struct inode;

bool access_is_owners(const struct cred *owner, struct task_struct *task);

/*
 * @owner is NULL for root. Any context, but @task must keep its mm: it is the current
 * thread, or cannot run, or its task_lock() is held.
 */
static __always_inline bool access_allows(const struct cred *owner, struct task_struct *task)
{
	return likely(!owner) || access_is_owners(owner, task);
}

/* access_allows() for a task that may be running. Do not call this under a raw lock. */
bool access_allows_any(const struct cred *owner, struct task_struct *task);

/* Whether an open file of one of the owner's threads may be described. Any context. */
bool access_allows_file(const struct cred *owner, const struct file *file);

/*
 * Whether the names in @folder, which may be NULL, may be told. Under rcu_read_lock(). The groups
 * are those of the current thread, which is a traced one or the reader.
 */
bool access_may_search(const struct cred *owner, const struct inode *folder);

#endif
