// SPDX-License-Identifier: GPL-2.0
/*
 * Many waits for an mmap lock cannot be killed, and a process does not end before all its
 * threads have. So a helper process takes the lock first, and the thread waits for the helper,
 * which is a wait that can be killed.
 * The helper shares our memory. That makes it cheap, and keeps the module from tracing it.
 */
#include <fcntl.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "util/file.h"
#include "util/mmap_lock.h"

#define STACK_SIZE 16384
/* An old glibc's clone() overwrites the TID in the child's thread block, which must not be ours. */
#if __GLIBC__ == 2 && __GLIBC_MINOR__ < 25
#define OWN_TLS CLONE_SETTLS
#else
#define OWN_TLS 0
#endif

struct helper {
	struct helper *next;
	uint32_t tid; /* of its target */
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t helper_ended = PTHREAD_COND_INITIALIZER;
static struct helper *helpers;

/* Reading a command line takes the lock. From Linux 5.3 that wait can be killed, so it ends with us. */
static __attribute__((no_sanitize_address)) int touch(void *cmdline)
{
	char byte;

	syscall(SYS_prctl, (long)PR_SET_PDEATHSIG, (long)SIGKILL);
	syscall(SYS_read, (long)*(int *)cmdline, &byte, 1L);
	return 0;
}

static void run_helper(int cmdline)
{
	char stack[STACK_SIZE] __attribute__((aligned(16)));
	uint64_t tls[STACK_SIZE / 8] = { 0 };
	sigset_t all, before;
	pid_t pid;

	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &before);
	pid = clone(touch, stack + sizeof(stack), CLONE_VM | CLONE_VFORK | CLONE_FILES | OWN_TLS,
		    &cmdline, NULL, tls + ARRAY_SIZE(tls) / 2, NULL);
	if (pid > 0)
		waitpid(pid, NULL, __WCLONE);
	pthread_sigmask(SIG_SETMASK, &before, NULL);
}

/* Under the lock. Whether a helper already waits for the process of @tid. */
static bool has_helper(uint32_t tid)
{
	const struct helper *helper;
	char path[64];

	for (helper = helpers; helper; helper = helper->next) {
		snprintf(path, sizeof(path), "/proc/%u/task/%u", helper->tid, tid);
		if (!access(path, F_OK))
			return true;
	}
	return false;
}

/* A process that is stuck gets one helper, however often it is asked about. */
static void add_helper(struct helper *helper)
{
	pthread_mutex_lock(&lock);
	while (has_helper(helper->tid))
		pthread_cond_wait(&helper_ended, &lock);
	helper->next = helpers;
	helpers = helper;
	pthread_mutex_unlock(&lock);
}

static void remove_helper(const struct helper *helper)
{
	struct helper **link = &helpers;

	pthread_mutex_lock(&lock);
	while (*link != helper)
		link = &(*link)->next;
	*link = helper->next;
	pthread_cond_broadcast(&helper_ended);
	pthread_mutex_unlock(&lock);
}

void wait_for_mmap_lock(uint32_t tid)
{
	struct helper helper = { .tid = tid };
	char path[64];
	int cmdline;

	add_helper(&helper);
	snprintf(path, sizeof(path), "/proc/%u/cmdline", tid);
	cmdline = open(path, O_RDONLY | O_CLOEXEC);
	if (cmdline >= 0)
		run_helper(cmdline);
	close_fd(cmdline);
	remove_helper(&helper);
}

/* A helper that is still blocked at our exit shares our descriptors, and must not keep a pipe open. */
static __attribute__((destructor)) void close_standard_fds(void)
{
	int fd;

	for (fd = 0; fd <= STDERR_FILENO && __atomic_load_n(&helpers, __ATOMIC_SEQ_CST); fd++)
		close(fd);
}
