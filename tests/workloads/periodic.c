// SPDX-License-Identifier: GPL-2.0
/*
 * periodic: threads that each time out 200 times in a row. All waits of a thread have the same registers.
 * They differ in the one thing that the thread is named after, which changes after the first 20.
 *
 *   caller      the function that sleeps
 *   descriptor  one of two descriptors; this thread takes them in turn, 100 times each
 *   peer        the connection behind one descriptor
 *   length      a single wait takes 2 s in place of 20 ms
 */
#include <netinet/in.h>
#include <poll.h>
#include <sys/socket.h>

#include "workload.h"

#define ROUNDS 200
#define FIRST_ROUNDS 20
#define TIMEOUT_NS (20 * MS)

static struct sockaddr_in loopback(int port)
{
	return (struct sockaddr_in){ AF_INET, htons(port), { htonl(INADDR_LOOPBACK) } };
}

static int listen_on(int port)
{
	struct sockaddr_in address = loopback(port);
	int fd = socket(AF_INET, SOCK_STREAM, 0);

	/* An earlier scenario may have left the port in TIME_WAIT. */
	setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &(int){ 1 }, sizeof(int));
	if (bind(fd, (void *)&address, sizeof(address)) || listen(fd, 1))
		err(1, "port %d", port);
	return fd;
}

/* The peer never answers. */
static int connect_to(int port)
{
	struct sockaddr_in address = loopback(port);
	int fd = socket(AF_INET, SOCK_STREAM, 0);

	listen_on(port);
	if (connect(fd, (void *)&address, sizeof(address)))
		err(1, "port %d", port);
	return fd;
}

static FRAME void time_out(int fd, long ns)
{
	struct timespec timeout = { ns / SECOND, ns % SECOND };
	struct pollfd wanted = { fd, POLLIN };

	inline_syscall(SYS_ppoll, (long)&wanted, 1, (long)&timeout, 0, 0);
}

static FRAME void nap(void)
{
	sleep_for(TIMEOUT_NS);
}

/* The compiler would merge functions with the same code. */
static FRAME void first_caller(void)
{
	nap();
	__asm__ volatile("" ::"i"(0));
}

static FRAME void second_caller(void)
{
	nap();
	__asm__ volatile("" ::"i"(1));
}

static FRAME void by_caller(void)
{
	void (*volatile callers[])(void) = { first_caller, second_caller };
	int i;

	for (i = 0; i < ROUNDS; i++)
		callers[i >= FIRST_ROUNDS]();
}

static FRAME void by_descriptor(void)
{
	int fds[] = { connect_to(7001), connect_to(7002) }, i;

	for (i = 0; i < ROUNDS; i++)
		time_out(fds[i % 2], TIMEOUT_NS);
}

static FRAME void by_peer(void)
{
	int fd = connect_to(7003), second = connect_to(7004), i;

	for (i = 0; i < ROUNDS; i++) {
		if (i == FIRST_ROUNDS)
			dup2(second, fd);
		time_out(fd, TIMEOUT_NS);
	}
}

static FRAME void by_length(void)
{
	int listener = listen_on(7005), i;

	for (i = 0; i < ROUNDS; i++)
		time_out(listener, i == ROUNDS * 3 / 4 ? 2 * SECOND : TIMEOUT_NS);
}

static const struct kind {
	const char *name;
	void (*run)(void);
} kinds[] = {
	{ "caller", by_caller },
	{ "descriptor", by_descriptor },
	{ "peer", by_peer },
	{ "length", by_length },
};

#define NR_KINDS (sizeof(kinds) / sizeof(*kinds))

static void *run(void *arg)
{
	const struct kind *kind = arg;

	prctl(PR_SET_NAME, kind->name);
	kind->run();
	return NULL;
}

int main(void)
{
	pthread_t threads[NR_KINDS];
	size_t i;

	pass_gate();
	for (i = 0; i < NR_KINDS; i++)
		threads[i] = start_thread(run, (void *)&kinds[i]);
	for (i = 0; i < NR_KINDS; i++)
		pthread_join(threads[i], NULL);
	return 0;
}
