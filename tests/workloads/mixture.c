// SPDX-License-Identifier: GPL-2.0
/* mixture ROUNDS: in each, 99 sleeps of 100 us and one of 50 ms, all from one place. */
#include "workload.h"

static FRAME void mixed_sleep(struct watch *watch, long ns)
{
	timed_sleep(watch, ns);
}

int main(int argc, char **argv)
{
	struct watch brief = { 0 }, lengthy = { 0 };
	long count = 100 * argument(argc, argv, 1);

	prctl(PR_SET_TIMERSLACK, 1);
	while (count--)
		mixed_sleep(count % 100 ? &brief : &lengthy, count % 100 ? 100 * US : 50 * MS);
	report("brief", &brief);
	report("lengthy", &lengthy);
	return 0;
}
