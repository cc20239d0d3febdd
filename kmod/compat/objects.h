/* SPDX-License-Identifier: GPL-2.0 */
/* What kmod/objects/ needs of a kernel, where kernels differ. */
#ifndef OFFCPU_COMPAT_OBJECTS_H
#define OFFCPU_COMPAT_OBJECTS_H

#include <linux/fs.h>
#include <linux/magic.h>
#include <linux/perf_event.h>
#include <linux/pipe_fs_i.h>
#include <linux/uaccess.h>

#include "compat.h"

/* Both came with KASAN. */
#ifndef READ_ONCE_NOCHECK
#define READ_ONCE_NOCHECK READ_ONCE
#endif
#ifndef __no_sanitize_address
#define __no_sanitize_address
#endif

/* The link of a wait queue's entry. Its name changed in 4.13, but it has always followed func. */
#define compat_wait_link(wait) ((const struct list_head *)(&(wait)->func + 1))

/* Returns 0, or an error in place of a fault. */
static inline long compat_read_kernel(void *to, const void *from, size_t size)
{
#ifdef HAS_KERNEL_NOFAULT
	return copy_from_kernel_nofault(to, from, size);
#else
	return probe_kernel_read(to, from, size);
#endif
}

/* Odd during a rename. The kernel's own accessors take the lock then, on PREEMPT_RT. */
static inline unsigned int compat_rename_count(void)
{
#ifdef HAS_SEQCOUNT_LOCKTYPE
	return READ_ONCE(rename_lock.seqcount.seqcount.sequence);
#else
	return READ_ONCE(rename_lock.seqcount.sequence);
#endif
}

static inline bool compat_pipe_is_empty(const struct pipe_inode_info *pipe)
{
#ifdef HAS_PIPE_RING
	return pipe_empty(READ_ONCE(pipe->head), READ_ONCE(pipe->tail));
#else
	return !READ_ONCE(pipe->nrbufs);
#endif
}

static inline bool compat_pipe_is_full(const struct pipe_inode_info *pipe)
{
#ifdef HAS_PIPE_RING
	return pipe_full(READ_ONCE(pipe->head), READ_ONCE(pipe->tail), READ_ONCE(pipe->max_usage));
#else
	return READ_ONCE(pipe->nrbufs) >= READ_ONCE(pipe->buffers);
#endif
}

/* From 6.9 a pidfd has a filesystem of its own, and a dentry with no name. */
static inline bool compat_is_pidfs(const struct super_block *sb)
{
#ifdef PID_FS_MAGIC
	return sb->s_magic == PID_FS_MAGIC;
#else
	return false;
#endif
}

static inline unsigned long compat_restart_function(struct task_struct *task)
{
#ifdef HAS_TASK_RESTART_BLOCK
	return (unsigned long)task->restart_block.fn;
#else
	return (unsigned long)task_thread_info(task)->restart_block.fn;
#endif
}

/* By the freezer of cgroup v2, in which a thread sleeps interruptibly. */
static inline bool compat_task_is_frozen(const struct task_struct *task)
{
#ifdef HAS_TASK_FROZEN
	return task->frozen;
#else
	return false;
#endif
}

/* New kernels leave the member unset for an address of 0. */
static inline unsigned long compat_sample_address(const struct perf_sample_data *data)
{
#ifdef HAS_SAMPLE_FLAGS
	return data->sample_flags & PERF_SAMPLE_ADDR ? data->addr : 0;
#else
	return data->addr;
#endif
}

#endif
