// SPDX-License-Identifier: GPL-2.0
/*
 * tenant MODE MS [COUNT [FILE]]: uses a shared resource for so long. Scenarios copy it under several names.
 * It reports its timed calls, and prints "done N" with their number.
 *
 *   commit, read, log   a database's small synced writes and direct reads, and a logger's appends
 *   flood               COUNT threads write directly, each one block at a time
 *   dirty               makes COUNT blocks dirty that lie apart, so that each needs a request, and stays
 *   serve, hog, urgent  computes in bursts, all the time, and in long bursts as a real-time thread
 *   scan, grow          touches each page of COUNT MB of a file, or of its own memory, again and again
 */
#include <sys/mman.h>

#include "workload.h"

#define BLOCK 4096L
#define MAX_THREADS 32

static char block[16 * BLOCK] __attribute__((aligned(BLOCK)));
static long end_ns, count, done;
static int fd = -1;
static struct watch watch;

static __always_inline void transfer(long call, long size, long offset)
{
	if (inline_syscall(call, fd, (long)block, size, offset, 0) != size)
		errx(1, "I/O failed");
}

static __always_inline void spin_for(long ns)
{
	long until_ns = now() + ns;
	volatile int i;

	while (now() < until_ns)
		for (i = 0; i < 200000; i++)
			;
}

static FRAME void commit(void)
{
	transfer(SYS_pwrite64, BLOCK, 0);
	inline_syscall(SYS_fdatasync, fd, 0, 0, 0, 0);
}

static FRAME void read_page(void)
{
	transfer(SYS_pread64, BLOCK, 0);
}

static FRAME void write_log(void)
{
	transfer(SYS_write, sizeof(block), 0);
}

static FRAME void serve(void)
{
	spin_for(20 * MS);
}

static FRAME void crunch(void)
{
	spin_for(100 * MS);
}

static FRAME void *write_blocks(void *index)
{
	for (; now() < end_ns; __sync_fetch_and_add(&done, 1))
		transfer(SYS_pwrite64, BLOCK, 2 * BLOCK * (long)index);
	return NULL;
}

static void flood(void)
{
	pthread_t threads[MAX_THREADS];
	long i;

	for (i = 0; i < count && i < MAX_THREADS; i++)
		threads[i] = start_thread(write_blocks, (void *)i);
	while (i--)
		pthread_join(threads[i], NULL);
}

static void dirty(void)
{
	for (; done < count; done++)
		transfer(SYS_pwrite64, BLOCK, 2 * BLOCK * done);
	dprintf(STDOUT_FILENO, "dirtied\n");
	sleep_for(end_ns - now());
}

static FRAME void touch_pages(void)
{
	long size = count << 20, offset;
	volatile char *memory = mmap(NULL, size, PROT_READ | PROT_WRITE,
				     fd < 0 ? MAP_PRIVATE | MAP_ANONYMOUS : MAP_SHARED, fd, 0);

	if (memory == MAP_FAILED)
		err(1, "mmap");
	for (offset = 0; now() < end_ns; offset = (offset + BLOCK) % size, done++) {
		if (fd < 0)
			memory[offset] = 1;
		else
			(void)memory[offset];
		/* Memory that is enough costs no time. */
		if (offset + BLOCK == size)
			sleep_for(100 * MS);
	}
}

static const struct mode {
	const char *name;
	void (*step)(void);
	long pause_ns;
	int flags;
} modes[] = {
	{ "commit", commit, 100 * MS },
	{ "read", read_page, 50 * MS, O_DIRECT },
	{ "log", write_log, 20 * MS },
	{ "flood", flood, 0, O_DIRECT },
	{ "dirty", dirty },
	{ "serve", serve, 5 * MS },
	{ "hog", crunch },
	{ "urgent", crunch, 30 * MS },
	{ "scan", touch_pages },
	{ "grow", touch_pages },
	{ NULL },
};

int main(int argc, char **argv)
{
	long ms = argument(argc, argv, 2), steps = 0;
	const struct mode *mode = modes;

	while (mode->name && strcmp(mode->name, argv[1]) != 0)
		mode++;
	if (!mode->name)
		errx(2, "no such mode");
	count = argc > 3 ? argument(argc, argv, 3) : 0;
	fd = argc > 4 ? open(argv[4], O_RDWR | O_CREAT | mode->flags, 0666) : -1;
	if (argc > 4 && fd < 0)
		err(1, "%s", argv[4]);
	if (!strcmp(mode->name, "urgent") &&
	    sched_setscheduler(0, SCHED_FIFO, &(struct sched_param){ 10 }))
		err(1, "SCHED_FIFO");
	pass_gate();
	for (end_ns = now() + ms * MS; now() < end_ns; steps++) {
		watch_start(&watch);
		mode->step();
		watch_stop(&watch);
		if (mode->pause_ns)
			sleep_for(mode->pause_ns);
	}
	report(mode->name, &watch);
	dprintf(STDOUT_FILENO, "done %ld\n", done ?: steps);
	return 0;
}
