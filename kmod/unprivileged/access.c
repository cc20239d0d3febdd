// SPDX-License-Identifier: GPL-2.0
/*
 * Follows ptrace_may_access(), which is not exported and may not be called under a scheduler
 * lock. This rule is stricter, since no capability overrides it. It asks no security module.
 */
#include <linux/fs.h>

#include "access.h"
#include "compat/compat.h"

static bool has_same_ids(const struct cred *owner, const struct cred *cred)
{
	return uid_eq(cred->uid, owner->fsuid) && uid_eq(cred->euid, owner->fsuid) &&
	       uid_eq(cred->suid, owner->fsuid) && gid_eq(cred->gid, owner->fsgid) &&
	       gid_eq(cred->egid, owner->fsgid) && gid_eq(cred->sgid, owner->fsgid);
}

bool access_is_owners(const struct cred *owner, struct task_struct *task)
{
	const struct cred *cred;
	bool allowed;

	if (task->flags & PF_KTHREAD)
		return false;
	rcu_read_lock();
	cred = __task_cred(task);
	allowed = has_same_ids(owner, cred) && cred->user_ns == owner->user_ns &&
		  cap_issubset(cred->cap_permitted, owner->cap_effective);
	/* Pairs with commit_creds(), which makes a task undumpable before it changes its IDs. */
	smp_rmb();
	allowed = allowed && compat_task_dumpable(task);
	rcu_read_unlock();
	return allowed;
}

bool access_allows_any(const struct cred *owner, struct task_struct *task)
{
	bool allowed;

	if (!owner)
		return true;
	task_lock(task);
	allowed = access_is_owners(owner, task);
	task_unlock(task);
	return allowed;
}

/* A file that was inherited from another user, or passed by one, is that user's. */
bool access_allows_file(const struct cred *owner, const struct file *file)
{
	return !owner || (uid_eq(file->f_cred->fsuid, owner->fsuid) &&
			  file->f_cred->user_ns == owner->user_ns);
}

/* The values that stand for "not cached" are odd. */
static bool has_cached_acl(const struct inode *inode)
{
#ifdef CONFIG_FS_POSIX_ACL
	unsigned long acl = (unsigned long)READ_ONCE(inode->i_acl);

	return acl && !(acl & 1);
#else
	return false;
#endif
}

/* inode_permission() may sleep. So only the mode counts, and an ACL is taken to refuse. */
bool access_may_search(const struct cred *owner, const struct inode *folder)
{
	if (!folder)
		return false;
	if (uid_eq(folder->i_uid, owner->fsuid))
		return folder->i_mode & 0100;
	if (has_cached_acl(folder))
		return false;
	return folder->i_mode & (in_group_p(folder->i_gid) ? 0010 : 0001);
}
