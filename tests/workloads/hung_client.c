// SPDX-License-Identifier: GPL-2.0
/* hung_client PORT: threads wait for answers that never come, in read, poll and epoll. */
#include <netinet/in.h>
#include <poll.h>
#include <sys/epoll.h>
#include <sys/socket.h>

#include "workload.h"

static struct sockaddr_in address = { AF_INET };
static int listener;

static int ask(void)
{
	int fd = socket(AF_INET, SOCK_STREAM, 0);

	if (connect(fd, (void *)&address, sizeof(address)))
		err(1, "connect");
	/* TCP notes its times in ticks. */
	sleep_for(30 * MS);
	write_byte(fd);
	return fd;
}

static FRAME void *in_read(void *arg)
{
	read_byte(ask());
	return arg;
}

static FRAME void *in_poll(void *arg)
{
	poll(&(struct pollfd){ ask(), POLLIN }, 1, -1);
	return arg;
}

static FRAME void *in_epoll(void *arg)
{
	struct epoll_event event = { EPOLLIN };
	int epoll = epoll_create1(0);

	epoll_ctl(epoll, EPOLL_CTL_ADD, ask(), &event);
	epoll_wait(epoll, &event, 1, -1);
	return arg;
}

static FRAME void *in_accept(void *arg)
{
	while (accept(listener, NULL, NULL) >= 0)
		continue;
	return arg;
}

int main(int argc, char **argv)
{
	address.sin_port = htons(argument(argc, argv, 1));
	address.sin_addr.s_addr = htonl(INADDR_LOOPBACK);
	listener = socket(AF_INET, SOCK_STREAM, 0);
	setsockopt(listener, SOL_SOCKET, SO_REUSEADDR, &(int){ 1 }, sizeof(int));
	if (bind(listener, (void *)&address, sizeof(address)) || listen(listener, 8))
		err(1, "listen");
	start_thread(in_accept, NULL);
	start_thread(in_read, NULL);
	start_thread(in_poll, NULL);
	start_thread(in_epoll, NULL);
	sleep_for(500 * MS);
	pass_gate();
	return 0;
}
