/* SPDX-License-Identifier: GPL-2.0 */
/* Which system calls wait on an object, and how their arguments name it. */
#ifndef OFFCPU_OBJECTS_CALLS_H
#define OFFCPU_OBJECTS_CALLS_H

#include <linux/types.h>

#include "offcpu.h"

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
};

/* From 424 on, a call has the same number on every architecture. Old headers lack them. */
#define NR_IO_URING_ENTER 426
#define NR_EPOLL_PWAIT2 441
#define NR_CALLS (NR_EPOLL_PWAIT2 + 1)

/* The kind of each of a 32-bit process's calls. Each architecture has its own numbers. */
extern const u8 arch_calls_32bit[NR_CALLS];

enum call_kind calls_kind(const struct offcpu_syscall *syscall);
/* The same for the first argument of socketcall(). */
enum call_kind calls_socketcall_kind(u32 call);
/* The call that restart_syscall() continues with @function. @text has KSYM_SYMBOL_LEN bytes. */
enum offcpu_restarted calls_restarted(unsigned long function, char *text);

#endif
