// SPDX-License-Identifier: GPL-2.0
/* Builds the field for a descriptor of any type. */
#include <linux/fs.h>
#include <linux/magic.h>

#include "compat/objects.h"
#include "descriptor.h"
#include "path.h"
#include "socket.h"
#include "unprivileged/access.h"

/* Enough for any name that is not a path. */
#define MIN_NAME_ROOM 256

/* An open file keeps its inode's pipe. */
static u32 pipe_flags(const struct inode *inode, u32 wanted)
{
	const struct pipe_inode_info *pipe = READ_ONCE(inode->i_pipe);
	bool had_writer;

	if (!pipe)
		return 0;
	/* A FIFO that no writer has opened yet is not at its end. */
	had_writer = inode->i_sb->s_magic == PIPEFS_MAGIC || READ_ONCE(pipe->w_counter) > 1;
	if ((wanted & OFFCPU_FD_READ && had_writer && !READ_ONCE(pipe->writers)) ||
	    (wanted & OFFCPU_FD_WRITE && !READ_ONCE(pipe->readers)))
		return OFFCPU_FD_EOF | OFFCPU_FD_READY;
	if ((wanted & OFFCPU_FD_READ && !compat_pipe_is_empty(pipe)) ||
	    (wanted & OFFCPU_FD_WRITE && !compat_pipe_is_full(pipe)))
		return OFFCPU_FD_READY;
	return 0;
}

u32 descriptor_flags(const struct collector *collector, const struct file *file, u32 known)
{
	const struct inode *inode = file->f_path.dentry->d_inode;
	struct sock *sk = socket_of(file);
	u32 flags = 0;

	if (sk)
		flags = socket_flags(sk, known);
	else if (S_ISFIFO(inode->i_mode))
		flags = pipe_flags(inode, known);
	else if (READ_ONCE(inode->i_sb->s_writers.frozen) != SB_UNFROZEN)
		flags = OFFCPU_FD_FROZEN;
	if (!access_allows_file(collector->trace->owner, file))
		flags = (flags & OFFCPU_FD_READY) | OFFCPU_FD_HIDDEN;
	return known | flags;
}

static void describe(const struct collector *collector, const struct file *file,
		     struct offcpu_descriptor *out, u32 room)
{
	/* On old kernels, f_inode of a file in an overlay is that of the layer below. */
	const struct inode *inode = file->f_path.dentry->d_inode;
	struct sock *sk = socket_of(file);

	out->mode = inode->i_mode;
	if (out->flags & OFFCPU_FD_HIDDEN) {
		out->mode &= S_IFMT;
		return;
	}
	out->inode = inode->i_ino;
	out->open_flags = READ_ONCE(file->f_flags);
	out->device = new_encode_dev(inode->i_sb->s_dev);
	if (S_ISCHR(out->mode) || S_ISBLK(out->mode))
		out->rdev = new_encode_dev(inode->i_rdev);
	if (sk)
		socket_describe(collector, sk, out, (char *)(out + 1), room);
	else
		path_describe(collector, file, out, (char *)(out + 1), room);
}

bool descriptor_add(struct collector *collector, int fd, const struct file *file, u32 flags)
{
	struct record *record = &collector->out;
	struct offcpu_descriptor *out = record_next(record);
	u32 room = record_space(record, record->room), padded;

	if (room < sizeof(*out) + MIN_NAME_ROOM)
		return false;
	room = min_t(u32, room - sizeof(*out), OFFCPU_MAX_NAME_SIZE);
	*out = (struct offcpu_descriptor){ .fd = fd, .flags = flags };
	describe(collector, file, out, room);
	padded = round_up(out->name_size, 8);
	memset((char *)(out + 1) + out->name_size, 0, padded - out->name_size);
	record_close_field(record, OFFCPU_FIELD_DESCRIPTOR, sizeof(*out), sizeof(*out) + padded);
	return true;
}
