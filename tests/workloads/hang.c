// SPDX-License-Identifier: GPL-2.0
/*
 * hang KIND [ARGUMENT...]: gets stuck in one way. The kinds are at the end of this file.
 */
#include <arpa/inet.h>
#include <poll.h>
#include <sys/mman.h>
#include <sys/ptrace.h>
#include <sys/un.h>

#include "connection.h"
#include "fuse.h"

#define PORT 7100

pthread_mutex_t ledger = PTHREAD_MUTEX_INITIALIZER, accounts = PTHREAD_MUTEX_INITIALIZER;
pthread_rwlock_t catalog = PTHREAD_RWLOCK_INITIALIZER;
static char **arguments;

static void name_thread(const char *name)
{
	prctl(PR_SET_NAME, name);
}

/* A path is a Unix socket's, and anything else is an IPv4 address. */
static int open_socket(const char *where, int (*call)(int, const struct sockaddr *, socklen_t))
{
	struct sockaddr_in inet = { AF_INET, htons(PORT), { inet_addr(where) } };
	struct sockaddr_un local = { AF_UNIX };
	int fd = new_socket(*where == '/' ? AF_UNIX : AF_INET);

	snprintf(local.sun_path, sizeof(local.sun_path), "%s", where);
	setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &(int){ 1 }, sizeof(int));
	if (*where == '/' ? call(fd, (void *)&local, sizeof(local)) :
			    call(fd, (void *)&inet, sizeof(inet)))
		err(1, "%s", where);
	return fd;
}

static FRAME void *audit(void *unused)
{
	name_thread("auditor");
	pthread_mutex_lock(&ledger);
	sleep_for(50 * MS);
	pthread_mutex_lock(&accounts);
	return unused;
}

static FRAME void transfer(void)
{
	pthread_mutex_lock(&accounts);
	start_thread(audit, NULL);
	sleep_for(50 * MS);
	pthread_mutex_lock(&ledger);
}

static void *rest(void *unused)
{
	name_thread("spare");
	pause();
	return unused;
}

/* server WHERE listen|accept|read|deadlock: how far it gets with one request. */
static void server(void)
{
	int fd = open_socket(arguments[0], (void *)bind);

	name_thread("server");
	listen(fd, 8);
	if (strcmp(arguments[1], "listen") != 0)
		fd = accept(fd, NULL, NULL);
	if (!strcmp(arguments[1], "read") || !strcmp(arguments[1], "deadlock"))
		read_byte(fd);
	if (!strcmp(arguments[1], "deadlock")) {
		start_thread(rest, NULL);
		transfer();
	}
	pause();
}

static FRAME void ask_backend(const char *where)
{
	int fd = open_socket(where, (void *)connect);

	ask((struct end){ fd, fd });
}

static void client(void)
{
	name_thread("client");
	ask_backend(arguments[0]);
}

/* As libcurl does, it polls again after each timeout. */
static void poller(void)
{
	struct pollfd answer = { open_socket(arguments[0], (void *)connect), POLLIN };

	name_thread("poller");
	write_byte(answer.fd);
	while (!poll(&answer, 1, 150))
		continue;
}

static void delay_fuse(unsigned int opcode)
{
	if (opcode == FUSE_MKDIR || opcode == FUSE_STATFS || opcode == FUSE_READ)
		ask_backend(arguments[1]);
}

static void *serve_also(void *device)
{
	serve_fuse((long)device, delay_fuse);
	return NULL;
}

/* fuse FOLDER BACKEND: asks the backend for mkdir(), statfs() and read(). */
static void fuse(void)
{
	long device = mount_fuse_on(arguments[0]);

	name_thread("fusefs");
	start_thread(serve_also, (void *)device);
	serve_fuse(device, delay_fuse);
}

static void *grow(void *unused)
{
	name_thread("grower");
	sleep_for(100 * MS);
	return mmap(unused, 4096, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
}

/* mapper FILE: a read through /proc/self/mem keeps the mmap lock while it waits for the file. */
static void mapper(void)
{
	char *page = mmap(NULL, 4096, PROT_READ, MAP_PRIVATE, open(arguments[0], O_RDONLY), 0),
	     byte;

	name_thread("mapper");
	start_thread(grow, NULL);
	if (pread(open("/proc/self/mem", O_RDONLY), &byte, 1, (long)page) != 1)
		err(1, "pread");
}

static FRAME void *read_catalog(void *unused)
{
	name_thread("reader");
	pthread_mutex_lock(&ledger);
	pthread_rwlock_rdlock(&catalog);
	return unused;
}

static FRAME void *write_catalog(void *unused)
{
	name_thread("writer");
	pthread_rwlock_wrlock(&catalog);
	return unused;
}

static void rwlock(void)
{
	pthread_rwlock_wrlock(&catalog);
	start_thread(read_catalog, NULL);
	start_thread(write_catalog, NULL);
	sleep_for(50 * MS);
	pthread_mutex_lock(&ledger);
}

static void *keep_ledger(void *rests)
{
	name_thread("keeper");
	pthread_mutex_lock(&ledger);
	if (rests)
		pause();
	return NULL;
}

static void dead_owner(void)
{
	pthread_join(start_thread(keep_ledger, NULL), NULL);
	pthread_mutex_lock(&ledger);
}

static void forked(void)
{
	start_thread(keep_ledger, &ledger);
	sleep_for(50 * MS);
	if (start_process())
		pause();
	pthread_mutex_lock(&ledger);
}

static void retry(void)
{
	struct timespec until;
	long ns;

	pthread_mutex_lock(&accounts);
	start_thread(audit, NULL);
	sleep_for(20 * MS);
	do {
		ns = read_clock(CLOCK_REALTIME) + 100 * MS;
		until = (struct timespec){ ns / SECOND, ns % SECOND };
	} while (pthread_mutex_timedlock(&ledger, &until));
}

static void tracer(void)
{
	if (!start_process()) {
		name_thread("tracee");
		ptrace(PTRACE_TRACEME, 0, NULL, NULL);
		raise(SIGSTOP);
	}
	name_thread("debugger");
	pause();
}

int main(int argc, char **argv)
{
	static const struct {
		const char *name;
		void (*run)(void);
	} kinds[] = { { "server", server }, { "client", client },	  { "poller", poller },
		      { "fuse", fuse },	    { "mapper", mapper },	  { "rwlock", rwlock },
		      { "forked", forked }, { "dead-owner", dead_owner }, { "retry", retry },
		      { "tracer", tracer } };
	size_t i;

	arguments = argv + 2;
	for (i = 0; argc > 1 && i < sizeof(kinds) / sizeof(*kinds); i++)
		if (!strcmp(argv[1], kinds[i].name))
			kinds[i].run();
	errx(1, "not stuck");
}
