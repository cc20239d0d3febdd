// SPDX-License-Identifier: GPL-2.0
/* horde THREADS: so many threads, made after the gate, all wait at once until the process ends. */
#include <semaphore.h>

#include "workload.h"

static sem_t arrived;

static FRAME void *linger(void *arg)
{
	sem_post(&arrived);
	pause();
	return arg;
}

int main(int argc, char **argv)
{
	long count = argument(argc, argv, 1), i;

	sem_init(&arrived, 0, 0);
	pass_gate();
	for (i = 0; i < count; i++)
		start_thread(linger, NULL);
	for (i = 0; i < count; i++)
		sem_wait(&arrived);
	dprintf(STDOUT_FILENO, "gathered\n");
	pause();
	return 0;
}
