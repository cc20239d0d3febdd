// SPDX-License-Identifier: GPL-2.0
/*
 * swap_descriptors [hang]: waits for the FIFO "own" in several ways. In the waits under swapped(),
 * another thread gives the descriptor's number to the FIFO "other", which the waiting thread has
 * just used. With "hang", a child stays in each such wait, and the program prints "hanging".
 */
#include <poll.h>
#include <sys/epoll.h>
#include <sys/stat.h>

#include "workload.h"

#define ROUNDS 20
#define NUMBER 100
/* So many that poll() needs pages for its entries, beyond those on its stack. */
#define QUIET 40

static int own, other, quiet[QUIET];
static int should_swap, should_hang, should_leave;

static FRAME void in_read(void)
{
	read_byte(NUMBER);
}

static FRAME void in_poll(void)
{
	struct pollfd fds[QUIET + 1] = { [QUIET] = { NUMBER, POLLIN, 0 } };
	int i;

	for (i = 0; i < QUIET; i++)
		fds[i] = (struct pollfd){ quiet[i], POLLIN, 0 };
	inline_syscall(SYS_ppoll, (long)fds, QUIET + 1, 0, 0, 0);
}

static FRAME void in_select(void)
{
	fd_set set;

	FD_ZERO(&set);
	FD_SET(NUMBER, &set);
	select(NUMBER + 1, &set, NULL, NULL, NULL);
}

static FRAME void in_epoll(void)
{
	struct epoll_event event;

	inline_syscall(SYS_epoll_pwait, NUMBER, (long)&event, 1, -1, 0);
}

static int epoll_of(int fd)
{
	int epoll = epoll_create1(0);

	if (epoll_ctl(epoll, EPOLL_CTL_ADD, fd, &(struct epoll_event){ EPOLLIN }))
		err(1, "epoll_ctl");
	return epoll;
}

static void *disturb(void *replacement)
{
	sleep_for(20 * MS);
	if (should_swap && dup2(*(int *)replacement, NUMBER) < 0)
		err(1, "dup2");
	/* The child ends the wait. By then this thread may be gone, and the table unshared. */
	if (!should_hang && !start_process()) {
		sleep_for(20 * MS);
		write_byte(other);
		write_byte(own);
		_exit(0);
	}
	if (!should_leave)
		pause();
	return NULL;
}

static int open_fifo(const char *path)
{
	int fd;

	mkfifo(path, 0600);
	fd = open(path, O_RDWR);
	if (fd < 0)
		err(1, "%s", path);
	return fd;
}

static void wait_once(void (*way)(void))
{
	int replacement, i;
	pthread_t thread;

	own = open_fifo("own");
	other = open_fifo("other");
	replacement = way == in_epoll ? epoll_of(other) : other;
	dup2(way == in_epoll ? epoll_of(own) : own, NUMBER);
	thread = start_thread(disturb, &replacement);
	/* These calls leave pointers to the replacement on this thread's kernel stack. */
	for (i = 0; i < 10; i++) {
		poll(&(struct pollfd){ replacement, POLLIN, 0 }, 1, 0);
		write_byte(other);
		read_byte(other);
	}
	way();
	pthread_detach(thread);
	wait_for_children();
}

static void each_way(int rounds)
{
	void (*const ways[])(void) = { in_read, in_poll, in_select, in_epoll };
	int i;

	for (i = 0; i < 4 * rounds; i++) {
		should_leave = i / 4 % 2;
		if (!start_process()) {
			wait_once(ways[i % 4]);
			_exit(0);
		}
		if (should_hang)
			sleep_for(100 * MS);
		else
			wait_for_children();
	}
}

static FRAME void untouched(int rounds)
{
	should_swap = 0;
	each_way(rounds);
	__asm__ volatile("");
}

static FRAME void swapped(int rounds)
{
	should_swap = 1;
	each_way(rounds);
	__asm__ volatile("");
}

int main(int argc, char **argv)
{
	int ends[2], i;

	for (i = 0; i < QUIET; i++) {
		make_pipe(ends);
		quiet[i] = ends[0];
	}
	should_hang = argc > 1 && *argv[1];
	untouched(2);
	swapped(should_hang ? ROUNDS / 4 : ROUNDS);
	if (should_hang)
		dprintf(STDOUT_FILENO, "hanging\n");
	wait_for_children();
	return 0;
}
