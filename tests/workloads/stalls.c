// SPDX-License-Identifier: GPL-2.0
/*
 * stalls SECONDS: a server that answers 20 requests a second, each after a short wait for a
 * lock. Three times that takes 400 ms, and it says when, on the real-time clock.
 */
#include <poll.h>

#include "workload.h"

#define REQUESTS_A_SECOND 20

static pthread_mutex_t table = PTHREAD_MUTEX_INITIALIZER;

static FRAME void look_up(long ns)
{
	long begin = read_clock(CLOCK_REALTIME);
	struct timespec end = { (begin + ns) / SECOND, (begin + ns) % SECOND };

	pthread_mutex_timedlock(&table, &end);
	if (ns > 100 * MS)
		dprintf(STDOUT_FILENO, "stalled %ld\n", begin);
}

int main(int argc, char **argv)
{
	long count = argument(argc, argv, 1) * REQUESTS_A_SECOND, i;

	pthread_mutex_lock(&table);
	for (i = 1; i < count; i++) {
		poll(NULL, 0, 35);
		look_up(i % (count / 4) ? (5 + i % 21) * MS : 400 * MS);
	}
	return 0;
}
