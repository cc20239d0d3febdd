// SPDX-License-Identifier: GPL-2.0
/* Sorts system calls by the way in which they name their objects. */
#include <linux/kallsyms.h>
#include <linux/kernel.h>
#include <linux/net.h>
#include <linux/string.h>
#include <linux/unistd.h>

#include "calls.h"
#include "compat/compat.h"

static const u8 native_calls[NR_CALLS] = {
	[__NR_read] = CALL_READ,
	[__NR_pread64] = CALL_READ,
	[__NR_readv] = CALL_READ,
	[__NR_preadv] = CALL_READ,
	[__NR_getdents64] = CALL_READ,
	[__NR_readahead] = CALL_READ,
	[__NR_accept] = CALL_READ,
	[__NR_accept4] = CALL_READ,
	[__NR_recvfrom] = CALL_READ,
	[__NR_recvmsg] = CALL_READ,
	[__NR_recvmmsg] = CALL_READ,
	[__NR_mq_timedreceive] = CALL_READ,
	[__NR_write] = CALL_WRITE,
	[__NR_pwrite64] = CALL_WRITE,
	[__NR_writev] = CALL_WRITE,
	[__NR_pwritev] = CALL_WRITE,
	[__NR_connect] = CALL_WRITE,
	[__NR_sendto] = CALL_WRITE,
	[__NR_sendmsg] = CALL_WRITE,
	[__NR_sendmmsg] = CALL_WRITE,
	[__NR_mq_timedsend] = CALL_WRITE,
	[__NR_fsync] = CALL_OTHER,
	[__NR_fdatasync] = CALL_OTHER,
	[__NR_sync_file_range] = CALL_OTHER,
	[__NR_syncfs] = CALL_OTHER,
	[__NR_flock] = CALL_OTHER,
	[__NR_fcntl] = CALL_OTHER,
	[__NR_ioctl] = CALL_OTHER,
	[__NR_ftruncate] = CALL_OTHER,
	[__NR_fallocate] = CALL_OTHER,
	[__NR_fadvise64] = CALL_OTHER,
	[__NR_lseek] = CALL_OTHER,
	[__NR_fstat] = CALL_OTHER,
	[__NR_fstatfs] = CALL_OTHER,
	[__NR_fchmod] = CALL_OTHER,
	[__NR_fchown] = CALL_OTHER,
	[__NR_fgetxattr] = CALL_OTHER,
	[__NR_fsetxattr] = CALL_OTHER,
	[__NR_vmsplice] = CALL_OTHER,
	[__NR_shutdown] = CALL_OTHER,
	[__NR_sendfile] = CALL_SENDFILE,
	[__NR_splice] = CALL_SPLICE,
	[__NR_tee] = CALL_TEE,
	[__NR_ppoll] = CALL_POLL,
	[__NR_pselect6] = CALL_SELECT,
	[__NR_epoll_pwait] = CALL_EPOLL,
	[__NR_io_getevents] = CALL_ASYNC_IO,
	[__NR_futex] = CALL_FUTEX,
	[__NR_restart_syscall] = CALL_RESTART,
	[__NR_openat] = CALL_PATH_AT,
	[__NR_mkdirat] = CALL_PATH_AT,
	[__NR_mknodat] = CALL_PATH_AT,
	[__NR_unlinkat] = CALL_PATH_AT,
	[__NR_linkat] = CALL_PATH_AT,
	[__NR_readlinkat] = CALL_PATH_AT,
	[__NR_newfstatat] = CALL_PATH_AT,
	[__NR_faccessat] = CALL_PATH_AT,
	[__NR_fchmodat] = CALL_PATH_AT,
	[__NR_fchownat] = CALL_PATH_AT,
	[__NR_utimensat] = CALL_PATH_AT,
	[__NR_statfs] = CALL_PATH,
	[__NR_truncate] = CALL_PATH,
	[__NR_chdir] = CALL_PATH,
	[__NR_getxattr] = CALL_PATH,
	[__NR_lgetxattr] = CALL_PATH,
	[__NR_setxattr] = CALL_PATH,
	[__NR_lsetxattr] = CALL_PATH,
	[__NR_listxattr] = CALL_PATH,
	[__NR_llistxattr] = CALL_PATH,
	[__NR_umount2] = CALL_PATH,
	[NR_OPENAT2] = CALL_PATH_AT,
	[NR_FACCESSAT2] = CALL_PATH_AT,
	[NR_IO_URING_ENTER] = CALL_ASYNC_IO,
	[NR_EPOLL_PWAIT2] = CALL_EPOLL,
#ifdef __NR_poll
	[__NR_poll] = CALL_POLL,
	[__NR_select] = CALL_SELECT,
	[__NR_epoll_wait] = CALL_EPOLL,
	[__NR_getdents] = CALL_READ,
	[__NR_open] = CALL_PATH,
	[__NR_creat] = CALL_PATH,
	[__NR_stat] = CALL_PATH,
	[__NR_lstat] = CALL_PATH,
	[__NR_access] = CALL_PATH,
	[__NR_mkdir] = CALL_PATH,
	[__NR_rmdir] = CALL_PATH,
	[__NR_mknod] = CALL_PATH,
	[__NR_unlink] = CALL_PATH,
	[__NR_rename] = CALL_PATH,
	[__NR_link] = CALL_PATH,
	[__NR_readlink] = CALL_PATH,
	[__NR_chmod] = CALL_PATH,
	[__NR_chown] = CALL_PATH,
	[__NR_lchown] = CALL_PATH,
#endif
#ifdef __NR_renameat
	[__NR_renameat] = CALL_PATH_AT,
#endif
#ifdef __NR_renameat2
	[__NR_renameat2] = CALL_PATH_AT,
#endif
#ifdef __NR_statx
	[__NR_statx] = CALL_PATH_AT,
#endif
#ifdef __NR_preadv2
	[__NR_preadv2] = CALL_READ,
	[__NR_pwritev2] = CALL_WRITE,
#endif
#ifdef __NR_copy_file_range
	[__NR_copy_file_range] = CALL_SPLICE,
#endif
#ifdef __NR_io_pgetevents
	[__NR_io_pgetevents] = CALL_ASYNC_IO,
#endif
};

