// SPDX-License-Identifier: GPL-2.0
/*
 * accept_lock GAP_MS: four workers take turns to wait for a connection, under one mutex. The first
 * thread connects after each gap, or never if that is 0.
 */
#include <netinet/in.h>
#include <poll.h>
#include <sys/socket.h>

#include "workload.h"

#define WORKERS 4

static pthread_mutex_t turn = PTHREAD_MUTEX_INITIALIZER;
static struct pollfd listener = { .events = POLLIN };

static void *serve(void *unused)
{
	for (;;) {
		pthread_mutex_lock(&turn);
		poll(&listener, 1, -1);
		close(accept(listener.fd, NULL, NULL));
		pthread_mutex_unlock(&turn);
		sleep_for(MS);
	}
	return unused;
}

int main(int argc, char **argv)
{
	struct sockaddr_in address = { AF_INET, 0, { htonl(INADDR_LOOPBACK) } };
	long gap_ns = argument(argc, argv, 1) * MS;
	socklen_t size = sizeof(address);
	int i, client;

	listener.fd = socket(AF_INET, SOCK_STREAM, 0);
	if (bind(listener.fd, (struct sockaddr *)&address, size) || listen(listener.fd, 1) ||
	    getsockname(listener.fd, (struct sockaddr *)&address, &size))
		return 1;
	for (i = 0; i < WORKERS; i++)
		start_thread(serve, NULL);
	while (gap_ns) {
		sleep_for(gap_ns);
		client = socket(AF_INET, SOCK_STREAM, 0);
		if (connect(client, (struct sockaddr *)&address, size))
			return 1;
		close(client);
	}
	pause();
	return 0;
}
