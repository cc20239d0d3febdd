// SPDX-License-Identifier: GPL-2.0
/* token_ring ROUNDS: 400 threads pass one byte round, each through its own pipe. */
#include "workload.h"

#define THREADS 400

static int pipes[THREADS][2];
static long rounds;

static FRAME void *pass_on(void *arg)
{
	long place = (long)arg, i;
	struct watch watch = { 0 };

	watch_start(&watch);
	for (i = 0; i < rounds; i++) {
		read_byte(pipes[place][0]);
		write_byte(pipes[(place + 1) % THREADS][1]);
	}
	watch_stop(&watch);
	report("member", &watch);
	return NULL;
}

int main(int argc, char **argv)
{
	pthread_t threads[THREADS];
	long i;

	rounds = argument(argc, argv, 1);
	for (i = 0; i < THREADS; i++)
		make_pipe(pipes[i]);
	for (i = 0; i < THREADS; i++)
		threads[i] = start_thread(pass_on, (void *)i);
	write_byte(pipes[0][1]);
	for (i = 0; i < THREADS; i++)
		pthread_join(threads[i], NULL);
	return 0;
}
