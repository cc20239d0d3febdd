/* SPDX-License-Identifier: GPL-2.0 */
/* A FUSE filesystem in which every name is one file of one page. Names that start with "new" do not exist. */
#ifndef TESTS_WORKLOADS_FUSE_H
#define TESTS_WORKLOADS_FUSE_H

#include <linux/fuse.h>
#include <sys/mount.h>
#include <sys/stat.h>

#include "workload.h"

#define FUSE_FILE_SIZE 4096

union fuse_answer {
	struct fuse_init_out init;
	struct fuse_entry_out entry;
	struct fuse_attr_out attr;
	char data[FUSE_FILE_SIZE];
};

/* Returns the answer's size, or an error below 0. */
static inline int answer_fuse(const struct fuse_in_header *in, union fuse_answer *out)
{
	const struct fuse_attr file = { .size = FUSE_FILE_SIZE,
					.mode = S_IFREG | 0644,
					.nlink = 1 };
	const struct fuse_attr folder = { .mode = S_IFDIR | 0755, .nlink = 2 };

	switch (in->opcode) {
	case FUSE_INIT:
		out->init = (struct fuse_init_out){ .major = 7,
						    .minor = 22,
						    .max_write = FUSE_FILE_SIZE };
		return FUSE_COMPAT_22_INIT_OUT_SIZE;
	case FUSE_LOOKUP:
		out->entry =
			(struct fuse_entry_out){ .nodeid = 2, .attr_valid = 1000, .attr = file };
		return strncmp((const char *)(in + 1), "new", 3) != 0 ? (int)sizeof(out->entry) :
									-ENOENT;
	case FUSE_GETATTR:
		out->attr = (struct fuse_attr_out){ 1000, .attr = in->nodeid == FUSE_ROOT_ID ?
									  folder :
									  file };
		return sizeof(out->attr);
	case FUSE_OPEN:
	case FUSE_OPENDIR:
		return sizeof(struct fuse_open_out);
	case FUSE_READ:
		return FUSE_FILE_SIZE;
	default:
		return -ENOSYS;
	}
}

/* Calls @delay before each answer. */
static inline void serve_fuse(int device, void (*delay)(unsigned int opcode))
{
	static __thread union {
		struct fuse_in_header header;
		char bytes[FUSE_MIN_READ_BUFFER];
	} in;
	struct {
		struct fuse_out_header header;
		union fuse_answer answer;
	} out;
	int size;

	while (read(device, &in, sizeof(in)) > 0) {
		memset(&out, 0, sizeof(out));
		delay(in.header.opcode);
		size = answer_fuse(&in.header, &out.answer);
		out.header = (struct fuse_out_header){ sizeof(out.header) + (size > 0 ? size : 0),
						       size > 0 ? 0 : size, in.header.unique };
		if (write(device, &out, out.header.len) < 0 && errno != ENOENT && errno != EINVAL)
			break;
	}
}

/* Makes the folder. Returns the descriptor of the device. */
static inline int mount_fuse_on(const char *folder)
{
	int device = open("/dev/fuse", O_RDWR);
	char options[64];

	snprintf(options, sizeof(options), "fd=%d,rootmode=40000,user_id=0,group_id=0", device);
	if (device < 0 || mkdir(folder, 0700) || mount("none", folder, "fuse", 0, options))
		err(1, "mount");
	return device;
}

#endif
