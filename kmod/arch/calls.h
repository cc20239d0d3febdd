/* SPDX-License-Identifier: GPL-2.0 */
/* The kinds of system calls, by how their arguments name the object that they wait on. */
#ifndef OFFCPU_ARCH_CALLS_H
#define OFFCPU_ARCH_CALLS_H

#include <linux/types.h>

enum call_kind {
	CALL_NONE,
	CALL_READ, /* these three have a descriptor as their first argument */
	CALL_WRITE,
	CALL_OTHER,
	CALL_SENDFILE, /* target, source */
	CALL_SPLICE, /* source, offset, target */
	CALL_TEE, /* source, target */
	CALL_POLL,
	CALL_SELECT,
	CALL_EPOLL,
	CALL_ASYNC_IO,
	CALL_SOCKETCALL,
	CALL_RESTART,
	CALL_FUTEX,
	CALL_PATH, /* a path */
	CALL_PATH_AT, /* a folder's descriptor, and a path */
};

/* From 424 on, a call has the same number on every architecture. Old headers lack them. */
#define NR_IO_URING_ENTER 426
#define NR_OPENAT2 437
#define NR_FACCESSAT2 439
#define NR_EPOLL_PWAIT2 441
#define NR_CALLS (NR_EPOLL_PWAIT2 + 1)

/* The kind of each of a 32-bit process's calls. Each architecture has its own numbers. */
extern const u8 arch_calls_32bit[NR_CALLS];

#endif
