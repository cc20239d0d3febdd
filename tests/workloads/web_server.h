/* SPDX-License-Identifier: GPL-2.0 */
/* The servers of web.c, one for each way in which real servers share their work among threads. */
#ifndef TESTS_WORKLOADS_WEB_SERVER_H
#define TESTS_WORKLOADS_WEB_SERVER_H

#include <sys/epoll.h>

#include "connection.h"

#define DB_PORT 5432
#define DB_NS (5 * MS)
#define SLOW_PORT 9003
#define SLOW_NS (200 * MS)
#define STALL_NS (300 * MS)
#define MAX_FDS 1024

/* A request is one of these bytes. */
enum kind {
	KIND_AT_ONCE = 'a',
	KIND_DB = 'd', /* asks the database, and then writes the log */
	KIND_SLOW = 's', /* asks the slow upstream */
	KIND_ROTATE = 'r', /* stalls under the log's lock */
	KIND_BLOCK = 'b', /* sleeps */
	KIND_PARK = 'p', /* an event loop answers it with the next KIND_RELEASE */
	KIND_RELEASE = 'u',
	KIND_HANG = 'h', /* gets no answer */
	KIND_MIXED = 'm', /* now and then meets planted delays */
	KIND_TWO_PARTS = 't', /* sleeps between its answer's head and body */
	/* The client keeps several of KIND_DB, or of KIND_SLOW, in flight on one connection. */
	KIND_STREAMS = 'D',
	KIND_SLOW_STREAMS = 'S',
};

pthread_mutex_t log_lock = PTHREAD_MUTEX_INITIALIZER;
static int listener;
static long *planted_ns; /* shared with the parent: in nap, compute and ask_slow */

static inline int dial_port(int port)
{
	struct sockaddr_in address = { AF_INET, htons(port), { htonl(INADDR_LOOPBACK) } };
	int fd = new_socket(AF_INET);

	if (connect(fd, (struct sockaddr *)&address, sizeof(address)))
		err(1, "connect to %d", port);
	return fd;
}

static FRAME void query_db(void)
{
	static __thread int fd;

	fd = fd ?: dial_port(DB_PORT);
	ask((struct end){ fd, fd });
}

static FRAME void ask_slow(void)
{
	int fd = dial_port(SLOW_PORT);

	ask((struct end){ fd, fd });
	close(fd);
}

static FRAME void rotate_log(void)
{
	sleep_for(STALL_NS);
}

static FRAME void log_request(int rotates)
{
	pthread_mutex_lock(&log_lock);
	if (rotates)
		rotate_log();
	pthread_mutex_unlock(&log_lock);
}

static FRAME void nap(long ns)
{
	sleep_for(ns);
}

static FRAME void compute(long ns)
{
	spin_for(ns);
}

static FRAME void wait_for_ever(void)
{
	static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
	static pthread_cond_t never = PTHREAD_COND_INITIALIZER;

	pthread_mutex_lock(&mutex);
	for (;;)
		pthread_cond_wait(&never, &mutex);
}

/* Naps of 3 ms are below the threshold, so only their number makes a request slow. */
static inline void meet_delays(void)
{
	long times[4], naps;
	int i;

	if (random() % 10)
		return;
	times[0] = now();
	for (naps = 20 + random() % 40; naps; naps--)
		nap(3 * MS);
	times[1] = now();
	compute(random() % 20 * MS);
	times[2] = now();
	if (random() % 2)
		ask_slow();
	times[3] = now();
	for (i = 0; i < 3; i++)
		__sync_fetch_and_add(&planted_ns[i], times[i + 1] - times[i]);
}

static inline void answer(int fd, char kind)
{
	if (kind == KIND_DB)
		query_db();
	if (kind == KIND_DB || kind == KIND_ROTATE)
		log_request(kind == KIND_ROTATE);
	if (kind == KIND_TWO_PARTS)
		write_byte(fd);
	if (kind == KIND_BLOCK || kind == KIND_TWO_PARTS)
		nap(STALL_NS);
	if (kind == KIND_SLOW)
		ask_slow();
	if (kind == KIND_HANG)
		wait_for_ever();
	if (kind == KIND_MIXED)
		meet_delays();
	write_byte(fd);
}

static inline void serve_connection(int fd)
{
	char kind;

	while (read(fd, &kind, 1) == 1)
		answer(fd, kind);
	close(fd);
}

static inline void *accept_and_serve(void *unused)
{
	for (;;)
		serve_connection(accept(listener, NULL, NULL));
	return unused;
}

static inline void serve_by_forks(void)
{
	int fd;

	signal(SIGCHLD, SIG_IGN);
	for (;; close(fd)) {
		fd = accept(listener, NULL, NULL);
		if (!start_process()) {
			serve_connection(fd);
			_exit(0);
		}
	}
}

struct job {
	int fd;
	char kind;
};

static struct job jobs[MAX_FDS];
static unsigned int jobs_added, jobs_taken;
static pthread_mutex_t jobs_lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t has_job = PTHREAD_COND_INITIALIZER;

static inline void hand_over(int fd, char kind)
{
	pthread_mutex_lock(&jobs_lock);
	jobs[jobs_added++ % MAX_FDS] = (struct job){ fd, kind };
	pthread_mutex_unlock(&jobs_lock);
	pthread_cond_signal(&has_job);
}

static inline void *take_jobs(void *unused)
{
	struct job job;

	for (;; answer(job.fd, job.kind)) {
		pthread_mutex_lock(&jobs_lock);
		while (jobs_taken == jobs_added)
			pthread_cond_wait(&has_job, &jobs_lock);
		job = jobs[jobs_taken++ % MAX_FDS];
		pthread_mutex_unlock(&jobs_lock);
	}
	return unused;
}

static int loop, client_of_call[MAX_FDS], is_parked[MAX_FDS];

static inline int watch_fd(int fd)
{
	struct epoll_event event = { EPOLLIN, { .fd = fd } };

	if (fd < 0 || fd >= MAX_FDS || epoll_ctl(loop, EPOLL_CTL_ADD, fd, &event))
		err(1, "epoll_ctl");
	return fd;
}

static inline void answer_in_loop(int fd, char kind)
{
	int other;

	for (other = 0; kind == KIND_RELEASE && other < MAX_FDS; is_parked[other++] = 0)
		if (is_parked[other])
			write_byte(other);
	if (kind == KIND_DB || kind == KIND_SLOW) {
		other = watch_fd(dial_port(kind == KIND_DB ? DB_PORT : SLOW_PORT));
		client_of_call[other] = fd;
		write_byte(other);
	} else if (kind == KIND_PARK) {
		is_parked[fd] = 1;
	} else {
		answer(fd, kind);
	}
}

static inline void run_loop(void (*take)(int fd, char kind))
{
	struct epoll_event event;
	char kind;
	int fd;

	loop = epoll_create1(0);
	watch_fd(listener);
	while (epoll_wait(loop, &event, 1, -1) == 1) {
		fd = event.data.fd;
		if (fd == listener) {
			watch_fd(accept(listener, NULL, NULL));
		} else if (read(fd, &kind, 1) != 1) {
			close(fd);
		} else if (client_of_call[fd]) {
			write_byte(client_of_call[fd]);
			client_of_call[fd] = 0;
			close(fd);
		} else {
			take(fd, kind);
		}
	}
}

#endif
