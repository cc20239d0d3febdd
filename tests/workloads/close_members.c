// SPDX-License-Identifier: GPL-2.0
/*
 * close_members MS: closes the members of an epoll, while a thread on another CPU keeps waiting in
 * it. Prints how many of them were still open when close() had returned.
 */
#include <poll.h>
#include <sys/epoll.h>

#include "workload.h"

#define MEMBERS 60

static int epoll;

static void *keep_waiting(void *unused)
{
	struct epoll_event event;

	pin(0, 1);
	for (;;)
		epoll_wait(epoll, &event, 1, 1);
	return unused;
}

int main(int argc, char **argv)
{
	long end = now() + argument(argc, argv, 1) * MS, closed = 0, late = 0;
	int ends[MEMBERS][2], i;

	epoll = epoll_create1(0);
	for (i = 0; i < 16; i++)
		start_thread(keep_waiting, NULL);
	pin(0, 0);
	for (; now() < end; closed++) {
		int *pair = ends[closed % MEMBERS];

		if (closed >= MEMBERS) {
			struct pollfd writer = { pair[1], 0, 0 };

			/* A pipe without a reader shows an error to its writer. */
			close(pair[0]);
			late += !poll(&writer, 1, 0);
			close(pair[1]);
		}
		make_pipe(pair);
		if (epoll_ctl(epoll, EPOLL_CTL_ADD, pair[0], &(struct epoll_event){ EPOLLIN }))
			err(1, "epoll_ctl");
	}
	printf("closed %ld late %ld\n", closed, late);
	return 0;
}
