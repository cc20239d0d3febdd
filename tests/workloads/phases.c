// SPDX-License-Identifier: GPL-2.0
/* phases MS sleep|threads|processes: computes alone for MS, then sleeps or computes in a pair. */
#include "workload.h"

static long ns;

static __always_inline void compute(const char *name, int cpu)
{
	struct watch watch = { 0 };
	int i;

	pin(0, cpu);
	watch_start(&watch);
	while (now() < watch.first + ns)
		for (i = 0; i < 100000; i++)
			__asm__ volatile("");
	watch_stop(&watch);
	report(name, &watch);
}

static FRAME void alone(void)
{
	compute("alone", 0);
}

static FRAME void paired(int cpu)
{
	compute("paired", cpu);
}

static FRAME void rest(void)
{
	sleep_and_report("rest", ns);
}

static void *partner(void *arg)
{
	paired(0);
	return arg;
}

int main(int argc, char **argv)
{
	const char *mode = argv[argc - 1];
	pthread_t thread;

	ns = argument(argc, argv, 1) * MS;
	pass_gate();
	alone();
	if (!strcmp(mode, "sleep")) {
		rest();
	} else if (!strcmp(mode, "threads")) {
		thread = start_thread(partner, NULL);
		paired(1);
		pthread_join(thread, NULL);
	} else {
		paired(start_process() != 0);
		wait_for_children();
	}
	return 0;
}
