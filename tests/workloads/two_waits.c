// SPDX-License-Identifier: GPL-2.0
/* two_waits ROUNDS: a 1 ms nanosleep and a 4 ms select, from two functions. */
#include "workload.h"

static FRAME void brief_sleep(struct watch *watch)
{
	timed_sleep(watch, MS);
}

static FRAME void longer_select(struct watch *watch)
{
#ifdef SYS_select
	struct timeval timeout = { .tv_usec = 4000 };
#else
#define SYS_select SYS_pselect6
	struct timespec timeout = { .tv_nsec = 4000000 };
#endif

	watch_start(watch);
	inline_syscall(SYS_select, 0, 0, 0, 0, (long)&timeout);
	watch_stop(watch);
}

int main(int argc, char **argv)
{
	struct watch sleeps = { 0 }, selects = { 0 };
	long rounds = argument(argc, argv, 1);

	pass_gate();
	while (rounds--) {
		brief_sleep(&sleeps);
		longer_select(&selects);
	}
	report("brief_sleep", &sleeps);
	report("longer_select", &selects);
	return 0;
}
