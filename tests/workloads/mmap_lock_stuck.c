// SPDX-License-Identifier: GPL-2.0
/*
 * mmap_lock_stuck FILE: blocks with its mmap lock held. Freeze FILE's filesystem before the gate.
 *
 * A write fault waits for the thaw with the lock held, and mprotect queues behind it.
 * Where faults lock only their VMA, mprotect waits for that with the mmap lock held.
 *
 * From Linux 5.3 to 5.10, a reader can pass a waiting writer until some writer has spun for the lock.
 * A writer stops spinning if another task wants its CPU. So several try, one after the other.
 */
#include <sys/mman.h>

#include "workload.h"

#define PAGE 4096
#define NR_WRITERS 6

static volatile char *page;
static pthread_barrier_t all_ready;

static FRAME void dirty_page(void)
{
	*page = 1;
}

static int leader_is_stuck(void)
{
	int fd = open("/proc/self/stat", O_RDONLY);
	char text[64] = "";

	if (fd < 0 || read(fd, text, sizeof(text) - 1) < 0)
		err(1, "/proc/self/stat");
	close(fd);
	return strstr(text, ") D ") != NULL;
}

static FRAME void *protect_page(void *arg)
{
	/* Once a writer waits, a page fault would block this thread before it gets to mprotect. */
	leader_is_stuck();
	sleep_for(MS);
	mprotect((void *)page, PAGE, PROT_READ | PROT_WRITE);
	pthread_barrier_wait(&all_ready);
	while (!leader_is_stuck())
		sleep_for(10 * MS);
	sleep_for((long)arg * 20 * MS);
	if (mprotect((void *)page, PAGE, PROT_READ | PROT_WRITE | PROT_EXEC))
		err(1, "mprotect");
	return arg;
}

int main(int argc, char **argv)
{
	int fd = open(argv[argc - 1], O_RDWR | O_CREAT | O_TRUNC, 0600);
	pthread_t writers[NR_WRITERS];
	long i;

	if (fd < 0 || ftruncate(fd, PAGE))
		err(1, "%s", argv[argc - 1]);
	page = mmap(NULL, PAGE, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
	if (page == MAP_FAILED || *page)
		err(1, "mmap");
	pass_gate();
	pthread_barrier_init(&all_ready, NULL, NR_WRITERS + 1);
	for (i = 0; i < NR_WRITERS; i++)
		writers[i] = start_thread(protect_page, (void *)i);
	pthread_barrier_wait(&all_ready);
	dirty_page();
	for (i = 0; i < NR_WRITERS; i++)
		pthread_join(writers[i], NULL);
	return 0;
}
