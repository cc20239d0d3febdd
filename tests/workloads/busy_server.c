// SPDX-License-Identifier: GPL-2.0
/*
 * busy_server CLIENTS SECONDS [STALL_AT]: each client thinks for 20 to 80 ms, and then asks its own
 * server thread on port 6000. That takes a lock, and naps for up to 20 ms at one of 64 depths of
 * its stack. After STALL_AT seconds, the main thread holds the lock for three seconds.
 */
#include "connection.h"

#define PORT 6000
#define DEPTHS 64

static pthread_mutex_t table_lock = PTHREAD_MUTEX_INITIALIZER;

static FRAME void look_up(long depth)
{
	if (depth) {
		look_up(depth - 1);
		return;
	}
	pthread_mutex_lock(&table_lock);
	if (random() % 20 == 0)
		sleep_for(2 * MS);
	pthread_mutex_unlock(&table_lock);
	sleep_for(random() % (20 * MS));
}

static void *serve(void *fd)
{
	for (;;) {
		read_byte((int)(long)fd);
		look_up(random() % DEPTHS);
		write_byte((int)(long)fd);
	}
	return NULL;
}

static void *think_and_ask(void *fd)
{
	prctl(PR_SET_NAME, "client");
	for (;;) {
		sleep_for(20 * MS + random() % (60 * MS));
		ask((struct end){ (int)(long)fd, (int)(long)fd });
	}
	return NULL;
}

static FRAME void rebuild_table(void)
{
	pthread_mutex_lock(&table_lock);
	sleep_for(3 * SECOND);
	pthread_mutex_unlock(&table_lock);
}

int main(int argc, char **argv)
{
	struct sockaddr_in address = { AF_INET, htons(PORT), { htonl(INADDR_LOOPBACK) } };
	long clients = argument(argc, argv, 1), seconds = argument(argc, argv, 2);
	long stall_at = argc > 3 ? argument(argc, argv, 3) : 0, fd;
	int listener = new_socket(AF_INET);

	setsockopt(listener, SOL_SOCKET, SO_REUSEADDR, &(int){ 1 }, sizeof(int));
	if (bind(listener, (struct sockaddr *)&address, sizeof(address)) || listen(listener, 1))
		err(1, "listen");
	while (clients--) {
		fd = new_socket(AF_INET);
		if (connect((int)fd, (struct sockaddr *)&address, sizeof(address)))
			err(1, "connect");
		start_thread(think_and_ask, (void *)fd);
		fd = accept(listener, NULL, NULL);
		start_thread(serve, (void *)fd);
	}
	if (stall_at) {
		sleep_for(stall_at * SECOND);
		rebuild_table();
	}
	sleep_for((seconds - stall_at) * SECOND);
	return 0;
}
