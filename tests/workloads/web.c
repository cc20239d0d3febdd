// SPDX-License-Identifier: GPL-2.0
/*
 * web tcp|tcp6|unix threads|forks|pool|loop|stuck WORKERS keep|close KIND:CLIENTS:REQUESTS:THINK_MS...
 *
 * Runs a server "api", its upstreams "db" and "slow", and clients, until the clients that get answers
 * are done. Prints what the clients timed. The kinds of request are in web_server.h.
 */
#include <sys/mman.h>
#include <sys/un.h>

#include "web_server.h"

#define API_PORT 8085
#define API_PATH "/tmp/api.sock"
#define MAX_REQUESTS 100000
#define NR_STREAMS 8

struct load {
	char kind;
	long clients, requests, think_ms;
};

static union {
	struct sockaddr any;
	struct sockaddr_in v4;
	struct sockaddr_in6 v6;
	struct sockaddr_un local;
} api;
static pid_t children[3];
static int nr_children, keeps_connection;
static long latencies[MAX_REQUESTS], nr_latencies;

static int listen_on(const void *address, socklen_t size)
{
	int fd = new_socket(((const struct sockaddr *)address)->sa_family);

	setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &(int){ 1 }, sizeof(int));
	setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &(int){ 1 }, sizeof(int));
	if (bind(fd, address, size) || listen(fd, 512))
		err(1, "listen");
	return fd;
}

static int is_child(const char *name)
{
	children[nr_children] = start_process();
	if (children[nr_children++])
		return 0;
	prctl(PR_SET_PDEATHSIG, SIGKILL);
	prctl(PR_SET_NAME, name);
	return 1;
}

static long upstream_ns;

static FRAME void *run_query(void *fd)
{
	char byte;

	while (read((long)fd, &byte, 1) == 1) {
		sleep_for(upstream_ns);
		write_byte((long)fd);
	}
	close((long)fd);
	return NULL;
}

static void start_upstream(const char *name, int port, long ns)
{
	int fd = listen_on(&(struct sockaddr_in){ AF_INET, htons(port) },
			   sizeof(struct sockaddr_in));

	upstream_ns = ns;
	if (is_child(name))
		for (;;)
			pthread_detach(
				start_thread(run_query, (void *)(long)accept(fd, NULL, NULL)));
	close(fd);
}

static void serve(const char *model, long workers)
{
	if (!strcmp(model, "forks"))
		serve_by_forks();
	if (!strcmp(model, "loop"))
		run_loop(answer_in_loop);
	while (workers-- && strcmp(model, "stuck") != 0)
		start_thread(!strcmp(model, "pool") ? take_jobs : accept_and_serve, NULL);
	if (!strcmp(model, "pool"))
		run_loop(hand_over);
	for (;;)
		pause();
}

static int connect_to_api(void)
{
	int fd = new_socket(api.any.sa_family);

	if (connect(fd, &api.any, sizeof(api.local)))
		err(1, "connect");
	return fd;
}

/* As an HTTP/2 load generator does: each answer is followed at once by the next question. */
static void *run_streams(const struct load *load)
{
	char kind = load->kind == KIND_STREAMS ? KIND_DB : KIND_SLOW;
	int fd = connect_to_api();
	long step;

	setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &(int){ 1 }, sizeof(int));
	for (step = 0; step < load->requests + NR_STREAMS; step++) {
		if (step >= NR_STREAMS)
			read_byte(fd);
		else if (load->think_ms)
			sleep_for(load->think_ms * MS);
		if (step < load->requests && write(fd, &kind, 1) != 1)
			err(1, "write");
	}
	close(fd);
	latencies[nr_latencies++] = 0;
	return NULL;
}

static void *run_client(void *data)
{
	const struct load *load = data;
	long left, start;
	int fd = -1;

	/* Otherwise the client's own waits for a CPU would count in its times. Only root may do this. */
	sched_setscheduler(0, SCHED_FIFO, &(struct sched_param){ 1 });
	if (load->kind == KIND_STREAMS || load->kind == KIND_SLOW_STREAMS)
		return run_streams(load);
	for (left = load->requests; left; left--) {
		if (load->think_ms)
			sleep_for(load->think_ms * MS);
		if (fd < 0)
			fd = connect_to_api();
		start = now();
		if (write(fd, &load->kind, 1) != 1)
			err(1, "write");
		while (load->kind == KIND_HANG)
			pause();
		read_byte(fd);
		if (load->kind == KIND_TWO_PARTS)
			read_byte(fd);
		latencies[__sync_fetch_and_add(&nr_latencies, 1) % MAX_REQUESTS] = now() - start;
		if (!keeps_connection) {
			close(fd);
			fd = -1;
		}
	}
	close(fd);
	return NULL;
}

static int by_value(const void *left, const void *right)
{
	return (*(const long *)left > *(const long *)right) -
	       (*(const long *)left < *(const long *)right);
}

static void run_clients(int count, char **specs)
{
	static pthread_t threads[MAX_FDS];
	static struct load loads[8];
	int nr_threads = 0, i, j;

	for (i = 0; i < count && i < 8; i++) {
		loads[i].kind = *specs[i];
		loads[i].clients = strtol(specs[i] + 2, &specs[i], 10);
		loads[i].requests = strtol(specs[i] + 1, &specs[i], 10);
		loads[i].think_ms = strtol(specs[i] + 1, NULL, 10);
		for (j = 0; j < loads[i].clients; j++) {
			threads[nr_threads] = start_thread(run_client, &loads[i]);
			nr_threads += loads[i].kind != KIND_HANG;
		}
	}
	while (nr_threads)
		pthread_join(threads[--nr_threads], NULL);
}

static void choose_address(const char *transport)
{
	if (!strcmp(transport, "unix"))
		api.local = (struct sockaddr_un){ AF_UNIX, API_PATH };
	else if (!strcmp(transport, "tcp6"))
		api.v6 = (struct sockaddr_in6){ AF_INET6, htons(API_PORT), 0, in6addr_loopback };
	else
		api.v4 = (struct sockaddr_in){ AF_INET,
					       htons(API_PORT),
					       { htonl(INADDR_LOOPBACK) } };
	unlink(API_PATH);
}

int main(int argc, char **argv)
{
	long workers = argument(argc, argv, 3);

	if (argc < 6)
		errx(2, "too few arguments");
	planted_ns = mmap(NULL, 4096, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	keeps_connection = !strcmp(argv[4], "keep");
	choose_address(argv[1]);
	start_upstream("db", DB_PORT, DB_NS);
	start_upstream("slow", SLOW_PORT, SLOW_NS);
	listener = listen_on(&api, sizeof(api.local));
	if (is_child("api"))
		serve(argv[2], workers);
	close(listener);
	run_clients(argc - 5, argv + 5);
	/* The next run needs their ports. */
	while (nr_children--) {
		kill(children[nr_children], SIGKILL);
		waitpid(children[nr_children], NULL, 0);
	}
	qsort(latencies, nr_latencies, sizeof(long), by_value);
	printf("timed %ld %ld %ld planted %ld %ld %ld\n", nr_latencies,
	       latencies[(nr_latencies - 1) / 2], latencies[(nr_latencies * 99 - 1) / 100],
	       planted_ns[0], planted_ns[1], planted_ns[2]);
	return 0;
}
