// SPDX-License-Identifier: GPL-2.0
/* crowd THREADS MS: threads wake every 20 ms, and one sleeps 2 s among them. */
#include "workload.h"

static pthread_barrier_t barrier;
static long end;

static FRAME void *tick(void *arg)
{
	struct watch *watch = arg;

	watch_start(watch);
	pthread_barrier_wait(&barrier);
	while (now() < end)
		sleep_for(20 * MS);
	watch_stop(watch);
	return NULL;
}

static FRAME void stall(void)
{
	sleep_and_report("stall", 2 * SECOND);
}

int main(int argc, char **argv)
{
	long count = argument(argc, argv, 1);
	struct watch *watches = calloc(count, sizeof(*watches));
	pthread_t *threads = calloc(count, sizeof(*threads));
	struct watch busy = { 0 };
	long i;

	if (!watches || !threads)
		err(1, "calloc");
	pthread_barrier_init(&barrier, NULL, count + 1);
	for (i = 0; i < count; i++)
		threads[i] = start_thread(tick, &watches[i]);

	watch_start(&busy);
	end = now() + argument(argc, argv, 2) * MS;
	pthread_barrier_wait(&barrier);
	sleep_for(SECOND);
	stall();
	while (now() < end)
		sleep_for(20 * MS);
	watch_stop(&busy);

	for (i = 0; i < count; i++)
		pthread_join(threads[i], NULL);
	report("busy", &busy);
	for (i = 0; i < count; i++)
		report("tick", &watches[i]);
	free(threads);
	free(watches);
	return 0;
}