enum call_kind calls_kind(const struct offcpu_syscall *syscall)
{
	const u8 *kinds = syscall->flags & OFFCPU_REGS_32BIT ? arch_calls_32bit : native_calls;

	return syscall->nr < NR_CALLS ? kinds[array_index_nospec(syscall->nr, NR_CALLS)] :
					CALL_NONE;
}

enum call_kind calls_socketcall_kind(u32 call)
{
	switch (call) {
	case SYS_ACCEPT:
	case SYS_ACCEPT4:
	case SYS_RECV:
	case SYS_RECVFROM:
	case SYS_RECVMSG:
	case SYS_RECVMMSG:
		return CALL_READ;
	case SYS_CONNECT:
	case SYS_SEND:
	case SYS_SENDTO:
	case SYS_SENDMSG:
	case SYS_SENDMMSG:
		return CALL_WRITE;
	default:
		return CALL_NONE;
	}
}

/* The functions are static, so they are known by name. The look-up takes no lock, and is rare. */
noinline enum offcpu_restarted calls_restarted(unsigned long function, char *text)
{
	sprint_symbol(text, function);
	if (strstarts(text, "do_restart_poll"))
		return OFFCPU_RESTARTED_POLL;
	if (strstarts(text, "futex_wait_restart"))
		return OFFCPU_RESTARTED_FUTEX;
	if (strstr(text, "sleep_restart"))
		return OFFCPU_RESTARTED_SLEEP;
	return OFFCPU_RESTARTED_NONE;
}
