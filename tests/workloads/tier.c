// SPDX-License-Identifier: GPL-2.0
/*
 * tier serve PORT BACKLOG work|deaf|closed|big MS [ADDRESS PORT]: a server with a thread for each connection.
 * It works for MS, and asks the upstream if it has one. Each answer says how long the work and the call took.
 *
 * tier ask ADDRESS PORT CLIENTS REQUESTS keep|close|flood|download|slow-send|slow-read: prints the sums of
 * those times.
 */
#include <arpa/inet.h>
#include <stdbool.h>

#include "connection.h"

#define NR_KINDS 4
#define BIG_SIZE (2 << 20)
#define PAUSE_NS (300 * MS)

struct answer {
	long work_ns, call_ns, upstream_ns;
};

static struct sockaddr_in peer;
static const char *mode;
static long work_ns, nr_requests;
static char big[BIG_SIZE];
static struct answer sums;
static long total_ns;

static bool is_mode(const char *name)
{
	return !strcmp(mode, name);
}

static bool take(int fd, void *data, size_t size)
{
	return recv(fd, data, size, MSG_WAITALL) == (ssize_t)size;
}

static void give(int fd, const void *data, size_t size)
{
	if (send(fd, data, size, MSG_NOSIGNAL) != (ssize_t)size)
		err(1, "send");
}

static FRAME int dial(void)
{
	int fd = new_socket(AF_INET);

	setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &(int){ 1 }, sizeof(int));
	setsockopt(fd, SOL_SOCKET, SO_RCVBUF, &(int){ 1 << 16 }, sizeof(int));
	if (connect(fd, (struct sockaddr *)&peer, sizeof(peer)))
		err(1, "connect");
	return fd;
}

static __always_inline struct answer call(int fd, char kind)
{
	const char question[] = { kind, kind };
	struct answer answer;

	give(fd, question, is_mode("slow-send") ? 1 : 2);
	if (is_mode("slow-send") || is_mode("slow-read"))
		sleep_for(PAUSE_NS);
	if (is_mode("slow-send"))
		give(fd, question, 1);
	if (((is_mode("download") || is_mode("slow-read")) && !take(fd, big, sizeof(big))) ||
	    !take(fd, &answer, sizeof(answer)))
		errx(1, "no answer");
	return answer;
}

/* The kinds differ only in their functions, so that a chain shows whose request it has reached. */
#define KIND(number)                                    \
	static FRAME struct answer ask_##number(int fd) \
	{                                               \
		return call(fd, number);                \
	}                                               \
	static FRAME void work_##number(void)           \
	{                                               \
		sleep_for(work_ns);                     \
	}
KIND(0)
KIND(1)
KIND(2)
KIND(3)

static struct answer (*const asks[NR_KINDS])(int) = { ask_0, ask_1, ask_2, ask_3 };
static void (*const works[NR_KINDS])(void) = { work_0, work_1, work_2, work_3 };

static void *serve_connection(void *data)
{
	int fd = (long)data, upstream = peer.sin_port ? dial() : -1;
	struct answer answer = { 0 };
	unsigned char question[2];
	long start;

	while (is_mode("deaf"))
		pause();
	while (take(fd, question, sizeof(question))) {
		start = now();
		works[*question % NR_KINDS]();
		answer.work_ns = now() - start;
		if (upstream >= 0)
			answer.upstream_ns = asks[*question % NR_KINDS](upstream).work_ns;
		answer.call_ns = now() - start - answer.work_ns;
		if (is_mode("big"))
			give(fd, big, sizeof(big));
		give(fd, &answer, sizeof(answer));
	}
	close(upstream);
	close(fd);
	return NULL;
}

static void serve(int port, int backlog)
{
	struct sockaddr_in address = { AF_INET, htons(port) };
	int listener = new_socket(AF_INET);

	setsockopt(listener, SOL_SOCKET, SO_REUSEADDR, &(int){ 1 }, sizeof(int));
	setsockopt(listener, SOL_SOCKET, SO_SNDBUF, &(int){ 1 << 16 }, sizeof(int));
	setsockopt(listener, IPPROTO_TCP, TCP_NODELAY, &(int){ 1 }, sizeof(int));
	if (bind(listener, (struct sockaddr *)&address, sizeof(address)) ||
	    listen(listener, backlog))
		err(1, "listen");
	puts("ready");
	fflush(stdout);
	while (is_mode("closed"))
		pause();
	for (;;)
		pthread_detach(
			start_thread(serve_connection, (void *)(long)accept(listener, NULL, NULL)));
}

static void *run_client(void *number)
{
	struct answer answer;
	long left, start;
	int fd = -1;

	for (left = nr_requests; left; left--) {
		fd = fd < 0 ? dial() : fd;
		while (is_mode("flood"))
			give(fd, big, sizeof(big));
		start = now();
		answer = asks[(long)number % NR_KINDS](fd);
		__sync_fetch_and_add(&total_ns, now() - start);
		__sync_fetch_and_add(&sums.work_ns, answer.work_ns);
		__sync_fetch_and_add(&sums.call_ns, answer.call_ns);
		__sync_fetch_and_add(&sums.upstream_ns, answer.upstream_ns);
		if (is_mode("close")) {
			close(fd);
			fd = -1;
		}
	}
	close(fd);
	return NULL;
}

static void run_clients(long count)
{
	pthread_t *threads = calloc(count, sizeof(*threads));
	long i;

	for (i = 0; i < count; i++)
		threads[i] = start_thread(run_client, (void *)i);
	while (count--)
		pthread_join(threads[count], NULL);
	free(threads);
	printf("%ld %ld %ld %ld\n", total_ns, sums.work_ns, sums.call_ns, sums.upstream_ns);
}

static void choose_peer(const char *address, long port)
{
	peer = (struct sockaddr_in){ AF_INET, htons(port), { inet_addr(address) } };
}

int main(int argc, char **argv)
{
	if (argc == 7 && !strcmp(argv[1], "ask")) {
		choose_peer(argv[2], argument(argc, argv, 3));
		nr_requests = argument(argc, argv, 5);
		mode = argv[6];
		run_clients(argument(argc, argv, 4));
		return 0;
	}
	work_ns = argument(argc, argv, 5) * MS;
	mode = argv[4];
	if (argc > 6)
		choose_peer(argv[6], argument(argc, argv, 7));
	serve((int)argument(argc, argv, 2), (int)argument(argc, argv, 3));
}
