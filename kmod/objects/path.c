// SPDX-License-Identifier: GPL-2.0
/*
 * Builds a path by following d_parent under RCU. d_path() is of no use at a capture: it can take
 * rename_lock, which sleeps on PREEMPT_RT and which an interrupt may have found held.
 */
#include <linux/dcache.h>
#include <linux/fs.h>
#include <linux/mount.h>

#include "core/peek.h"
#include "path.h"
#include "unprivileged/access.h"

/* Any rename on the machine spoils a walk. */
#define MAX_TRIES 3

/* The path grows backwards, from the end of the buffer. */
struct walk {
	char *buffer;
	u32 room;
	u32 size;
	u32 below_mount_root; /* the size when that root was met */
	u32 below_task_root;
	u32 flags;
};

/* During a rename, the name and its length may not belong together. */
static bool prepend(struct walk *walk, const struct dentry *dentry)
{
	u32 length = READ_ONCE(dentry->d_name.len);
	char *start;

	if (length >= walk->room - walk->size)
		return false;
	start = walk->buffer + walk->room - walk->size - length - 1;
	if (!peek(start + 1, READ_ONCE(dentry->d_name.name), length))
		return false;
	*start = '/';
	walk->size += length + 1;
	return true;
}

static void note_roots(struct walk *walk, const struct path *root, const struct vfsmount *mount,
		       const struct dentry *dentry)
{
	/* A root above the mount's root cannot be reached through this mount. */
	if (walk->flags & OFFCPU_FD_MOUNT_ROOT)
		return;
	if (mount == root->mnt && dentry == root->dentry) {
		walk->flags |= OFFCPU_FD_TASK_ROOT;
		walk->below_task_root = walk->size;
	}
	if (dentry == mount->mnt_root) {
		walk->flags |= OFFCPU_FD_MOUNT_ROOT;
		walk->below_mount_root = walk->size;
	}
}

/* Under rcu_read_lock(). Each step takes room, so the walk ends even if renames make a loop. */
static void walk_up(struct walk *walk, const struct collector *collector, const struct path *path)
{
	const struct cred *owner = collector->trace->owner;
	const struct dentry *dentry = path->dentry, *parent;

	for (;; dentry = parent) {
		note_roots(walk, &collector->root, path->mnt, dentry);
		if (owner && walk->flags)
			return;
		parent = READ_ONCE(dentry->d_parent);
		if (parent == dentry)
			break;
		if (owner && !access_may_search(owner, READ_ONCE(parent->d_inode))) {
			walk->flags = OFFCPU_FD_NO_PATH;
			return;
		}
		if (!prepend(walk, dentry)) {
			walk->flags |= OFFCPU_FD_TRUNCATED;
			return;
		}
	}
	/* A file that was opened by its handle may not be connected to the root. */
	if (dentry != dentry->d_sb->s_root && !(walk->flags & OFFCPU_FD_MOUNT_ROOT))
		walk->flags |= OFFCPU_FD_TRUNCATED;
}

/* Reads rename_lock's count, but never waits for a writer as read_seqbegin() does. */
static bool walk_between_renames(struct walk *walk, const struct collector *collector,
				 const struct path *path)
{
	unsigned int count = compat_rename_count();

	if (count & 1)
		return false;
	walk->size = 0;
	walk->flags = 0;
	/* Pairs with write_sequnlock(). */
	smp_rmb();
	rcu_read_lock();
	walk_up(walk, collector, path);
	rcu_read_unlock();
	/* A rename unhashes the dentry for a short time, so this too is tested inside the count. */
	if (d_unlinked(path->dentry))
		walk->flags |= OFFCPU_FD_DELETED;
	/* Pairs with write_seqlock(). */
	smp_rmb();
	return compat_rename_count() == count;
}

/* A restricted opener gets only a path that is known to lie below a root that it can see. */
static bool may_tell(const struct collector *collector, const struct path *path, u32 flags)
{
	if (!collector->trace->owner)
		return true;
	return flags &
	       (path->mnt == collector->root.mnt ? OFFCPU_FD_TASK_ROOT : OFFCPU_FD_MOUNT_ROOT);
}

static void describe_path(const struct collector *collector, const struct path *path,
			  struct offcpu_descriptor *out, char *name, u32 room)
{
	struct walk walk = { .buffer = name, .room = room };
	unsigned int tries = 0;

	while (tries < MAX_TRIES && !walk_between_renames(&walk, collector, path))
		tries++;
	if (tries == MAX_TRIES || !may_tell(collector, path, walk.flags)) {
		out->flags |= OFFCPU_FD_NO_PATH;
		return;
	}
	memmove(name, name + room - walk.size, walk.size);
	out->name_size = walk.size;
	out->flags |= walk.flags | OFFCPU_FD_PATH;
	if (collector->trace->owner)
		out->flags |= OFFCPU_FD_RELATIVE;
	if (walk.flags & OFFCPU_FD_MOUNT_ROOT)
		out->mount_root = walk.size - walk.below_mount_root;
	if (walk.flags & OFFCPU_FD_TASK_ROOT)
		out->task_root = walk.size - walk.below_task_root;
}

void path_describe(const struct collector *collector, const struct file *file,
		   struct offcpu_descriptor *out, char *name, u32 room)
{
	const struct dentry *dentry = file->f_path.dentry;
	const char *text = READ_ONCE(dentry->d_name.name);
	u32 length = min(READ_ONCE(dentry->d_name.len), room);

	if (compat_is_pidfs(dentry->d_sb)) {
		out->name_size = scnprintf(name, room, "[pidfd]");
	} else if (!IS_ROOT(dentry) || dentry == file->f_path.mnt->mnt_root) {
		describe_path(collector, &file->f_path, out, name, room);
	} else if (length && peek(name, text, length)) {
		/* The file is in no folder. The name "/" marks a dentry that has no name. */
		out->name_size = length == 1 && *name == '/' ? 0 : length;
		/* If the file is being linked just now, length may belong to its new name. */
		out->name_size = strnlen(name, out->name_size);
	}
}
