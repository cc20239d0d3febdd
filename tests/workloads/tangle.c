// SPDX-License-Identifier: GPL-2.0
/*
 * tangle FIRST_SEED COUNT cycles|none: leaves COUNT random webs of stuck processes behind. Prints a line for each
 * process: its PID, how it waits, and for whose PID.
 *
 * With "none", a wait that closes a cycle is one that something else could end: it has a timeout, or a
 * bystander has its other end too.
 */
#include <sys/file.h>
#include <sys/mman.h>

#include "connection.h"

#define SIZE 6

enum way {
	MUTEX,
	FLOCK,
	FULL,
	EMPTY,
	UNIX,
	TCP,
	NR_WAITS,
	STOPPED = NR_WAITS,
	IDLE,
	NR_WAYS
};

struct member {
	enum way way;
	int target;
	int is_loose;
	int own, other; /* its descriptor, and its target's */
	pthread_mutex_t mutex;
	pid_t pid;
};

struct web {
	struct member members[SIZE];
	pthread_barrier_t all_hold;
};

static void make_ends(struct member *member)
{
	struct connection connection;
	char path[] = "lockXXXXXX";
	int ends[2];

	if (member->way == FLOCK) {
		ends[0] = mkstemp(path);
		ends[1] = open(path, O_RDONLY);
		flock(ends[1], LOCK_EX);
	} else if (member->way == UNIX || member->way == TCP) {
		connection = member->way == TCP ? connect_by_loopback() : connect_by_unix();
		ends[0] = connection.client.in;
		ends[1] = connection.server.in;
	} else {
		make_pipe(ends);
	}
	member->own = ends[member->way == FULL];
	member->other = ends[member->way != FULL];
}

static void plan(struct web *web, int has_cycles)
{
	pthread_mutexattr_t shared_mutex;
	pthread_barrierattr_t shared;
	struct member *member;
	int i;

	pthread_barrierattr_init(&shared);
	pthread_barrierattr_setpshared(&shared, PTHREAD_PROCESS_SHARED);
	pthread_barrier_init(&web->all_hold, &shared, SIZE);
	pthread_mutexattr_init(&shared_mutex);
	pthread_mutexattr_setpshared(&shared_mutex, PTHREAD_PROCESS_SHARED);
	for (i = 0; i < SIZE; i++) {
		member = &web->members[i];
		member->way = random() % NR_WAYS;
		member->target = (i + 1 + (int)(random() % (SIZE - 1))) % SIZE;
		member->is_loose = !has_cycles && member->target > i;
		pthread_mutex_init(&member->mutex, &shared_mutex);
		make_ends(member);
	}
}

static FRAME void wait_as(struct member *member)
{
	static char bytes[1 << 20];

	if (member->way == MUTEX && member->is_loose)
		pthread_mutex_timedlock(&member->mutex,
					&(struct timespec){ time(NULL) + 10000000 });
	else if (member->way == MUTEX)
		pthread_mutex_lock(&member->mutex);
	else if (member->way == FLOCK)
		flock(member->own, LOCK_EX);
	else if (member->way == FULL && write(member->own, bytes, sizeof(bytes)) < 0)
		err(1, "write");
	else if (member->way == EMPTY)
		read_byte(member->own);
	else if (member->way == UNIX || member->way == TCP)
		ask((struct end){ member->own, member->own });
	else if (member->way == STOPPED)
		raise(SIGSTOP);
	pause();
}

/* The bystander is number SIZE. */
static void run_member(struct web *web, int self)
{
	struct member *member;

	close(STDOUT_FILENO);
	for (member = web->members; member < web->members + SIZE; member++) {
		if (member != &web->members[self])
			close(member->own);
		if (member->target == self)
			pthread_mutex_lock(&member->mutex);
		else if (self < SIZE || !member->is_loose)
			close(member->other);
	}
	if (self == SIZE)
		pause();
	pthread_barrier_wait(&web->all_hold);
	wait_as(&web->members[self]);
}

static void make_web(int has_cycles)
{
	static const char *const names[] = { "mutex", "flock", "full",	  "empty",
					     "unix",  "tcp",   "stopped", "idle" };
	struct web *web = mmap(NULL, sizeof(*web), PROT_READ | PROT_WRITE,
			       MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	struct member *member;
	pid_t pid;
	int i;

	plan(web, has_cycles);
	for (i = 0; i < SIZE + !has_cycles; i++) {
		pid = start_process();
		if (!pid)
			run_member(web, i);
		if (i < SIZE)
			web->members[i].pid = pid;
	}
	for (member = web->members; member < web->members + SIZE; member++) {
		close(member->own);
		close(member->other);
		dprintf(STDOUT_FILENO, "%d %s %d\n", member->pid, names[member->way],
			member->way < NR_WAITS ? web->members[member->target].pid : 0);
	}
}

int main(int argc, char **argv)
{
	long seed = argument(argc, argv, 1), count = argument(argc, argv, 2);

	while (count--) {
		srandom(seed++);
		make_web(!strcmp(argv[argc - 1], "cycles"));
	}
	dprintf(STDOUT_FILENO, "done\n");
	/* The kernel would continue the stopped members of a group that has lost its parent. */
	pause();
	return 0;
}
